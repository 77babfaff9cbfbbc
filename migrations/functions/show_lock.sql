-- Whoever writes a show's seats shares its lock; whoever renumbers or deletes them takes it alone.
-- Shows share 16 locks, which bounds what a batch takes from Postgres's lock table.
CREATE OR REPLACE FUNCTION show_lock(show_key bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE RETURN (x'686f7473'::bigint << 32) | (show_key & 15);
