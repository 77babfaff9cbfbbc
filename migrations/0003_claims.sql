-- The statements that give seats away. They are functions so that a batch of holds is one round trip.

-- Whoever writes a show's seats shares its lock; whoever renumbers or deletes them takes it alone.
-- Shows share 16 locks, which bounds what a batch takes from Postgres's lock table.
CREATE FUNCTION show_lock(show_key bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE RETURN (x'686f7473'::bigint << 32) | (show_key & 15);

-- Takes each seat that is free or already its claimant's, and returns those it took.
CREATE FUNCTION claim_seats(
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

-- Makes each hold whose id is new, whose show is on and whose seats are all free, and returns the
-- claims of those it made. One hold's refusal costs the others nothing.
-- The seats and prices of hold i are all_seats[firsts[i]:lasts[i]] and all_prices[firsts[i]:lasts[i]].
CREATE FUNCTION commit_holds(
    ids uuid[], show_keys bigint[], user_ids text[], amounts bigint[], fingerprints bigint[],
    holds_ms integer[], user_caps integer[], all_extras jsonb[],
    firsts integer[], lasts integer[], all_seats integer[], all_prices bigint[],
    by_box_office boolean,
    OUT began_at timestamptz, OUT claim_owners uuid[], OUT claim_seats integer[], OUT claim_versions integer[]
)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
SET lock_timeout = '5s'
AS $$
DECLARE
    wanted record;
    refused uuid[];
BEGIN
    PERFORM pg_advisory_xact_lock_shared(lock)
    FROM (SELECT DISTINCT show_lock(key) AS lock FROM unnest(show_keys) key ORDER BY 1) locks;
    began_at := date_trunc('milliseconds', clock_timestamp());

    WITH made AS (
        INSERT INTO booking (id, show_key, user_id, amount, fingerprint, created_at, expires_at, box_office,
                             user_cap, extras, seats, prices)
        SELECT DISTINCT ON (id) id, show_key, user_id, amount, fingerprint, began_at,
               began_at + hold_ms * interval '1 millisecond', by_box_office,
               user_cap, extras, all_seats[first:last], all_prices[first:last]
        FROM unnest(ids, show_keys, user_ids, amounts, fingerprints, holds_ms, user_caps, all_extras, firsts, lasts)
            WITH ORDINALITY AS hold (id, show_key, user_id, amount, fingerprint, hold_ms, user_cap, extras,
                                     first, last, n)
        WHERE (SELECT NOT cancelled FROM show WHERE key = hold.show_key)
        ORDER BY id, n
        ON CONFLICT (id) DO NOTHING
        RETURNING id, show_key, seats, expires_at
    )
    SELECT array_agg(show_key) AS shows, array_agg(seat) AS seats, array_agg(id) AS owners,
           array_agg(expires_at) AS untils
    INTO wanted
    FROM (SELECT id, show_key, unnest(seats) AS seat, expires_at FROM made) seats;

    SELECT array_agg(owner), array_agg(seat), array_agg(version)
    INTO claim_owners, claim_seats, claim_versions
    FROM claim_seats(wanted.shows, wanted.seats, wanted.owners, wanted.untils, false);

    IF cardinality(claim_seats) IS NOT DISTINCT FROM cardinality(wanted.seats) THEN
        RETURN;
    END IF;

    -- Redis was wrong about a seat. Undo the holds that came up short, before anyone can see them.
    SELECT array_agg(owner) INTO refused
    FROM (SELECT unnest(wanted.owners) EXCEPT ALL SELECT unnest(claim_owners)) short (owner);

    DELETE FROM booking WHERE id = ANY (refused);

    UPDATE show_seat s SET taken_until = '-infinity', owner = '00000000-0000-0000-0000-000000000000'
    FROM unnest(wanted.shows, wanted.seats, wanted.owners) AS w (show_key, seat, owner)
    WHERE w.owner = ANY (refused) AND (s.show_key, s.seat, s.owner) = (w.show_key, w.seat, w.owner);

    SELECT array_agg(owner), array_agg(seat), array_agg(version)
    INTO claim_owners, claim_seats, claim_versions
    FROM unnest(claim_owners, claim_seats, claim_versions) AS claim (owner, seat, version)
    WHERE owner <> ALL (refused);
END $$;

-- Makes one user's confirms take turns, then counts the seats of their other bookings of the show.
CREATE FUNCTION lock_standing(
    first_id uuid, last_id uuid, of_show bigint, except_id uuid, user_lock bigint,
    OUT held bigint, OUT sold bigint, OUT show_is_cancelled boolean
)
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(user_lock);
    SELECT coalesce(sum(cardinality(seats))
                    FILTER (WHERE status = 'PENDING_PAYMENT' AND expires_at > statement_timestamp()), 0),
           coalesce(sum(cardinality(seats)) FILTER (WHERE status = 'CONFIRMED'), 0),
           (SELECT cancelled FROM show WHERE key = of_show)
    INTO held, sold, show_is_cancelled
    -- OFFSET 0 keeps the planner to the user's few rows, and off the show's many.
    FROM (SELECT * FROM booking WHERE id BETWEEN first_id AND last_id OFFSET 0) own
    WHERE show_key = of_show AND id <> except_id;
END $$;
