std = "lua51"
max_line_length = 120
read_globals = { "ARGV", "KEYS", "bit", "redis", "struct" }

-- What the includes define, for the scripts that they are put before.
local show = {
  "SHOW", "META", "SEAT", "FREE", "GRANTED", "HELD", "SOLD", "BLOCKED", "NOBODY",
  "FRESH_MS", "IDLE_MS", "freshness", "redis_clock_ms",
}
local page = {
  "VERSIONS", "DUE", "PAGE_SEATS", "PAGE_BYTES", "EMPTY_PAGE", "read_pages", "open_page", "pack_page", "locate",
}

files["lua/include"] = { unused = false }
files["lua/include/page.lua"] = { read_globals = show }
files["lua/include/bitmaps.lua"] = { read_globals = {} }
files["lua/*.lua"] = { read_globals = { "bitmaps" } }
for _, names in ipairs({ show, page }) do
  for _, name in ipairs(names) do
    table.insert(files["lua/*.lua"].read_globals, name)
    table.insert(files["lua/include/bitmaps.lua"].read_globals, name)
  end
end
