-- Reads seats as they are, for an audit.
--
-- ARGV  the seats
--
-- Returns the show's freshness, and for each seat its SEAT or nil.

-- @include timings
-- @include show

local stored = redis.call('HMGET', SHOW, 'meta', unpack(ARGV))
stored[1] = freshness(stored[1])
return stored
