-- Gives every row of a booking its show's key, and the feed a table of its own.

SET LOCAL maintenance_work_mem = '256MB';

-- Functions are now installed from migrations/functions, whenever their text has changed.
DROP FUNCTION commit_holds, claim_seats, lock_standing, check_in, show_lock;
CREATE TABLE installed_functions (sha256 bytea PRIMARY KEY);

-- Rows that a deleted test show left behind get 0, which is no show's key.
CREATE FUNCTION show_of_booking(of_booking uuid) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN coalesce((SELECT show_key FROM booking WHERE id = of_booking), 0);
END $$;

CREATE FUNCTION show_of_payment(of_payment uuid) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (SELECT show_key FROM payment WHERE id = of_payment);
END $$;

-- Changing a column's type writes the table once. An UPDATE would leave it twice its size.
ALTER TABLE payment ADD COLUMN show_key bigint;
ALTER TABLE refund ADD COLUMN show_key bigint;
ALTER TABLE promo_use ADD COLUMN show_key bigint;
ALTER TABLE scan ADD COLUMN show_key bigint;
ALTER TABLE event ADD COLUMN show_key bigint;

-- Most payments have no request key, and need no entry.
ALTER TABLE payment DROP CONSTRAINT payment_request;
ALTER TABLE payment ALTER show_key TYPE bigint USING show_of_booking(booking_id), ALTER show_key SET NOT NULL;
CREATE UNIQUE INDEX payment_request ON payment (request_key) WHERE request_key IS NOT NULL;

ALTER TABLE refund ALTER show_key TYPE bigint USING show_of_payment(payment_id), ALTER show_key SET NOT NULL;
ALTER TABLE promo_use ALTER show_key TYPE bigint USING show_of_booking(booking_id), ALTER show_key SET NOT NULL;
ALTER TABLE scan ALTER show_key TYPE bigint USING show_of_booking(booking_id), ALTER show_key SET NOT NULL;

DROP INDEX event_feed, event_unpublished;
ALTER TABLE event ALTER show_key TYPE bigint USING show_of_booking(booking_id), ALTER show_key SET NOT NULL;

DROP FUNCTION show_of_booking, show_of_payment;

-- An event gets its place in the feed after it has committed, from one worker at a time. So places
-- become visible in order, however late a transaction was.
CREATE TABLE feed (
    position   bigint NOT NULL,
    event_id   bigint NOT NULL,
    show_key   bigint NOT NULL,
    booking_id uuid NOT NULL
);
INSERT INTO feed SELECT position, id, show_key, booking_id FROM event WHERE position IS NOT NULL ORDER BY position;
ALTER TABLE feed ADD PRIMARY KEY (position);
CREATE INDEX feed_by_show ON feed (show_key);

-- The events that have no place yet, up to 1,000 to a row. `tell_fans` marks those that may need a message.
CREATE TABLE unpublished_events (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    booking_ids uuid[] NOT NULL,
    event_ids   bigint[] NOT NULL,
    show_keys   bigint[] NOT NULL,
    tell_fans   boolean[] NOT NULL
);
-- They live for a moment, and are not worth compressing.
ALTER TABLE unpublished_events
    ALTER booking_ids SET STORAGE EXTERNAL, ALTER event_ids SET STORAGE EXTERNAL,
    ALTER show_keys SET STORAGE EXTERNAL, ALTER tell_fans SET STORAGE EXTERNAL;
INSERT INTO unpublished_events (booking_ids, event_ids, show_keys, tell_fans)
SELECT array_agg(booking_id), array_agg(id), array_agg(show_key), array_agg(NOT test)
FROM event WHERE position IS NULL GROUP BY id / 1000 ORDER BY id / 1000;

-- For a message: whose it is, so that erasing a contact finds it.
ALTER TABLE outbox ADD COLUMN booking_id uuid;
UPDATE outbox SET booking_id = (SELECT booking_id FROM feed WHERE position = subject::bigint)
WHERE queue IN ('email', 'sms', 'whatsapp');
CREATE INDEX outbox_by_booking ON outbox (booking_id) WHERE booking_id IS NOT NULL;

ALTER TABLE event DROP COLUMN position;

-- Room on its page for a seat's next version spares every sale two index entries.
ALTER TABLE show_seat SET (fillfactor = 50);
