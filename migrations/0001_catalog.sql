-- What is published. Fields that no query looks at live in `doc`, as the API spells them.

CREATE TABLE theatre (
    id  text COLLATE "C" PRIMARY KEY,
    doc jsonb NOT NULL
);
CREATE INDEX theatre_by_city ON theatre (lower(doc ->> 'city'));

CREATE TABLE movie (
    id  text COLLATE "C" PRIMARY KEY,
    doc jsonb NOT NULL
);

CREATE TABLE screen (
    id             text COLLATE "C" PRIMARY KEY,
    theatre_id     text COLLATE "C" NOT NULL CONSTRAINT screen_theatre REFERENCES theatre,
    name           text NOT NULL,
    layout_version integer NOT NULL
);
CREATE INDEX screen_by_theatre ON screen (theatre_id);

-- Never updated: a changed plan is a new version, so the seats of existing shows do not move.
CREATE TABLE layout (
    key        bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    screen_id  text COLLATE "C" NOT NULL REFERENCES screen ON DELETE CASCADE,
    version    integer NOT NULL,
    seat_count integer NOT NULL,
    plan       text NOT NULL,
    UNIQUE (screen_id, version)
);

CREATE TABLE show (
    id         text COLLATE "C" PRIMARY KEY,
    key        bigint NOT NULL UNIQUE,
    layout_key bigint NOT NULL CONSTRAINT show_layout REFERENCES layout,
    theatre_id text COLLATE "C" NOT NULL CONSTRAINT show_theatre REFERENCES theatre,
    movie_id   text COLLATE "C" NOT NULL CONSTRAINT show_movie REFERENCES movie,
    starts_at  timestamptz NOT NULL,
    test       boolean NOT NULL,
    doc        jsonb NOT NULL,
    cancelled  boolean GENERATED ALWAYS AS (doc ->> 'status' = 'CANCELLED') STORED
);
CREATE INDEX show_by_layout ON show (layout_key);
CREATE INDEX show_by_theatre ON show (theatre_id, starts_at);
CREATE INDEX show_by_movie ON show (movie_id, starts_at);

-- Instances follow this to learn which shows exist and which have changed. Publishers take turns,
-- so revisions become visible in order.
CREATE TABLE show_change (
    show_id  text COLLATE "C" PRIMARY KEY,
    revision bigserial UNIQUE
);

-- One row, which instances update to learn whether Postgres commits.
CREATE TABLE heartbeat (at timestamptz NOT NULL);
INSERT INTO heartbeat VALUES (now());
