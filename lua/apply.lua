-- Copies seat rows from Postgres. A row never replaces a higher version, so calls may repeat and
-- arrive in any order, and a sync is safe on a show that is selling.
--
-- ARGV[1]    a booking whose grants on these seats are withdrawn, or ''
-- ARGV[2]    the rows, each packed as SEAT
-- ARGV[3..]  the seat of each row
--
-- Returns nothing. A show that Redis lacks is left alone: its next sync will read these rows.

local withdrawn, rows = ARGV[1], ARGV[2]

-- Room for the highest cap. Only the box office fills it, and the box office has no cap.
local LIST_BYTES = 7000

-- ARGV[i] has its value at stored[i - 1].
local stored = redis.call('HMGET', SHOW, 'meta', unpack(ARGV, 3))
if not stored[1] then
  return
end

-- Most calls never need the clock.
local now
local function has_ended(ends)
  now = now or select(2, freshness(stored[1]))
  return ends <= now
end

local written, pages = {}, {}

local function draw(seat, state, ends, versions_gained)
  local number = math.floor(seat / PAGE_SEATS)
  local page = pages[number] or open_page(redis.call('HGET', SHOW, string.format('p%d', number)))
  pages[number] = page
  local held, sold, mask = locate(seat)
  local is_held, is_sold = state == HELD or state == BLOCKED, state == SOLD or state == BLOCKED
  page[held] = is_held and bit.bor(page[held], mask) or bit.band(page[held], bit.bnot(mask))
  page[sold] = is_sold and bit.bor(page[sold], mask) or bit.band(page[sold], bit.bnot(mask))
  page[VERSIONS] = page[VERSIONS] + versions_gained
  if state == HELD and ends < page[DUE] then
    page[DUE] = ends
  end
end

local function list_for_user(seat, owner)
  local user = owner:sub(1, 8)
  local list = written[user] or redis.call('HGET', SHOW, user) or ','
  if #list < LIST_BYTES and not list:find(',' .. seat .. ',', 1, true) then
    written[user] = list .. seat .. ','
  end
end

local offset = 1
for i = 3, #ARGV do
  local seat, starts_at = ARGV[i], offset
  local state, version, ends, owner
  state, version, ends, owner, offset = struct.unpack(SEAT, rows, offset)

  local old_state, old_version, old_ends, old_owner = FREE, 0, 0, NOBODY
  local old = written[seat] or stored[i - 1]
  if old then
    old_state, old_version, old_ends, old_owner = struct.unpack(SEAT, old)
  end
  local granted = old_state == GRANTED
  local withdraw = granted and old_owner == withdrawn

  if version < old_version then
    if withdraw then
      written[seat] = struct.pack(SEAT, FREE, old_version, 0, NOBODY)
    end
  else
    -- A free row spares a grant whose commit may be on its way. It is not if the row is that booking's own
    -- news, or if the seat has been through other hands since.
    local is_newest = version == old_version or (version == old_version + 1 and owner ~= old_owner)
    local spare = granted and not withdraw and is_newest and has_ended(ends)
    written[seat] = spare and struct.pack(SEAT, GRANTED, version, old_ends, old_owner)
      or rows:sub(starts_at, offset - 1)
    draw(tonumber(seat), state, ends, version - old_version)
    if (state == HELD or state == SOLD) and not (granted and old_owner == owner) then
      list_for_user(seat, owner)
    end
  end
end

local writes = {}
for number, page in pairs(pages) do
  written[string.format('p%d', number)] = pack_page(page)
end
for field, value in pairs(written) do
  writes[#writes + 1] = field
  writes[#writes + 1] = value
end
if #writes > 0 then
  redis.call('HSET', SHOW, unpack(writes))
end
