-- Marks a show fresh, unless Redis lost it while the sync ran, and sets Redis's clock by Postgres's.
--
-- ARGV[1]  the epoch that sync_begin.lua returned
-- ARGV[2]  the time that it returned
-- ARGV[3]  a reading of Postgres's clock taken since
--
-- Returns 1 if the show was marked, and 0 if it was lost.

-- @include timings
-- @include show

local expected_epoch, began_at, postgres_ms = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])

local meta = redis.call('HGET', SHOW, 'meta')
if not meta then
  return 0
end
local epoch, offset_ms = struct.unpack(META, meta)
if epoch ~= expected_epoch then
  return 0
end

-- Postgres's clock was read between the two scripts, which bounds the offset. Moving it no further
-- than the bounds require keeps clocks that agree at exactly 0, and closes in on those that do not.
offset_ms = math.max(postgres_ms - redis_clock_ms(), math.min(offset_ms, postgres_ms - began_at))
redis.call('HSET', SHOW, 'meta', struct.pack(META, epoch, offset_ms, began_at + FRESH_MS, 0))
return 1
