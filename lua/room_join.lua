-- Gives a fan their number in a waiting room: the one they have, or the next.
--
-- KEYS[1]  the room, a hash: 'next' is the next number, and each user tag has that user's
-- ARGV[1]  the user's tag
-- ARGV[2]  how many numbers Postgres is known to have counted
-- ARGV[3]  '1' if that was read just now, so that a room which Redis lacks can begin from it
-- ARGV[4]  a number that the user gives up, or ''
--
-- Returns the number, or nil for a room that Redis lacks.

local ROOM, user, counted, is_current, given_up = KEYS[1], ARGV[1], tonumber(ARGV[2]), ARGV[3] == '1', ARGV[4]
local IDLE_SECONDS = '2592000'

local next_number, own = unpack(redis.call('HMGET', ROOM, 'next', user))
if own and own ~= given_up then
  return own
elseif not next_number and not is_current then
  return nil
end

-- A Redis that has gone back in time is behind Postgres.
local number = math.max(tonumber(next_number) or 0, counted)
own = string.format('%d', number)
redis.call('HSET', ROOM, 'next', string.format('%d', number + 1), user, own)
if not next_number or number % 1000 == 0 then
  redis.call('EXPIRE', ROOM, IDLE_SECONDS)
end
return own
