-- The textbook hold.
--
-- KEYS     a key a seat
-- ARGV[1]  the booking
-- ARGV[2]  the hold time in milliseconds
--
-- Returns the places in KEYS of the seats that are taken; if there are none, the booking has them all.

local booking, hold_ms = ARGV[1], ARGV[2]

local taken = {}
for place, seat in ipairs(KEYS) do
  if redis.call('EXISTS', seat) == 1 then
    taken[#taken + 1] = place
  end
end
if #taken == 0 then
  for _, seat in ipairs(KEYS) do
    redis.call('SET', seat, booking, 'PX', hold_ms)
  end
end
return taken
