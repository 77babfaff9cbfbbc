-- Waiting rooms and waitlists.

CREATE TABLE room (
    id       text COLLATE "C" PRIMARY KEY,
    key      bigint NOT NULL UNIQUE,
    terms    jsonb NOT NULL,
    seed     bytea NOT NULL,
    -- A number is counted here before its fan is told, so a Redis that was lost goes on from here.
    joined   integer NOT NULL DEFAULT 0,
    early    integer NOT NULL DEFAULT 0,
    door     jsonb,
    -- Rises with `terms` and `door`, which instances then read again.
    revision bigint NOT NULL DEFAULT 0,
    step_at  timestamptz NOT NULL DEFAULT now()
);

-- The places whose fans have bought, and so no longer count as inside.
CREATE TABLE room_finish (
    room_key bigint NOT NULL,
    place    integer NOT NULL,
    PRIMARY KEY (room_key, place)
);

ALTER TABLE show ADD COLUMN room_id text COLLATE "C" GENERATED ALWAYS AS (doc ->> 'waiting_room_id') STORED
    CONSTRAINT show_room REFERENCES room;
CREATE INDEX show_by_room ON show (room_id) WHERE room_id IS NOT NULL;

CREATE TABLE waitlist (
    id          bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    show_key    bigint NOT NULL,
    user_id     text NOT NULL,
    count       integer NOT NULL,
    category    text,
    offer       uuid,
    -- When to see whether the offer was taken up.
    offer_until timestamptz,
    UNIQUE (show_key, user_id)
);
CREATE INDEX waitlist_waiting ON waitlist (show_key, id) INCLUDE (count) WHERE offer IS NULL;
CREATE INDEX waitlist_due ON waitlist (offer_until) WHERE offer_until IS NOT NULL;
