-- Put before the scripts that touch the bitmaps. A page is 128 seats.

local PAGE, PAGE_SEATS, PAGE_BYTES = '>ddc16c16', 128, 16
local EMPTY_PAGE = struct.pack(PAGE, 0, math.huge, NOBODY, NOBODY)

-- Reads 'meta' and every page: page n is at n + 2.
local function read_pages(count)
  local fields = { 'meta' }
  for number = 0, count - 1 do
    fields[number + 2] = string.format('p%d', number)
  end
  return redis.call('HMGET', SHOW, unpack(fields)), fields
end

local function open_page(packed)
  local versions, due, held, sold = struct.unpack(PAGE, packed or EMPTY_PAGE)
  return { versions = versions, due = due, held = { held:byte(1, -1) }, sold = { sold:byte(1, -1) } }
end

local function pack_page(page)
  return struct.pack(PAGE, page.versions, page.due, string.char(unpack(page.held)), string.char(unpack(page.sold)))
end

-- Where a seat's bit is in its page: the index of the byte, and the mask.
local function locate(seat)
  return bit.rshift(seat % PAGE_SEATS, 3) + 1, bit.rshift(0x80, seat % 8)
end
