-- Reads a show's bitmaps, after clearing the bits of holds that have run out.
--
-- ARGV[1]  the number of pages
--
-- Returns the show's freshness and, unless it is missing or more pages were due than one call
-- clears, the held and the sold bitmap.

-- @include timings
-- @include show
-- @include page
-- @include bitmaps

local page_count = tonumber(ARGV[1])

local stored, fields = read_pages(page_count)
local state, now = freshness(stored[1])
if state == MISSING then
  return { state }
elseif state == STALE then
  -- No sync renews the key while Postgres is down.
  redis.call('PEXPIRE', SHOW, IDLE_MS)
end

return { state, bitmaps(stored, fields, now) }
