-- Takes each seat that is free or already its claimant's, and returns those it took.
CREATE OR REPLACE FUNCTION claim_seats(
    show_keys bigint[], seats integer[], owners uuid[], untils timestamptz[], blocking boolean
) RETURNS SETOF show_seat
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
    INSERT INTO show_seat AS s (show_key, seat, owner, taken_until, blocked)
    -- In key order, so that claims do not deadlock. Of two that want one seat, the first gets it.
    SELECT DISTINCT ON (show_key, seat) show_key, seat, owner, until, blocking
    FROM ROWS FROM (unnest(show_keys), unnest(seats), unnest(owners), unnest(untils))
        WITH ORDINALITY AS wanted (show_key, seat, owner, until, n)
    ORDER BY show_key, seat, n
    ON CONFLICT (show_key, seat) DO UPDATE
        SET owner = excluded.owner, taken_until = excluded.taken_until, blocked = excluded.blocked,
            version = s.version + 1
        WHERE s.taken_until <= statement_timestamp() OR s.owner = excluded.owner
    RETURNING s.*;
END $$;
