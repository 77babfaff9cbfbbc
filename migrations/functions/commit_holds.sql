-- Makes each hold whose id is new, whose show is on and whose seats are all free, and returns the
-- claims of those it made. One hold's refusal costs the others nothing.
-- The seats and prices of hold i are all_seats[firsts[i]:lasts[i]] and all_prices[firsts[i]:lasts[i]].
--
-- `look_new` says that Redis has no record of any of the seats. If that proves true, every hold is
-- made, every seat is at version 1, and `were_new` says so in place of the claims.
CREATE OR REPLACE FUNCTION commit_holds(
    ids uuid[], show_keys bigint[], user_ids text[], amounts bigint[], fingerprints bigint[],
    holds_ms integer[], user_caps integer[], all_extras jsonb[],
    firsts integer[], lasts integer[], all_seats integer[], all_prices bigint[],
    by_box_office boolean, look_new boolean,
    OUT began_at timestamptz, OUT were_new boolean,
    OUT claim_owners uuid[], OUT claim_seats integer[], OUT claim_versions integer[]
)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan
SET enable_seqscan = off
SET jit = off
SET lock_timeout = '5s'
AS $$
DECLARE
    shows bigint[] := ARRAY(SELECT DISTINCT unnest(show_keys));
    wanted record;
    refused uuid[];
BEGIN
    PERFORM pg_advisory_xact_lock_shared(lock)
    FROM (SELECT DISTINCT show_lock(key) AS lock FROM unnest(shows) key ORDER BY 1) locks;
    began_at := date_trunc('milliseconds', clock_timestamp());

    -- Plain inserts cost half of what those with ON CONFLICT do.
    were_new := look_new
        AND cardinality(shows) = (SELECT count(*) FROM show WHERE key = ANY (shows) AND NOT cancelled);
    IF were_new THEN
        BEGIN
            WITH made AS (
                INSERT INTO booking (id, show_key, user_id, amount, fingerprint, created_at, expires_at,
                                     box_office, user_cap, extras, seats, prices)
                SELECT id, show_key, user_id, amount, fingerprint, began_at,
                       began_at + hold_ms * interval '1 millisecond', by_box_office,
                       user_cap, extras, all_seats[first:last], all_prices[first:last]
                FROM unnest(ids, show_keys, user_ids, amounts, fingerprints, holds_ms, user_caps, all_extras,
                            firsts, lasts)
                    AS hold (id, show_key, user_id, amount, fingerprint, hold_ms, user_cap, extras, first, last)
                ORDER BY id
                RETURNING id, show_key, seats, expires_at
            )
            INSERT INTO show_seat (show_key, seat, owner, taken_until)
            SELECT show_key, unnest(seats), id, expires_at FROM made ORDER BY 1, 2;
            RETURN;
        EXCEPTION WHEN unique_violation THEN
            were_new := false;
        END;
    END IF;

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
