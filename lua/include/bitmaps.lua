-- Reading a show's bitmaps. Needs `page`.

local PAGES_CLEARED_A_CALL = 32
local cleared = 0 -- By this call, over all its shows.

local function clear_lapsed(number, packed, now)
  local page, seats = open_page(packed), {}
  for seat = number * PAGE_SEATS, (number + 1) * PAGE_SEATS - 1 do
    local held, sold, mask = locate(seat)
    if bit.band(page[held], bit.bnot(page[sold]), mask) ~= 0 then
      seats[#seats + 1] = string.format('%d', seat)
    end
  end
  page[DUE] = math.huge
  for i, record in ipairs(#seats > 0 and redis.call('HMGET', SHOW, unpack(seats)) or {}) do
    local seat_state, _, ends
    if record then
      seat_state, _, ends = struct.unpack(SEAT, record)
    end
    if seat_state == HELD and ends > now then
      page[DUE] = math.min(page[DUE], ends)
    else
      local held, _, mask = locate(tonumber(seats[i]))
      page[held] = bit.bxor(page[held], mask)
    end
  end
  return pack_page(page)
end

-- Takes what read_pages returned, and clears the bits of holds that have run out. Returns the held and
-- the sold bitmap, or nothing if more pages were due than one call clears.
local function bitmaps(stored, fields, now)
  local held, sold = {}, {}
  for number = 0, #fields - 2 do
    local packed = stored[number + 2] or EMPTY_PAGE
    local _, due = struct.unpack('>dd', packed)
    if due <= now then
      if cleared == PAGES_CLEARED_A_CALL then
        return
      end
      packed, cleared = clear_lapsed(number, packed, now), cleared + 1
      redis.call('HSET', SHOW, fields[number + 2], packed)
    end
    held[number + 1], sold[number + 1] = packed:sub(-2 * PAGE_BYTES, -PAGE_BYTES - 1), packed:sub(-PAGE_BYTES)
  end
  return table.concat(held), table.concat(sold)
end
