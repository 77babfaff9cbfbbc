-- Decides a batch of requests for one show's seats, in order. Each gets all its seats or none.
-- A winner gets grants, which lapse unless apply.lua replaces them with what Postgres committed.
--
-- ARGV[1]    TERMS: the most seats one user may have, the hold time, the number of pages, and when to
--            return the bitmaps: 'n'ever, if seats were 't'aken, or 'a'lways
-- ARGV[2]    the requests, each packed as REQUEST: kind, booking, number of seats
-- ARGV[3..]  for each request in turn, its user tag and then its seats
--
-- Returns the show's freshness and, unless it is missing or stale, the held and the sold bitmap (each ''
-- if not read), then an answer for each request that fitted in the work budget:
--   'won'                   the seats are granted
--   'free'                  they could be, but the request was a PROBE
--   'limit'                 the user would have too many
--   'rest' milliseconds     the user has held these seats over and over, and must leave them that long
--   'known'                 the booking has, or had, seats here: Postgres has the answer
--   'same' booking          the user holds exactly these seats under that booking
--   'taken' booking seats   those seats are gone; the booking is the user's own among them, or NOBODY

local TERMS, STRETCH = '>I4I4I4c1', '>c8dd'
local cap, hold_ms, page_count, when_to_map = struct.unpack(TERMS, ARGV[1])
local requests = ARGV[2]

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

-- `retaken` has the seats that the user had last and wants back, each with when its hold ended. They may
-- take one back for one and a half hold times; then it is everyone else's for one. Returns how long they
-- must wait, or notes that they have taken them and returns nothing.
local function time_to_rest(user, retaken)
  local stretches = {}
  for seat, ended in pairs(retaken) do
    local field, began = 'r' .. seat, now
    local stretch = written[field] or redis.call('HGET', SHOW, field)
    if stretch then
      local taker, first, latest = struct.unpack(STRETCH, stretch)
      local rested_at = math.max(ended, latest + hold_ms) + hold_ms
      began = taker == user and now < rested_at and first or now
      if now - began > 1.5 * hold_ms then
        return rested_at - now
      end
    end
    stretches[field] = struct.pack(STRETCH, user, began, now)
  end
  for field, stretch in pairs(stretches) do
    write(field, stretch)
  end
end

local NO_BOOKINGS = {}

local function decide(kind, booking, first, last)
  local user, wanted = ARGV[first - 1], last - first + 1
  local list, counts, committed = written[user] or stored[first - 2], NO_BOOKINGS, false
  if list then
    list, counts, committed = holdings(list, user, booking)
  end

  local taken, yours, overlap, already_granted, retaken = '', NOBODY, 0, 0, nil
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
      elseif owner:sub(1, 8) == user then
        retaken = retaken or {}
        retaken[ARGV[i]] = ends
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
    when_to_map = when_to_map == 't' and 'a' or when_to_map
    return 'taken' .. yours .. taken
  elseif refused then
    return total > cap and 'limit' or 'free'
  end
  local rest_ms = retaken and time_to_rest(user, retaken)
  if rest_ms then
    return string.format('rest%d', rest_ms)
  end
  grant(booking, user, list or ',', first, last)
  return 'won'
end

local answers, offset, next_field = { state, '', '' }, 1, 3
while offset <= #requests and work < WORK_BUDGET do
  local kind, booking, count
  kind, booking, count, offset = struct.unpack(REQUEST, requests, offset)
  answers[#answers + 1] = decide(kind, booking, next_field + 1, next_field + count)
  next_field = next_field + 1 + count
end

if #writes > 0 then
  redis.call('HSET', SHOW, unpack(writes))
end
if when_to_map == 'a' then
  local pages, fields = read_pages(page_count)
  local held, sold = bitmaps(pages, fields, now)
  answers[2], answers[3] = held or '', sold or ''
end
return answers
