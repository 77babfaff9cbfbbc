-- Who has which seat. The two tables that every hold writes have no foreign keys, each of which would
-- cost a query a row: lock_shows keeps their show in place instead.

CREATE TYPE booking_status AS ENUM ('PENDING_PAYMENT', 'CONFIRMED', 'EXPIRED', 'RELEASED', 'CANCELLED');

CREATE TABLE booking (
    id              uuid PRIMARY KEY,
    show_key        bigint NOT NULL,
    amount          bigint NOT NULL,
    fingerprint     bigint NOT NULL,
    created_at      timestamptz NOT NULL,
    expires_at      timestamptz NOT NULL,
    grace_until     timestamptz,
    status          booking_status NOT NULL DEFAULT 'PENDING_PAYMENT',
    user_cap        integer NOT NULL,
    extended        boolean NOT NULL DEFAULT false,
    payment_pending boolean NOT NULL DEFAULT false,
    box_office      boolean NOT NULL DEFAULT false,
    user_id         text NOT NULL,
    seats           integer[] NOT NULL,
    prices          bigint[] NOT NULL,
    extras          jsonb
);
CREATE INDEX booking_by_show ON booking (show_key, created_at);
CREATE INDEX booking_by_age ON booking (created_at);
CREATE INDEX booking_due ON booking (expires_at) WHERE status = 'PENDING_PAYMENT';

-- Made at a seat's first claim. A seat is free once `taken_until` has passed: freeing it sets
-- -infinity, and selling or blocking it sets infinity.
CREATE TABLE show_seat (
    show_key    bigint NOT NULL,
    taken_until timestamptz NOT NULL,
    owner       uuid NOT NULL,
    seat        integer NOT NULL,
    version     integer NOT NULL DEFAULT 1,
    blocked     boolean NOT NULL DEFAULT false,
    PRIMARY KEY (show_key, seat)
);

-- The last line against a double sale: it relies on nothing above.
CREATE TABLE ticket_seat (
    show_key   bigint NOT NULL,
    seat       integer NOT NULL,
    booking_id uuid NOT NULL,
    PRIMARY KEY (show_key, seat)
);

CREATE TABLE block (
    show_key bigint NOT NULL REFERENCES show (key) ON DELETE CASCADE,
    id       text COLLATE "C" NOT NULL,
    PRIMARY KEY (show_key, id)
);

CREATE TABLE event (
    id         bigint GENERATED ALWAYS AS IDENTITY,
    booking_id uuid NOT NULL,
    at         timestamptz NOT NULL,
    actor      text NOT NULL,
    test       boolean NOT NULL,
    doc        jsonb NOT NULL,
    PRIMARY KEY (booking_id, id)
);
