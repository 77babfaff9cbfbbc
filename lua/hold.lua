-- Decides a batch of requests for one show's seats, in order. Each gets all its seats or none.
-- A winner gets grants, which lapse unless apply.lua replaces them with what Postgres committed.
--
-- ARGV[1]    the most seats one user may have
-- ARGV[2]    the requests, each packed as REQUEST: kind, booking, number of seats
-- ARGV[3..]  for each request in turn, its user tag and then its seats
--
-- Returns the show's freshness and, unless it is missing or stale, an answer for each request that
-- fitted in the work budget:
--   'won'                   the seats are granted
--   'free'                  they could be, but the request was a PROBE
--   'limit'                 the user would have too many
--   'known'                 the booking has, or had, seats here: Postgres has the answer
--   'same' booking          the user holds exactly these seats under that booking
--   'taken' booking seats   those seats are gone; the booking is the user's own among them, or NOBODY

local cap, requests = tonumber(ARGV[1]), ARGV[2]

local REQUEST, SWAP, PROBE = '>c1c16H', 's', 'p'
local GRANT_MS, WORK_BUDGET = 5000, 4000

-- ARGV[i] has its value at stored[i - 1].
local stored = redis.call('HMGET', SHOW, 'meta', unpack(ARGV, 3))
local state, now = freshness(stored[1])
if state == 'missing' or state == 'stale' then
  return { state }
end

local written, writes, work = {}, {}, 0

local function write(field, value)
  written[field] = value
  writes[#writes + 1] = field
  writes[#writes + 1] = value
end

-- Goes through a user's list. Returns the seats that are still theirs, how many each booking has,
-- and whether Postgres has committed `booking`.
local function holdings(list, user, booking)
  local listed, kept, counts, committed = {}, ',', {}, false
  for seat in list:gmatch('%d+') do
    listed[#listed + 1] = seat
  end
  work = work + #listed
  for i, record in ipairs(redis.call('HMGET', SHOW, unpack(listed))) do
    record = written[listed[i]] or record
    if record then
      local seat_state, _, ends, owner = struct.unpack(SEAT, record)
      committed = committed or (owner == booking and seat_state ~= GRANTED)
      if ends > now and owner:sub(1, 8) == user then
        kept = kept .. listed[i] .. ','
        counts[owner] = (counts[owner] or 0) + 1
      end
    end
  end
  return kept, counts, committed
end

local function grant(booking, user, list, first, last)
  for i = first, last do
    local seat, version, already_held = ARGV[i], 0, false
    local record = written[seat] or stored[i - 1]
    if record then
      local seat_state, ends
      seat_state, version, ends = struct.unpack(SEAT, record)
      already_held = seat_state ~= GRANTED and ends > now
    end
    if not already_held then
      write(seat, struct.pack(SEAT, GRANTED, version, now + GRANT_MS, booking))
    end
    if not list:find(',' .. seat .. ',', 1, true) then
      list = list .. seat .. ','
    end
  end
  write(user, list)
end

local NO_BOOKINGS = {}

local function decide(kind, booking, first, last)
  local user, wanted = ARGV[first - 1], last - first + 1
  local list, counts, committed = written[user] or stored[first - 2], NO_BOOKINGS, false
  if list then
    list, counts, committed = holdings(list, user, booking)
  end

  local taken, yours, overlap, already_granted = '', NOBODY, 0, 0
  for i = first, last do
    local record = written[ARGV[i]] or stored[i - 1]
    if record then
      local seat_state, _, ends, owner = struct.unpack(SEAT, record)
      if owner == booking then
        committed = committed or seat_state ~= GRANTED
        already_granted = already_granted + (ends > now and 1 or 0)
      elseif ends > now then
        taken = taken .. ',' .. ARGV[i]
        if counts[owner] then
          overlap = (owner == yours and overlap or 0) + (seat_state == SOLD and 0 or 1)
          yours = owner
        end
      end
    end
  end

  local total = wanted
  for owner, count in pairs(counts) do
    total = total + (owner == booking and 0 or count)
  end
  local refused = taken ~= '' or total > cap or kind == PROBE

  if kind ~= SWAP and (committed or (counts[booking] and (refused or already_granted < wanted))) then
    return 'known'
  elseif kind ~= SWAP and overlap == wanted and counts[yours] == wanted then
    return 'same' .. yours
  elseif taken ~= '' then
    return 'taken' .. yours .. taken
  elseif refused then
    return total > cap and 'limit' or 'free'
  end
  grant(booking, user, list or ',', first, last)
  return 'won'
end

local answers, offset, next_field = { state }, 1, 3
while offset <= #requests and work < WORK_BUDGET do
  local kind, booking, count
  kind, booking, count, offset = struct.unpack(REQUEST, requests, offset)
  answers[#answers + 1] = decide(kind, booking, next_field + 1, next_field + count)
  next_field = next_field + 1 + count
end

if #writes > 0 then
  redis.call('HSET', SHOW, unpack(writes))
end
return answers
