-- Put before a show's scripts. All that Redis knows of a show is one hash, KEYS[1], so a flush, an
-- eviction or a moving slot takes the whole show or none of it.
--
--   'meta'      META: the sync's epoch, Postgres's clock less Redis's, and when (by Redis's clock) the
--               fresh mark and the sync's lease lapse
--   '0', '1'..  SEAT: state, version, when it ends (by Postgres's clock), owning booking
--   'p0', ..    PAGE: 128 seats' sum of versions, earliest deadline, and held and sold bitmaps
--   user tag    the first 8 bytes of a user's booking ids: the seats they may have, as ',3,4,'
--   'r0', ..    who keeps taking that seat back: their tag, and when they first and last did

local SHOW = KEYS[1]
local META, SEAT = '>c8ddd', '>c1I4dc16'
local FREE, GRANTED, HELD, SOLD, BLOCKED = 'f', 'g', 'h', 's', 'b'
local NOBODY = '\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0'
local FRESH_MS, AGEING_MS, IDLE_MS = 10000, 4000, '600000'

local function redis_clock_ms()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Returns 'missing', 'stale', 'ageing' (a sync is due) or 'fresh', and the time by Postgres's clock.
local function freshness(meta)
  if not meta then
    return 'missing'
  end
  local _, offset_ms, fresh_until, leased_until = struct.unpack(META, meta)
  local now = redis_clock_ms()
  local left_ms = fresh_until - now
  local state = 'fresh'
  if fresh_until == 0 then
    state = 'missing'
  elseif left_ms <= 0 or left_ms > FRESH_MS then -- More than was ever given: the clock was set back.
    state = 'stale'
  elseif left_ms <= AGEING_MS and leased_until <= now then
    state = 'ageing'
  end
  return state, now + offset_ms
end
