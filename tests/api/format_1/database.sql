SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE TYPE public.booking_status AS ENUM (
    'PENDING_PAYMENT',
    'CONFIRMED',
    'EXPIRED',
    'RELEASED',
    'CANCELLED'
);
CREATE FUNCTION public.check_in(of_show bigint, of_seat integer, of_booking uuid, of_issue integer, scan_id text, show_is_cancelled boolean, OUT fault text, OUT is_first boolean, OUT used_at timestamp with time zone) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    AS $$
DECLARE
    ticket ticket_seat;
BEGIN
    SELECT * INTO ticket FROM ticket_seat
    WHERE show_key = of_show AND seat = of_seat AND booking_id = of_booking FOR UPDATE;
    SELECT was_first, checked_in_at INTO is_first, used_at FROM scan
    WHERE booking_id = of_booking AND seat = of_seat AND issue = of_issue AND id = scan_id;
    IF FOUND THEN
        RETURN;
    END IF;
    fault := CASE WHEN show_is_cancelled OR ticket.issue IS NULL THEN 'CANCELLED'
                  WHEN ticket.issue <> of_issue THEN 'REISSUED' END;
    IF fault IS NOT NULL THEN
        RETURN;
    END IF;
    is_first := ticket.checked_in_at IS NULL;
    used_at := coalesce(ticket.checked_in_at, date_trunc('milliseconds', clock_timestamp()));
    IF is_first THEN
        UPDATE ticket_seat SET checked_in_at = used_at WHERE show_key = of_show AND seat = of_seat;
    END IF;
    IF scan_id IS NOT NULL THEN
        INSERT INTO scan VALUES (of_booking, of_seat, of_issue, scan_id, is_first, used_at);
    END IF;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.show_seat (
    show_key bigint NOT NULL,
    taken_until timestamp with time zone NOT NULL,
    owner uuid NOT NULL,
    seat integer NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    blocked boolean DEFAULT false NOT NULL
);
CREATE FUNCTION public.claim_seats(show_keys bigint[], seats integer[], owners uuid[], untils timestamp with time zone[], blocking boolean) RETURNS SETOF public.show_seat
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.commit_holds(ids uuid[], show_keys bigint[], user_ids text[], amounts bigint[], fingerprints bigint[], holds_ms integer[], user_caps integer[], all_extras jsonb[], firsts integer[], lasts integer[], all_seats integer[], all_prices bigint[], by_box_office boolean, OUT began_at timestamp with time zone, OUT claim_owners uuid[], OUT claim_seats integer[], OUT claim_versions integer[]) RETURNS record
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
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
CREATE FUNCTION public.lock_standing(first_id uuid, last_id uuid, of_show bigint, except_id uuid, user_lock bigint, OUT held bigint, OUT sold bigint, OUT show_is_cancelled boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION public.show_lock(show_key bigint) RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN ((('01101000011011110111010001110011'::"bit")::bigint << 32) | (show_key & (15)::bigint));
CREATE TABLE public._sqlx_migrations (
    version bigint NOT NULL,
    description text NOT NULL,
    installed_on timestamp with time zone DEFAULT now() NOT NULL,
    success boolean NOT NULL,
    checksum bytea NOT NULL,
    execution_time bigint NOT NULL
);
CREATE TABLE public.block (
    show_key bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE public.booking (
    id uuid NOT NULL,
    show_key bigint NOT NULL,
    amount bigint NOT NULL,
    fingerprint bigint NOT NULL,
    created_at timestamp with time zone NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    grace_until timestamp with time zone,
    status public.booking_status DEFAULT 'PENDING_PAYMENT'::public.booking_status NOT NULL,
    user_cap integer NOT NULL,
    extended boolean DEFAULT false NOT NULL,
    payment_pending boolean DEFAULT false NOT NULL,
    box_office boolean DEFAULT false NOT NULL,
    user_id text NOT NULL,
    seats integer[] NOT NULL,
    prices bigint[] NOT NULL,
    extras jsonb
);
CREATE TABLE public.event (
    id bigint NOT NULL,
    booking_id uuid NOT NULL,
    at timestamp with time zone NOT NULL,
    actor text NOT NULL,
    test boolean NOT NULL,
    doc jsonb NOT NULL,
    "position" bigint
);
ALTER TABLE public.event ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.event_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE SEQUENCE public.event_position
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE public.heartbeat (
    at timestamp with time zone NOT NULL
);
CREATE TABLE public.layout (
    key bigint NOT NULL,
    screen_id text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    seat_count integer NOT NULL,
    plan text NOT NULL
);
ALTER TABLE public.layout ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.layout_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.movie (
    id text NOT NULL COLLATE pg_catalog."C",
    doc jsonb NOT NULL
);
CREATE TABLE public.outbox (
    id bigint NOT NULL,
    queue text NOT NULL,
    subject text NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    due_at timestamp with time zone DEFAULT now() NOT NULL,
    failure text
);
ALTER TABLE public.outbox ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.outbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.payment (
    id uuid NOT NULL,
    booking_id uuid NOT NULL,
    gateway text NOT NULL,
    reference text,
    amount bigint NOT NULL,
    currency text NOT NULL,
    status text NOT NULL,
    outcome text,
    created_at timestamp with time zone NOT NULL,
    settled_at timestamp with time zone,
    owed bigint NOT NULL,
    charge text,
    checkout jsonb NOT NULL,
    request_key uuid,
    request text,
    check_at timestamp with time zone,
    CONSTRAINT payment_check CHECK (((owed >= 0) AND (owed <= amount)))
);
CREATE TABLE public.promo_code (
    id text NOT NULL COLLATE pg_catalog."C",
    doc jsonb NOT NULL
);
CREATE TABLE public.promo_use (
    booking_id uuid NOT NULL,
    code text NOT NULL COLLATE pg_catalog."C",
    until timestamp with time zone NOT NULL
);
CREATE TABLE public.refund (
    id uuid NOT NULL,
    payment_id uuid NOT NULL,
    amount bigint NOT NULL,
    status text NOT NULL,
    made_elsewhere boolean NOT NULL,
    reference text,
    failure text,
    created_at timestamp with time zone NOT NULL,
    attempt integer NOT NULL,
    CONSTRAINT refund_amount_check CHECK ((amount > 0))
);
CREATE TABLE public.room (
    id text NOT NULL COLLATE pg_catalog."C",
    key bigint NOT NULL,
    terms jsonb NOT NULL,
    seed bytea NOT NULL,
    joined integer DEFAULT 0 NOT NULL,
    early integer DEFAULT 0 NOT NULL,
    door jsonb,
    revision bigint DEFAULT 0 NOT NULL,
    step_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.room_finish (
    room_key bigint NOT NULL,
    place integer NOT NULL
);
CREATE TABLE public.scan (
    booking_id uuid NOT NULL,
    seat integer NOT NULL,
    issue integer NOT NULL,
    id text NOT NULL,
    was_first boolean NOT NULL,
    checked_in_at timestamp with time zone NOT NULL
);
CREATE TABLE public.screen (
    id text NOT NULL COLLATE pg_catalog."C",
    theatre_id text NOT NULL COLLATE pg_catalog."C",
    name text NOT NULL,
    layout_version integer NOT NULL
);
CREATE TABLE public.show (
    id text NOT NULL COLLATE pg_catalog."C",
    key bigint NOT NULL,
    layout_key bigint NOT NULL,
    theatre_id text NOT NULL COLLATE pg_catalog."C",
    movie_id text NOT NULL COLLATE pg_catalog."C",
    starts_at timestamp with time zone NOT NULL,
    test boolean NOT NULL,
    doc jsonb NOT NULL,
    cancelled boolean GENERATED ALWAYS AS (((doc ->> 'status'::text) = 'CANCELLED'::text)) STORED,
    room_id text GENERATED ALWAYS AS ((doc ->> 'waiting_room_id'::text)) STORED COLLATE pg_catalog."C"
);
CREATE TABLE public.show_change (
    show_id text NOT NULL COLLATE pg_catalog."C",
    revision bigint NOT NULL
);
CREATE SEQUENCE public.show_change_revision_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.show_change_revision_seq OWNED BY public.show_change.revision;
CREATE TABLE public.theatre (
    id text NOT NULL COLLATE pg_catalog."C",
    doc jsonb NOT NULL
);
CREATE TABLE public.ticket_seat (
    show_key bigint NOT NULL,
    seat integer NOT NULL,
    booking_id uuid NOT NULL,
    issue integer DEFAULT 0 NOT NULL,
    checked_in_at timestamp with time zone
);
CREATE TABLE public.waitlist (
    id bigint NOT NULL,
    show_key bigint NOT NULL,
    user_id text NOT NULL,
    count integer NOT NULL,
    category text,
    offer uuid,
    offer_until timestamp with time zone,
    contact jsonb
);
ALTER TABLE public.waitlist ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.waitlist_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
ALTER TABLE ONLY public.show_change ALTER COLUMN revision SET DEFAULT nextval('public.show_change_revision_seq'::regclass);
INSERT INTO public._sqlx_migrations VALUES (1, 'catalog', '2025-01-10 12:00:00.961861+00', true, '\xfe9c69e381f5362183a6224284cec254d7562dbe25ced2ce7a6f639077761c6a92805cfff4bb050f84390ee6f45e09c1', 8032001);
INSERT INTO public._sqlx_migrations VALUES (2, 'bookings', '2025-01-10 12:00:00.970254+00', true, '\x5a26f0794089507a377607a5bf5c8f5cf0772f3d0cf1ad629d1adb0a655755f63fa2ffc1b8337060528c90b284f999b2', 4740249);
INSERT INTO public._sqlx_migrations VALUES (3, 'claims', '2025-01-10 12:00:00.975142+00', true, '\x7e9ec17a4a62641b69458c2c23616ec6fd1d4efdd3db9ffd7f85ee841cbdd939f1a5407fe06845c12e27b7d8f2c16ba1', 2415327);
INSERT INTO public._sqlx_migrations VALUES (4, 'payments', '2025-01-10 12:00:00.97764+00', true, '\x017b5925d5d62a9eeea1e9ebeb95415844b774ef43c85a16c1ea6545235e48355a19c32f5789323bf46cc038d2e3ccaa', 6378920);
INSERT INTO public._sqlx_migrations VALUES (5, 'crowds', '2025-01-10 12:00:00.984211+00', true, '\x88b86d16c502806c83da8f7640ece547649b0a535668c81faecc493cf719a236e8c8f826871b928ca1246e26c15995c2', 5741140);
INSERT INTO public._sqlx_migrations VALUES (6, 'tickets', '2025-01-10 12:00:00.990126+00', true, '\xee9a1423e81d89da88c6c56b67f7ea50cf1e97ad68b323343a0658c5b7cbc9db777359dfc9afe8f9d494b589e7d42b77', 2304031);
INSERT INTO public.block VALUES (8188945040374329091, 'house');
INSERT INTO public.booking VALUES ('460612e9-b23f-8273-8622-a92a5f8735e6', 8188945040374329091, 217449, -1813627061360266852, '2025-01-10 12:00:01.11+00', '2025-01-10 12:30:01.114+00', '2025-01-10 12:13:01.11+00', 'CONFIRMED', 4, true, false, false, 'mina', '{3}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": [[4, 102375]]}');
INSERT INTO public.booking VALUES ('205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 8188945040374329091, 294442, -1492216977480803410, '2025-01-10 12:00:01.065+00', '2025-01-10 12:30:01.076+00', '2025-01-10 12:13:01.065+00', 'CONFIRMED', 4, true, false, false, 'ravi', '{0,1,2}', '{102375,102375,102375}', '{"promo": {"code": "TENTH", "discount": {"percent": 10.0}}, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "reissues": {"1": 1}, "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('b7490d1e-5b35-8148-8708-762e461f8725', 8188945040374329091, 325923, 383145239473536017, '2025-01-10 12:00:01.349+00', '2025-01-10 12:08:01.349+00', NULL, 'CONFIRMED', 4, false, false, false, 'dev', '{5,6}', '{102375,102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": [[7, 102375]]}');
INSERT INTO public.booking VALUES ('4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', 8188945040374329091, 108974, -367738683604667231, '2025-01-10 12:00:01.367+00', '2025-01-10 12:30:01.37+00', '2025-01-10 12:13:01.367+00', 'CANCELLED', 4, true, false, false, 'zoya', '{8}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('53202d81-a881-8207-bdeb-9aca41dc0789', 8188945040374329091, 98480, -367739783116295442, '2025-01-10 12:00:01.595+00', '2025-01-10 12:30:01.601+00', '2025-01-10 12:13:01.595+00', 'RELEASED', 4, true, false, false, 'omar', '{9}', '{102375}', '{"promo": {"code": "TENTH", "discount": {"percent": 10.0}}, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('53202d81-a881-8207-a935-9dd65a2179eb', 8188945040374329091, 108974, -367739783116295442, '2025-01-10 12:00:01.819+00', '2025-01-10 12:08:01.819+00', NULL, 'RELEASED', 4, false, false, false, 'omar', '{9}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('2be64d5c-8fa1-8217-a79d-9f7fb0d9c31b', 8188945040374329091, 108974, -8427453605444262304, '2025-01-10 12:00:01.835+00', '2025-01-10 12:08:01.835+00', NULL, 'CONFIRMED', 4, false, false, true, 'hotseat:box-office', '{31}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('205ce5ba-7cfe-8960-9785-10df69cd536f', 476085413197919022, 46000, -1124039068672223766, '2025-01-10 12:00:01.862+00', '2025-01-10 12:00:03.862+00', NULL, 'CONFIRMED', 10, false, false, false, 'ravi', '{0}', '{46000}', '{"promo": null, "charges": [], "contact": {"email": "ravi@example.com"}, "cancellation": "standard", "cancelled_items": []}');
INSERT INTO public.booking VALUES ('53202d81-a881-8207-b66d-5d9458f0d296', 476085413197919022, 46000, -1124037969160595555, '2025-01-10 12:00:02.073+00', '2025-01-10 12:00:04.073+00', NULL, 'EXPIRED', 10, false, false, false, 'omar', '{1}', '{46000}', '{"promo": null, "charges": [], "cancellation": "standard", "cancelled_items": []}');
INSERT INTO public.booking VALUES ('b7490d1e-5b35-8148-9a57-f998eae96a87', 4650501215745693206, 120000, -5192251306389746373, '2025-01-10 12:00:05.077+00', '2025-01-10 12:08:05.077+00', NULL, 'CONFIRMED', 10, false, false, false, 'dev', '{0,1}', '{40000,40000}', '{"promo": null, "charges": [], "cancellation": "standard", "cancelled_items": [[2, 40000]]}');
INSERT INTO public.booking VALUES ('4b18a9fb-c11e-8130-88ff-c8c94316c4f8', 8869550037752319839, 0, 12611796107851872, '2025-01-10 12:00:05.063+00', '2025-01-10 12:08:05.063+00', NULL, 'CONFIRMED', 10, false, false, false, 'zoya', '{0}', '{40000}', '{"promo": {"code": "GUEST", "discount": {"percent": 100.0}}, "charges": [], "cancellation": "none", "cancelled_items": []}');
INSERT INTO public.booking VALUES ('b7490d1e-5b35-8148-9b0b-619e9b9432d4', 9185319862531337876, 40000, -5408159484267821194, '2025-01-10 12:00:05.059+00', '2025-01-10 12:08:05.059+00', NULL, 'RELEASED', 10, false, false, false, 'dev', '{1}', '{40000}', NULL);
INSERT INTO public.booking VALUES ('460612e9-b23f-8273-8bd3-9873b897dd48', 9185319862531337876, 40000, -5408158384756192983, '2025-01-10 12:00:05.053+00', '2025-01-10 12:08:05.053+00', NULL, 'CANCELLED', 10, false, false, false, 'mina', '{0}', '{40000}', NULL);
INSERT INTO public.booking VALUES ('71cc74c8-d340-8d65-98da-2a0da21640b0', 8188945040374329091, 108974, -367740882627923653, '2025-01-10 12:00:01.845+00', '2025-01-10 12:30:01.848+00', '2025-01-10 12:13:01.845+00', 'CANCELLED', 4, true, false, false, 'lata', '{10}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('af32d696-e598-8418-a988-6a67defa8e0f', 8188945040374329091, 212324, -1826085627617065768, '2130-01-10 12:00:15.827+00', '2130-01-10 12:08:15.827+00', NULL, 'PENDING_PAYMENT', 4, false, false, false, 'asha', '{16,17}', '{102375,102375}', '{"promo": {"code": "FLAT", "discount": {"amount": 5000}}, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "contact": {"name": "Asha", "email": "asha@example.com"}, "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('af32d696-e598-8418-aded-0ef1ebc8e214', 8188945040374329091, 108974, -367741982139551864, '2130-01-10 12:00:15.846+00', '2130-01-10 12:08:15.846+00', NULL, 'CONFIRMED', 4, false, false, false, 'asha', '{11}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "contact": {"name": "Asha", "email": "asha@example.com"}, "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('099bf014-f9d8-86f7-b14c-ce2d7370dffb', 8188945040374329091, 108974, -367734285558154387, '2130-01-10 12:00:15.855+00', '2130-01-10 12:08:15.855+00', NULL, 'CONFIRMED', 4, false, false, false, 'isha', '{12}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "contact": {"phone": "+15005550006", "whatsapp": true}, "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('5dff2af9-6e65-81ca-9de0-0e23be09e14c', 8188945040374329091, 108974, -367767270907000717, '2130-01-10 12:00:15.866+00', '2130-01-10 12:13:15.866+00', NULL, 'PENDING_PAYMENT', 4, true, false, false, 'jai', '{18}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('2cb26003-9cf6-8db3-bf62-926e8456bc78', 8188945040374329091, 108974, -367768370418628928, '2130-01-10 12:00:15.868+00', '2130-01-10 12:30:15.87+00', NULL, 'PENDING_PAYMENT', 4, false, true, false, 'kabir', '{19}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('a2278203-9de8-84e8-9e64-c92dbf4d3cf3', 8188945040374329091, 108974, -367760673837231451, '2130-01-10 12:00:15.871+00', '2130-01-10 12:30:15.874+00', '2130-01-10 12:13:15.871+00', 'PENDING_PAYMENT', 4, true, false, false, 'leela', '{20}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('0b0fc7b8-aa37-8549-9575-19d1947502cd', 8188945040374329091, 151259, -1823212603733118100, '2130-01-10 12:00:15.877+00', '2130-01-10 12:08:15.877+00', NULL, 'PENDING_PAYMENT', 4, false, false, false, 'manu', '{22,32}', '{102375,37800}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('83ee5915-67f4-8636-82cb-da5e800b840b', 8188945040374329091, 42785, -2059993845003783196, '2130-01-10 12:00:15.883+00', '2130-01-10 12:08:15.883+00', NULL, 'PENDING_PAYMENT', 4, false, false, false, 'nila', '{34}', '{37800}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.booking VALUES ('8b971273-0139-8d8e-9180-2d07e68d81e9', 4650501215745693206, 40000, 0, '2130-01-10 12:00:15.889+00', '2130-01-10 12:16:15.889+00', '2130-01-10 12:15:15.889+00', 'PENDING_PAYMENT', 10, false, false, false, 'noor', '{2}', '{40000}', '{"promo": null, "charges": [], "is_offer": true, "cancellation": "standard", "cancelled_items": []}');
INSERT INTO public.booking VALUES ('ce384db4-3bd6-8945-9691-31af0d555e73', 91289817783703788, 40000, -4076499179919155826, '2130-01-10 12:00:20.226+00', '2130-01-10 12:08:20.226+00', NULL, 'CONFIRMED', 10, false, false, false, 'sam', '{0}', '{40000}', '{"promo": null, "charges": [], "admission": {"room": 2499690116470263958, "place": 0}, "cancellation": "none", "cancelled_items": []}');
INSERT INTO public.booking VALUES ('3614afde-dadb-88ea-a8be-2c37472ceb0a', 8188945040374329091, 108974, -367735385069782598, '2130-01-10 12:00:22.762+00', '2130-01-10 12:13:22.762+00', NULL, 'CONFIRMED', 4, true, false, false, 'veer', '{13}', '{102375}', '{"promo": null, "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "cancelled_items": []}');
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (1, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', '2025-01-10 12:00:01.07+00', 'booking', false, '{"code": "TENTH", "type": "promo_changed", "amount": 294442}', 1);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (2, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', '2025-01-10 12:00:01.076+00', 'booking', false, '{"type": "payment_started", "amount": 294442, "gateway": "stripe", "payment_id": "01945015-ea35-70af-a445-59247ff24a84"}', 2);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (3, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', '2025-01-10 12:00:01.086+00', 'system', false, '{"type": "confirmed", "seats": ["A1", "A2", "A3"], "amount": 294442, "payment_id": "01945015-ea35-70af-a445-59247ff24a84", "payment_reference": "pi_01a2e19cd378735fbbd5f6e56bd5d64b"}', 3);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (4, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', '2025-01-10 12:00:01.104+00', 'admin', false, '{"seat": "A2", "type": "ticket_reissued"}', 4);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (5, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', '2025-01-10 12:00:01.108+00', 'admin', false, '{"seat": "A3", "type": "check_in_undone"}', 5);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (6, '460612e9-b23f-8273-8622-a92a5f8735e6', '2025-01-10 12:00:01.114+00', 'booking', false, '{"type": "payment_started", "amount": 217449, "gateway": "razorpay", "payment_id": "01945015-ea5b-7068-8901-6bd7a0e9caac"}', 6);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (7, '460612e9-b23f-8273-8622-a92a5f8735e6', '2025-01-10 12:00:01.121+00', 'system', false, '{"type": "confirmed", "seats": ["A4", "A5"], "amount": 217449, "payment_id": "01945015-ea5b-7068-8901-6bd7a0e9caac", "payment_reference": "order_01a2e19cd39d71179b4358349b468c4d"}', 7);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (8, '460612e9-b23f-8273-8622-a92a5f8735e6', '2025-01-10 12:00:01.126+00', 'booking', false, '{"type": "cancelled", "seats": ["A5"], "reason": null, "refund_amount": 94666, "show_cancelled": false}', 8);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (9, '460612e9-b23f-8273-8622-a92a5f8735e6', '2025-01-10 12:00:01.282+00', 'system', false, '{"type": "refunded", "amount": 94666, "refund_id": "01945015-ea6d-71ad-9978-e82505ae7d81"}', 9);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (10, 'b7490d1e-5b35-8148-8708-762e461f8725', '2025-01-10 12:00:01.353+00', 'booking', false, '{"type": "confirmed", "seats": ["A6", "A7", "A8"], "amount": 325923, "payment_id": "01945015-eb4a-7408-9c70-4a97b772a1fe", "payment_reference": "paid-part_cancelled"}', 10);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (11, 'b7490d1e-5b35-8148-8708-762e461f8725', '2025-01-10 12:00:01.359+00', 'booking', false, '{"type": "cancelled", "seats": ["A8"], "reason": "One cannot come", "refund_amount": 94591, "show_cancelled": false}', 11);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (12, 'b7490d1e-5b35-8148-8708-762e461f8725', '2025-01-10 12:00:01.365+00', 'booking', false, '{"type": "payment_refused", "amount": 325923, "reason": "ALREADY_PAID", "payment_id": "01945015-eb55-77d6-8ad2-8904c0d95156", "payment_reference": "paid-twice"}', 12);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (13, '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', '2025-01-10 12:00:01.37+00', 'booking', false, '{"type": "payment_started", "amount": 108974, "gateway": "stripe", "payment_id": "01945015-eb5b-74cb-8e60-6baa62e649d4"}', 13);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (14, '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', '2025-01-10 12:00:01.375+00', 'system', false, '{"type": "confirmed", "seats": ["A9"], "amount": 108974, "payment_id": "01945015-eb5b-74cb-8e60-6baa62e649d4", "payment_reference": "pi_01a2e19cd49c738996f43d23bb366b29"}', 14);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (15, '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', '2025-01-10 12:00:01.379+00', 'admin', false, '{"type": "cancelled", "seats": ["A9"], "reason": null, "refund_amount": 108974, "show_cancelled": false}', 15);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (16, '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', '2025-01-10 12:00:01.532+00', 'system', false, '{"type": "refund_failed", "amount": 108974, "refund_id": "01945015-eb65-752a-a8af-80c544e081cc"}', 16);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (17, '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', '2025-01-10 12:00:01.592+00', 'admin', false, '{"type": "refunded", "amount": 108974, "refund_id": "01945015-eb65-752a-a8af-80c544e081cc"}', 17);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (18, '53202d81-a881-8207-bdeb-9aca41dc0789', '2025-01-10 12:00:01.597+00', 'booking', false, '{"code": "TENTH", "type": "promo_changed", "amount": 98480}', 18);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (19, '53202d81-a881-8207-bdeb-9aca41dc0789', '2025-01-10 12:00:01.601+00', 'booking', false, '{"type": "payment_started", "amount": 98480, "gateway": "razorpay", "payment_id": "01945015-ec43-7651-b0cb-0a473ade3b2f"}', 19);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (20, '53202d81-a881-8207-bdeb-9aca41dc0789', '2025-01-10 12:00:01.606+00', 'booking', false, '{"type": "released"}', 20);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (21, '53202d81-a881-8207-bdeb-9aca41dc0789', '2025-01-10 12:00:01.609+00', 'system', false, '{"type": "payment_refused", "amount": 98480, "reason": "HOLD_LOST", "payment_id": "01945015-ec43-7651-b0cb-0a473ade3b2f", "payment_reference": "order_01a2e19cd58477caa0b9e1354fd9479b"}', 21);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (22, '53202d81-a881-8207-bdeb-9aca41dc0789', '2025-01-10 12:00:01.788+00', 'system', false, '{"type": "refunded", "amount": 98480, "refund_id": "01945015-ec4a-76d2-9dd1-b3b647fec7d1"}', 22);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (23, '53202d81-a881-8207-a935-9dd65a2179eb', '2025-01-10 12:00:01.821+00', 'booking', false, '{"type": "released"}', 23);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (24, '2be64d5c-8fa1-8217-a79d-9f7fb0d9c31b', '2025-01-10 12:00:01.839+00', 'admin', false, '{"type": "confirmed", "seats": ["B16"], "amount": 108974, "payment_id": "01945015-ed30-73c2-ab3c-4479c70e39d9", "payment_reference": "paid-box_office"}', 24);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (25, '71cc74c8-d340-8d65-98da-2a0da21640b0', '2025-01-10 12:00:01.848+00', 'booking', false, '{"type": "payment_started", "amount": 108974, "gateway": "stripe", "payment_id": "01945015-ed38-751c-91fd-1813cd7fe7be"}', 25);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (26, '71cc74c8-d340-8d65-98da-2a0da21640b0', '2025-01-10 12:00:01.853+00', 'system', false, '{"type": "confirmed", "seats": ["A11"], "amount": 108974, "payment_id": "01945015-ed38-751c-91fd-1813cd7fe7be", "payment_reference": "pi_01a2e19cd67a708599ad506ee4064c12"}', 26);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (27, '205ce5ba-7cfe-8960-9785-10df69cd536f', '2025-01-10 12:00:01.864+00', 'booking', false, '{"type": "confirmed", "seats": ["A1"], "amount": 46000, "payment_id": "01945015-ed48-7430-80df-cc74e3914512", "payment_reference": "paid-moved"}', 27);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (28, '53202d81-a881-8207-b66d-5d9458f0d296', '2025-01-10 12:00:05.041+00', 'system', false, '{"type": "expired"}', 28);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (29, '205ce5ba-7cfe-8960-9785-10df69cd536f', '2025-01-10 12:00:05.047278+00', 'admin', false, '{"type": "show_moved", "starts_at": "2131-03-08T05:30:00Z"}', 29);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (30, '460612e9-b23f-8273-8bd3-9873b897dd48', '2025-01-10 12:00:05.056+00', 'booking', false, '{"type": "confirmed", "seats": ["A1"], "amount": 40000, "payment_id": "01945015-f9c0-71ed-b15d-f86f016ffb69", "payment_reference": "paid-called_off_sale"}', 30);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (31, '4b18a9fb-c11e-8130-88ff-c8c94316c4f8', '2025-01-10 12:00:05.065+00', 'booking', true, '{"code": "GUEST", "type": "promo_changed", "amount": 0}', 31);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (32, '4b18a9fb-c11e-8130-88ff-c8c94316c4f8', '2025-01-10 12:00:05.07+00', 'booking', true, '{"type": "confirmed", "seats": ["A1"], "amount": 0, "payment_id": "01945015-f9cd-72f0-ad44-76bb0d9c52be", "payment_reference": null}', 32);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (33, 'b7490d1e-5b35-8148-9a57-f998eae96a87', '2025-01-10 12:00:05.08+00', 'booking', false, '{"type": "confirmed", "seats": ["A1", "A2", "A3"], "amount": 120000, "payment_id": "01945015-f9d8-7324-aad9-d1b0efeb79ab", "payment_reference": "paid-sell_out"}', 33);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (34, 'b7490d1e-5b35-8148-9b0b-619e9b9432d4', '2025-01-10 12:00:05.306+00', 'system', false, '{"type": "released"}', 34);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (35, 'b7490d1e-5b35-8148-9b0b-619e9b9432d4', '2025-01-10 12:00:05.306+00', 'system', false, '{"type": "show_cancelled"}', 35);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (36, '460612e9-b23f-8273-8bd3-9873b897dd48', '2025-01-10 12:00:05.307+00', 'system', false, '{"type": "cancelled", "seats": ["A1"], "reason": "the show was cancelled", "refund_amount": 40000, "show_cancelled": true}', 36);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (37, 'af32d696-e598-8418-a988-6a67defa8e0f', '2130-01-10 12:00:15.84+00', 'booking', false, '{"code": "FLAT", "type": "promo_changed", "amount": 212324}', 37);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (40, '099bf014-f9d8-86f7-b14c-ce2d7370dffb', '2130-01-10 12:00:15.86+00', 'booking', false, '{"type": "confirmed", "seats": ["A13"], "amount": 108974, "payment_id": "0497c880-2bf5-71ac-b2a4-be20c0a73721", "payment_reference": "paid-texted"}', 40);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (44, '0b0fc7b8-aa37-8549-9575-19d1947502cd', '2130-01-10 12:00:15.879+00', 'booking', false, '{"to": ["B7", "UC1"], "from": ["B6", "B7"], "type": "seats_swapped", "amount": 151259}', 44);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (41, '5dff2af9-6e65-81ca-9de0-0e23be09e14c', '2130-01-10 12:00:15.867+00', 'booking', false, '{"type": "extended", "hold_expires_at": "2130-01-10T12:13:15.866Z", "payment_pending": false}', 41);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (45, 'b7490d1e-5b35-8148-9a57-f998eae96a87', '2130-01-10 12:00:15.884+00', 'booking', false, '{"type": "cancelled", "seats": ["A3"], "reason": null, "refund_amount": 40000, "show_cancelled": false}', 45);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (46, '8b971273-0139-8d8e-9180-2d07e68d81e9', '2130-01-10 12:00:15.884+00', 'system', false, '{"type": "offered", "seats": ["A3"], "hold_expires_at": "2130-01-10T12:15:15.889Z"}', 46);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (42, '2cb26003-9cf6-8db3-bf62-926e8456bc78', '2130-01-10 12:00:15.87+00', 'booking', false, '{"type": "extended", "hold_expires_at": "2130-01-10T12:30:15.870Z", "payment_pending": true}', 42);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (38, 'af32d696-e598-8418-a988-6a67defa8e0f', '2130-01-10 12:00:15.843+00', 'booking', false, '{"type": "payment_refused", "amount": 1, "reason": "AMOUNT_MISMATCH", "payment_id": "0497c880-2be4-7207-a215-0744c2281bd0", "payment_reference": "paid-too-little"}', 38);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (39, 'af32d696-e598-8418-aded-0ef1ebc8e214', '2130-01-10 12:00:15.851+00', 'booking', false, '{"type": "confirmed", "seats": ["A12"], "amount": 108974, "payment_id": "0497c880-2beb-76a7-a7d5-a61912b58113", "payment_reference": "paid-mailed"}', 39);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (43, 'a2278203-9de8-84e8-9e64-c92dbf4d3cf3', '2130-01-10 12:00:15.874+00', 'booking', false, '{"type": "payment_started", "amount": 108974, "gateway": "stripe", "payment_id": "0497c880-2c02-72ff-99c0-46b1c8cf7e9d"}', 43);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (47, '71cc74c8-d340-8d65-98da-2a0da21640b0', '2130-01-10 12:00:15.894+00', 'booking', false, '{"type": "cancelled", "seats": ["A11"], "reason": null, "refund_amount": 94891, "show_cancelled": false}', 47);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (48, 'ce384db4-3bd6-8945-9691-31af0d555e73', '2130-01-10 12:00:20.231+00', 'booking', false, '{"type": "confirmed", "seats": ["A1"], "amount": 40000, "payment_id": "0497c880-3d08-75a9-8fcc-dca8a620efd3", "payment_reference": "paid-admitted_sale"}', 48);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (49, '3614afde-dadb-88ea-a8be-2c37472ceb0a', '2130-01-10 12:00:22.764+00', 'booking', false, '{"type": "extended", "hold_expires_at": "2130-01-10T12:13:22.762Z", "payment_pending": false}', NULL);
INSERT INTO public.event OVERRIDING SYSTEM VALUE VALUES (50, '3614afde-dadb-88ea-a8be-2c37472ceb0a', '2130-01-10 12:00:22.767+00', 'booking', false, '{"type": "confirmed", "seats": ["A14"], "amount": 108974, "payment_id": "0497c880-46f0-7416-96b4-1a0eef6e87a2", "payment_reference": "paid-unpublished"}', NULL);
INSERT INTO public.heartbeat VALUES ('2130-01-10 12:00:23.801407+00');
INSERT INTO public.layout OVERRIDING SYSTEM VALUE VALUES (1, 'one', 1, 36, '{"sections":[{"name":"Stalls","prefix":"","rank":1,"rows":[{"label":"A","category":"Gold","seats":16},{"label":"B","category":"Gold","rank":1,"seats":16}]},{"name":"Balcony","prefix":"U","rows":[{"label":"C","category":"Silver","seats":["1","2",null,{"number":"3","accessible":true},{"number":"4","category":"Gold"}]}]}]}');
INSERT INTO public.layout OVERRIDING SYSTEM VALUE VALUES (2, 'box', 1, 2, '{"sections":[{"name":"Box","prefix":"","rows":[{"label":"A","category":"Gold","seats":[{"number":"1","x":0.0,"y":0.0},{"number":"2","x":1.5,"y":0.25}]}]}]}');
INSERT INTO public.layout OVERRIDING SYSTEM VALUE VALUES (3, 'box', 2, 3, '{"sections":[{"name":"Box","prefix":"","rows":[{"label":"A","category":"Gold","seats":[{"number":"1","x":0.0,"y":0.0},{"number":"2","x":1.5,"y":0.25},{"number":"3","x":3.0,"y":0.5}]}]}]}');
INSERT INTO public.movie VALUES ('monsoon', '{"genre": "Drama", "title": "Monsoon मानसून", "language": "Hindi", "certificate": "UA", "duration_min": 150}');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (4, 'email', '27', 1, '2025-01-10 12:00:01.951878+00', 'infinity', 'no connection, or none with the TLS and login that the URL asks for');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (6, 'email', '29', 1, '2025-01-10 12:00:05.105291+00', 'infinity', 'no connection, or none with the TLS and login that the URL asks for');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (9, 'refunds_stripe', '0497c880-2c19-778e-8a08-7c0d7294ae6d', 4, '2130-01-10 12:00:15.893926+00', '2130-01-10 12:00:25.871057+00', NULL);
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (8, 'sms', '40', 5, '2130-01-10 12:00:15.880054+00', '2130-01-10 12:00:29.167468+00', 'no connection');
INSERT INTO public.outbox OVERRIDING SYSTEM VALUE VALUES (7, 'email', '39', 5, '2130-01-10 12:00:15.880054+00', '2130-01-10 12:00:30.106166+00', 'no connection, or none with the TLS and login that the URL asks for');
INSERT INTO public.payment VALUES ('01945015-ea35-70af-a445-59247ff24a84', '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 'stripe', 'pi_01a2e19cd378735fbbd5f6e56bd5d64b', 294442, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.076+00', '2025-01-10 12:00:01.086+00', 0, 'pi_01a2e19cd378735fbbd5f6e56bd5d64b', '{"sandbox_url": "http://127.0.0.1:42197/pay/pi_01a2e19cd378735fbbd5f6e56bd5d64b", "client_secret": "pi_01a2e19cd378735fbbd5f6e56bd5d64b_secret_sandbox", "publishable_key": null}', '205ce5ba-7cfe-8960-b5b2-a7aafc9ff730', 'stripe card', NULL);
INSERT INTO public.payment VALUES ('01945015-ea5b-7068-8901-6bd7a0e9caac', '460612e9-b23f-8273-8622-a92a5f8735e6', 'razorpay', 'order_01a2e19cd39d71179b4358349b468c4d', 217449, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.114+00', '2025-01-10 12:00:01.121+00', 94666, 'pay_01a2e19cd39d71179b4358349b468c4d', '{"key": "rzp_test_sandbox", "amount": 217449, "currency": "INR", "order_id": "order_01a2e19cd39d71179b4358349b468c4d"}', '460612e9-b23f-8273-943f-832d922b40a1', 'razorpay ', NULL);
INSERT INTO public.payment VALUES ('01945015-eb4a-7408-9c70-4a97b772a1fe', 'b7490d1e-5b35-8148-8708-762e461f8725', 'external', 'paid-part_cancelled', 325923, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.353+00', '2025-01-10 12:00:01.353+00', 94591, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('01945015-eb55-77d6-8ad2-8904c0d95156', 'b7490d1e-5b35-8148-8708-762e461f8725', 'external', 'paid-twice', 325923, 'INR', 'CAPTURED', 'ALREADY_PAID', '2025-01-10 12:00:01.365+00', '2025-01-10 12:00:01.365+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('01945015-eb5b-74cb-8e60-6baa62e649d4', '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', 'stripe', 'pi_01a2e19cd49c738996f43d23bb366b29', 108974, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.37+00', '2025-01-10 12:00:01.375+00', 108974, 'pi_01a2e19cd49c738996f43d23bb366b29', '{"sandbox_url": "http://127.0.0.1:42197/pay/pi_01a2e19cd49c738996f43d23bb366b29", "client_secret": "pi_01a2e19cd49c738996f43d23bb366b29_secret_sandbox", "publishable_key": null}', '4b18a9fb-c11e-8130-b823-6823f9678bba', 'stripe ', NULL);
INSERT INTO public.payment VALUES ('01945015-ec43-7651-b0cb-0a473ade3b2f', '53202d81-a881-8207-bdeb-9aca41dc0789', 'razorpay', 'order_01a2e19cd58477caa0b9e1354fd9479b', 98480, 'INR', 'CAPTURED', 'HOLD_LOST', '2025-01-10 12:00:01.601+00', '2025-01-10 12:00:01.609+00', 98480, 'pay_01a2e19cd58477caa0b9e1354fd9479b', '{"key": "rzp_test_sandbox", "amount": 98480, "currency": "INR", "order_id": "order_01a2e19cd58477caa0b9e1354fd9479b"}', '53202d81-a881-8207-8a2c-6792794c09d9', 'razorpay ', NULL);
INSERT INTO public.payment VALUES ('01945015-ed30-73c2-ab3c-4479c70e39d9', '2be64d5c-8fa1-8217-a79d-9f7fb0d9c31b', 'external', 'paid-box_office', 108974, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.839+00', '2025-01-10 12:00:01.839+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('01945015-ed48-7430-80df-cc74e3914512', '205ce5ba-7cfe-8960-9785-10df69cd536f', 'external', 'paid-moved', 46000, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.864+00', '2025-01-10 12:00:01.864+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('01945015-f9cd-72f0-ad44-76bb0d9c52be', '4b18a9fb-c11e-8130-88ff-c8c94316c4f8', 'free', NULL, 0, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:05.069+00', '2025-01-10 12:00:05.07+00', 0, NULL, 'null', '4b18a9fb-c11e-8130-8108-74c0e2a4df6a', 'stripe ', NULL);
INSERT INTO public.payment VALUES ('01945015-f9c0-71ed-b15d-f86f016ffb69', '460612e9-b23f-8273-8bd3-9873b897dd48', 'external', 'paid-called_off_sale', 40000, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:05.056+00', '2025-01-10 12:00:05.056+00', 40000, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('0497c880-2be4-7207-a215-0744c2281bd0', 'af32d696-e598-8418-a988-6a67defa8e0f', 'external', 'paid-too-little', 1, 'INR', 'CAPTURED', 'AMOUNT_MISMATCH', '2130-01-10 12:00:15.843+00', '2130-01-10 12:00:15.843+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('0497c880-2beb-76a7-a7d5-a61912b58113', 'af32d696-e598-8418-aded-0ef1ebc8e214', 'external', 'paid-mailed', 108974, 'INR', 'CAPTURED', 'ACCEPTED', '2130-01-10 12:00:15.851+00', '2130-01-10 12:00:15.851+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('0497c880-2bf5-71ac-b2a4-be20c0a73721', '099bf014-f9d8-86f7-b14c-ce2d7370dffb', 'external', 'paid-texted', 108974, 'INR', 'CAPTURED', 'ACCEPTED', '2130-01-10 12:00:15.86+00', '2130-01-10 12:00:15.86+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('0497c880-2c02-72ff-99c0-46b1c8cf7e9d', 'a2278203-9de8-84e8-9e64-c92dbf4d3cf3', 'stripe', 'pi_01a2e19d112c772ba489e83af3e6fdce', 108974, 'INR', 'OPEN', NULL, '2130-01-10 12:00:15.874+00', NULL, 0, NULL, '{"sandbox_url": "http://127.0.0.1:42197/pay/pi_01a2e19d112c772ba489e83af3e6fdce", "client_secret": "pi_01a2e19d112c772ba489e83af3e6fdce_secret_sandbox", "publishable_key": null}', 'a2278203-9de8-84e8-a8c9-0b96cc9a6232', 'stripe ', '2130-01-10 12:00:45.874+00');
INSERT INTO public.payment VALUES ('01945015-f9d8-7324-aad9-d1b0efeb79ab', 'b7490d1e-5b35-8148-9a57-f998eae96a87', 'external', 'paid-sell_out', 120000, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:05.08+00', '2025-01-10 12:00:05.08+00', 40000, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('01945015-ed38-751c-91fd-1813cd7fe7be', '71cc74c8-d340-8d65-98da-2a0da21640b0', 'stripe', 'pi_01a2e19cd67a708599ad506ee4064c12', 108974, 'INR', 'CAPTURED', 'ACCEPTED', '2025-01-10 12:00:01.848+00', '2025-01-10 12:00:01.853+00', 94891, 'pi_01a2e19cd67a708599ad506ee4064c12', '{"sandbox_url": "http://127.0.0.1:42197/pay/pi_01a2e19cd67a708599ad506ee4064c12", "client_secret": "pi_01a2e19cd67a708599ad506ee4064c12_secret_sandbox", "publishable_key": null}', '71cc74c8-d340-8d65-9c5e-d1f4142291e2', 'stripe ', NULL);
INSERT INTO public.payment VALUES ('0497c880-3d08-75a9-8fcc-dca8a620efd3', 'ce384db4-3bd6-8945-9691-31af0d555e73', 'external', 'paid-admitted_sale', 40000, 'INR', 'CAPTURED', 'ACCEPTED', '2130-01-10 12:00:20.231+00', '2130-01-10 12:00:20.231+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.payment VALUES ('0497c880-46f0-7416-96b4-1a0eef6e87a2', '3614afde-dadb-88ea-a8be-2c37472ceb0a', 'external', 'paid-unpublished', 108974, 'INR', 'CAPTURED', 'ACCEPTED', '2130-01-10 12:00:22.767+00', '2130-01-10 12:00:22.767+00', 0, NULL, 'null', NULL, NULL, NULL);
INSERT INTO public.promo_code VALUES ('TENTH', '{"currency": null, "max_uses": 5, "amount_off": null, "percent_off": 10.0, "valid_until": null, "max_uses_per_user": 1}');
INSERT INTO public.promo_code VALUES ('FLAT', '{"currency": "INR", "max_uses": 1, "amount_off": 5000, "percent_off": null, "valid_until": "2131-01-01T00:00:00Z", "max_uses_per_user": null}');
INSERT INTO public.promo_code VALUES ('GUEST', '{"currency": null, "max_uses": null, "amount_off": null, "percent_off": 100.0, "valid_until": null, "max_uses_per_user": null}');
INSERT INTO public.promo_use VALUES ('205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 'TENTH', 'infinity');
INSERT INTO public.promo_use VALUES ('4b18a9fb-c11e-8130-88ff-c8c94316c4f8', 'GUEST', 'infinity');
INSERT INTO public.promo_use VALUES ('af32d696-e598-8418-a988-6a67defa8e0f', 'FLAT', '2130-01-10 12:08:15.827+00');
INSERT INTO public.refund VALUES ('01945015-ea6d-71ad-9978-e82505ae7d81', '01945015-ea5b-7068-8901-6bd7a0e9caac', 94666, 'SUCCEEDED', false, 'rfnd_01a2e19cd441753f97b27e92ff3a2475', NULL, '2025-01-10 12:00:01.126+00', 0);
INSERT INTO public.refund VALUES ('01945015-eb50-7179-ac9e-e9b03773bcfd', '01945015-eb4a-7408-9c70-4a97b772a1fe', 94591, 'OWED', false, NULL, NULL, '2025-01-10 12:00:01.359+00', 0);
INSERT INTO public.refund VALUES ('01945015-eb65-752a-a8af-80c544e081cc', '01945015-eb5b-74cb-8e60-6baa62e649d4', 108974, 'SUCCEEDED', false, NULL, NULL, '2025-01-10 12:00:01.379+00', 1);
INSERT INTO public.refund VALUES ('01945015-ec4a-76d2-9dd1-b3b647fec7d1', '01945015-ec43-7651-b0cb-0a473ade3b2f', 98480, 'SUCCEEDED', false, 'rfnd_01a2e19cd63b7106a798e11bc2e150d4', NULL, '2025-01-10 12:00:01.609+00', 0);
INSERT INTO public.refund VALUES ('01945015-fabc-734d-8c15-f62e2e48dd63', '01945015-f9c0-71ed-b15d-f86f016ffb69', 40000, 'OWED', false, NULL, NULL, '2025-01-10 12:00:05.307+00', 0);
INSERT INTO public.refund VALUES ('0497c880-2c12-70d7-9363-362bd5e34815', '01945015-f9d8-7324-aad9-d1b0efeb79ab', 40000, 'OWED', false, NULL, NULL, '2130-01-10 12:00:15.884+00', 0);
INSERT INTO public.refund VALUES ('0497c880-2c19-778e-8a08-7c0d7294ae6d', '01945015-ed38-751c-91fd-1813cd7fe7be', 94891, 'PENDING', false, NULL, NULL, '2130-01-10 12:00:15.894+00', 0);
INSERT INTO public.room VALUES ('tour', 2499690116470263958, '{"paused": true, "opens_at": "2130-01-10T12:00:19Z", "max_active": 2, "admit_per_minute": 6000, "admission_seconds": 3600}', '\x68733b493d00a0bae6c2d524b82c179bc705987a93e7f6c009f95db67bd482db', 4, 3, '{"active": 1, "credit": 1.0, "lapsed": 0, "cohorts": [{"end": 1, "from": 5049950419615, "until": 5049954019615}, {"end": 2, "from": 5049950420119, "until": 5049954020119}], "stepped_at": "2130-01-10T12:00:23.550093Z", "availability": "AVAILABLE"}', 11, '2130-01-10 12:00:23.999289+00');
INSERT INTO public.room_finish VALUES (2499690116470263958, 0);
INSERT INTO public.scan VALUES ('205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 0, 0, 'door-1', true, '2025-01-10 12:00:01.099+00');
INSERT INTO public.scan VALUES ('205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 0, 0, 'door-2', false, '2025-01-10 12:00:01.099+00');
INSERT INTO public.screen VALUES ('one', 'orion', 'Audi', 1);
INSERT INTO public.screen VALUES ('box', 'orion', 'Box', 2);
INSERT INTO public.show VALUES ('night', 8188945040374329091, 1, 'orion', 'monsoon', '2131-03-07 14:00:00+00', false, '{"test": false, "format": "IMAX", "prices": {"Gold": 65000, "Silver": 30000}, "status": "OPEN", "charges": [{"name": "Convenience fee", "amount": 3000, "refundable": false}, {"on": "Convenience fee", "name": "GST", "percent": 18.0}, {"per": "booking", "name": "Levy", "amount": 500}, {"name": "Tax", "percent": 2.5}], "pricing": {"times": [{"from": "18:00:00", "until": "02:00:00", "factor": 0.9}], "preset": "cinema", "formats": {"IMAX": 1.4}, "weekend": 1.0, "seat_types": {"Gold": 1.25}, "share_sold": [{"factor": 1.15, "over_percent": 90.0}]}, "currency": "INR", "language": "Hindi", "movie_id": "monsoon", "waitlist": false, "screen_id": "one", "starts_at": "2131-03-07T19:30:00+05:30", "cancellation": {"tiers": [{"refund_percent": 90.0, "until_minutes_before": 1440}, {"refund_percent": 33.333, "until_minutes_before": 60}]}, "hold_seconds": 480, "sales_open_at": null, "sales_close_at": null, "prevent_orphans": false, "waiting_room_id": null, "max_seats_per_user": 4, "max_seats_per_booking": 4, "payment_grace_seconds": 300, "waitlist_offer_seconds": 900, "payment_ceiling_seconds": 1800}', DEFAULT, DEFAULT);
INSERT INTO public.show VALUES ('rehearsal', 8869550037752319839, 3, 'orion', 'monsoon', '2131-03-07 14:00:00+00', true, '{"test": true, "format": null, "prices": {"Gold": 40000}, "status": "OPEN", "charges": [], "pricing": "fixed", "currency": "INR", "language": null, "movie_id": "monsoon", "waitlist": false, "screen_id": "box", "starts_at": "2131-03-07T19:30:00+05:30", "cancellation": "none", "hold_seconds": 480, "sales_open_at": null, "sales_close_at": null, "prevent_orphans": true, "waiting_room_id": null, "max_seats_per_user": 10, "max_seats_per_booking": 10, "payment_grace_seconds": 300, "waitlist_offer_seconds": 900, "payment_ceiling_seconds": 1800}', DEFAULT, DEFAULT);
INSERT INTO public.show VALUES ('full', 4650501215745693206, 3, 'orion', 'monsoon', '2131-03-07 14:00:00+00', false, '{"test": false, "format": null, "prices": {"Gold": 40000}, "status": "OPEN", "charges": [], "pricing": "fixed", "currency": "INR", "language": null, "movie_id": "monsoon", "waitlist": true, "screen_id": "box", "starts_at": "2131-03-07T19:30:00+05:30", "cancellation": "standard", "hold_seconds": 480, "sales_open_at": null, "sales_close_at": null, "prevent_orphans": false, "waiting_room_id": null, "max_seats_per_user": 10, "max_seats_per_booking": 10, "payment_grace_seconds": 300, "waitlist_offer_seconds": 900, "payment_ceiling_seconds": 1800}', DEFAULT, DEFAULT);
INSERT INTO public.show VALUES ('moved', 476085413197919022, 3, 'orion', 'monsoon', '2131-03-08 05:30:00+00', false, '{"test": false, "format": null, "prices": {"Gold": 40000}, "status": "OPEN", "charges": [], "pricing": "cinema", "currency": "INR", "language": null, "movie_id": "monsoon", "waitlist": false, "screen_id": "box", "starts_at": "2131-03-08T11:00:00+05:30", "cancellation": "standard", "hold_seconds": 2, "sales_open_at": null, "sales_close_at": null, "prevent_orphans": false, "waiting_room_id": null, "max_seats_per_user": 10, "max_seats_per_booking": 10, "payment_grace_seconds": 300, "waitlist_offer_seconds": 900, "payment_ceiling_seconds": 1800}', DEFAULT, DEFAULT);
INSERT INTO public.show VALUES ('called-off', 9185319862531337876, 3, 'orion', 'monsoon', '2131-03-07 14:00:00+00', false, '{"test": false, "format": null, "prices": {"Gold": 40000}, "status": "CANCELLED", "charges": [], "pricing": "fixed", "currency": "INR", "language": null, "movie_id": "monsoon", "waitlist": false, "screen_id": "box", "starts_at": "2131-03-07T19:30:00+05:30", "cancellation": "none", "hold_seconds": 480, "sales_open_at": null, "sales_close_at": null, "prevent_orphans": false, "waiting_room_id": null, "max_seats_per_user": 10, "max_seats_per_booking": 10, "payment_grace_seconds": 300, "waitlist_offer_seconds": 900, "payment_ceiling_seconds": 1800}', DEFAULT, DEFAULT);
INSERT INTO public.show VALUES ('guarded', 91289817783703788, 3, 'orion', 'monsoon', '2131-03-07 14:00:00+00', false, '{"test": false, "format": null, "prices": {"Gold": 40000}, "status": "OPEN", "charges": [], "pricing": "fixed", "currency": "INR", "language": null, "movie_id": "monsoon", "waitlist": false, "screen_id": "box", "starts_at": "2131-03-07T19:30:00+05:30", "cancellation": "none", "hold_seconds": 480, "sales_open_at": null, "sales_close_at": null, "prevent_orphans": false, "waiting_room_id": "tour", "max_seats_per_user": 10, "max_seats_per_booking": 10, "payment_grace_seconds": 300, "waitlist_offer_seconds": 900, "payment_ceiling_seconds": 1800}', DEFAULT, DEFAULT);
INSERT INTO public.show_change VALUES ('night', 1);
INSERT INTO public.show_change VALUES ('rehearsal', 4);
INSERT INTO public.show_change VALUES ('full', 5);
INSERT INTO public.show_change VALUES ('moved', 6);
INSERT INTO public.show_change VALUES ('called-off', 7);
INSERT INTO public.show_change VALUES ('guarded', 8);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 0, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 1, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 2, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '460612e9-b23f-8273-8622-a92a5f8735e6', 3, 4, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '-infinity', '460612e9-b23f-8273-8622-a92a5f8735e6', 4, 4, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', 'b7490d1e-5b35-8148-8708-762e461f8725', 5, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', 'b7490d1e-5b35-8148-8708-762e461f8725', 6, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '-infinity', 'b7490d1e-5b35-8148-8708-762e461f8725', 7, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '-infinity', '4b18a9fb-c11e-8130-ae04-dc6db6bda1bb', 8, 4, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '-infinity', '53202d81-a881-8207-a935-9dd65a2179eb', 9, 5, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '00000000-0000-0000-b599-59bc84fc54e4', 29, 1, true);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '00000000-0000-0000-b599-59bc84fc54e4', 30, 1, true);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '2be64d5c-8fa1-8217-a79d-9f7fb0d9c31b', 31, 4, false);
INSERT INTO public.show_seat VALUES (476085413197919022, 'infinity', '205ce5ba-7cfe-8960-9785-10df69cd536f', 0, 2, false);
INSERT INTO public.show_seat VALUES (476085413197919022, '2025-01-10 12:00:04.073+00', '53202d81-a881-8207-b66d-5d9458f0d296', 1, 1, false);
INSERT INTO public.show_seat VALUES (8869550037752319839, 'infinity', '4b18a9fb-c11e-8130-88ff-c8c94316c4f8', 0, 2, false);
INSERT INTO public.show_seat VALUES (9185319862531337876, '-infinity', 'b7490d1e-5b35-8148-9b0b-619e9b9432d4', 1, 2, false);
INSERT INTO public.show_seat VALUES (9185319862531337876, '-infinity', '460612e9-b23f-8273-8bd3-9873b897dd48', 0, 3, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:08:15.827+00', 'af32d696-e598-8418-a988-6a67defa8e0f', 16, 1, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:08:15.827+00', 'af32d696-e598-8418-a988-6a67defa8e0f', 17, 1, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', 'af32d696-e598-8418-aded-0ef1ebc8e214', 11, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '099bf014-f9d8-86f7-b14c-ce2d7370dffb', 12, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:13:15.866+00', '5dff2af9-6e65-81ca-9de0-0e23be09e14c', 18, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:30:15.87+00', '2cb26003-9cf6-8db3-bf62-926e8456bc78', 19, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:30:15.874+00', 'a2278203-9de8-84e8-9e64-c92dbf4d3cf3', 20, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:08:15.877+00', '0b0fc7b8-aa37-8549-9575-19d1947502cd', 22, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:08:15.877+00', '0b0fc7b8-aa37-8549-9575-19d1947502cd', 32, 1, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '-infinity', '0b0fc7b8-aa37-8549-9575-19d1947502cd', 21, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '2130-01-10 12:08:15.883+00', '83ee5915-67f4-8636-82cb-da5e800b840b', 34, 1, false);
INSERT INTO public.show_seat VALUES (4650501215745693206, 'infinity', 'b7490d1e-5b35-8148-9a57-f998eae96a87', 0, 3, false);
INSERT INTO public.show_seat VALUES (4650501215745693206, 'infinity', 'b7490d1e-5b35-8148-9a57-f998eae96a87', 1, 3, false);
INSERT INTO public.show_seat VALUES (4650501215745693206, '2130-01-10 12:16:15.889+00', '8b971273-0139-8d8e-9180-2d07e68d81e9', 2, 4, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, '-infinity', '71cc74c8-d340-8d65-98da-2a0da21640b0', 10, 4, false);
INSERT INTO public.show_seat VALUES (91289817783703788, 'infinity', 'ce384db4-3bd6-8945-9691-31af0d555e73', 0, 2, false);
INSERT INTO public.show_seat VALUES (8188945040374329091, 'infinity', '3614afde-dadb-88ea-a8be-2c37472ceb0a', 13, 3, false);
INSERT INTO public.theatre VALUES ('orion', '{"city": "BLR", "name": "Orion", "address": "1 Example Road", "timezone": "Asia/Kolkata"}');
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 0, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 0, '2025-01-10 12:00:01.099+00');
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 1, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 1, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 2, '205ce5ba-7cfe-8960-94d5-1dea96e9d2ef', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 3, '460612e9-b23f-8273-8622-a92a5f8735e6', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 5, 'b7490d1e-5b35-8148-8708-762e461f8725', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 6, 'b7490d1e-5b35-8148-8708-762e461f8725', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 31, '2be64d5c-8fa1-8217-a79d-9f7fb0d9c31b', 0, NULL);
INSERT INTO public.ticket_seat VALUES (476085413197919022, 0, '205ce5ba-7cfe-8960-9785-10df69cd536f', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8869550037752319839, 0, '4b18a9fb-c11e-8130-88ff-c8c94316c4f8', 0, NULL);
INSERT INTO public.ticket_seat VALUES (4650501215745693206, 0, 'b7490d1e-5b35-8148-9a57-f998eae96a87', 0, NULL);
INSERT INTO public.ticket_seat VALUES (4650501215745693206, 1, 'b7490d1e-5b35-8148-9a57-f998eae96a87', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 11, 'af32d696-e598-8418-aded-0ef1ebc8e214', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 12, '099bf014-f9d8-86f7-b14c-ce2d7370dffb', 0, NULL);
INSERT INTO public.ticket_seat VALUES (91289817783703788, 0, 'ce384db4-3bd6-8945-9691-31af0d555e73', 0, NULL);
INSERT INTO public.ticket_seat VALUES (8188945040374329091, 13, '3614afde-dadb-88ea-a8be-2c37472ceb0a', 0, NULL);
INSERT INTO public.waitlist OVERRIDING SYSTEM VALUE VALUES (2, 4650501215745693206, 'tara', 2, 'Gold', NULL, NULL, '{"name": "Tara", "email": "tara@example.com"}');
INSERT INTO public.waitlist OVERRIDING SYSTEM VALUE VALUES (1, 4650501215745693206, 'noor', 1, NULL, '8b971273-0139-8d8e-9180-2d07e68d81e9', '2130-01-10 12:15:15.889+00', NULL);
SELECT pg_catalog.setval('public.event_id_seq', 50, true);
SELECT pg_catalog.setval('public.event_position', 48, true);
SELECT pg_catalog.setval('public.layout_key_seq', 3, true);
SELECT pg_catalog.setval('public.outbox_id_seq', 9, true);
SELECT pg_catalog.setval('public.show_change_revision_seq', 8, true);
SELECT pg_catalog.setval('public.waitlist_id_seq', 2, true);
ALTER TABLE ONLY public._sqlx_migrations
    ADD CONSTRAINT _sqlx_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.block
    ADD CONSTRAINT block_pkey PRIMARY KEY (show_key, id);
ALTER TABLE ONLY public.booking
    ADD CONSTRAINT booking_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.event
    ADD CONSTRAINT event_pkey PRIMARY KEY (booking_id, id);
ALTER TABLE ONLY public.layout
    ADD CONSTRAINT layout_pkey PRIMARY KEY (key);
ALTER TABLE ONLY public.layout
    ADD CONSTRAINT layout_screen_id_version_key UNIQUE (screen_id, version);
ALTER TABLE ONLY public.movie
    ADD CONSTRAINT movie_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.outbox
    ADD CONSTRAINT outbox_queue_subject_key UNIQUE (queue, subject);
ALTER TABLE ONLY public.payment
    ADD CONSTRAINT payment_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.payment
    ADD CONSTRAINT payment_reference UNIQUE (reference, gateway);
ALTER TABLE ONLY public.payment
    ADD CONSTRAINT payment_request UNIQUE (request_key);
ALTER TABLE ONLY public.promo_code
    ADD CONSTRAINT promo_code_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.promo_use
    ADD CONSTRAINT promo_use_pkey PRIMARY KEY (booking_id);
ALTER TABLE ONLY public.refund
    ADD CONSTRAINT refund_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.room_finish
    ADD CONSTRAINT room_finish_pkey PRIMARY KEY (room_key, place);
ALTER TABLE ONLY public.room
    ADD CONSTRAINT room_key_key UNIQUE (key);
ALTER TABLE ONLY public.room
    ADD CONSTRAINT room_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.scan
    ADD CONSTRAINT scan_pkey PRIMARY KEY (booking_id, seat, issue, id);
ALTER TABLE ONLY public.screen
    ADD CONSTRAINT screen_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.show_change
    ADD CONSTRAINT show_change_pkey PRIMARY KEY (show_id);
ALTER TABLE ONLY public.show_change
    ADD CONSTRAINT show_change_revision_key UNIQUE (revision);
ALTER TABLE ONLY public.show
    ADD CONSTRAINT show_key_key UNIQUE (key);
ALTER TABLE ONLY public.show
    ADD CONSTRAINT show_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.show_seat
    ADD CONSTRAINT show_seat_pkey PRIMARY KEY (show_key, seat);
ALTER TABLE ONLY public.theatre
    ADD CONSTRAINT theatre_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.ticket_seat
    ADD CONSTRAINT ticket_seat_pkey PRIMARY KEY (show_key, seat);
ALTER TABLE ONLY public.waitlist
    ADD CONSTRAINT waitlist_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.waitlist
    ADD CONSTRAINT waitlist_show_key_user_id_key UNIQUE (show_key, user_id);
CREATE INDEX booking_by_age ON public.booking USING btree (created_at);
CREATE INDEX booking_by_show ON public.booking USING btree (show_key, created_at);
CREATE INDEX booking_due ON public.booking USING btree (expires_at) WHERE (status = 'PENDING_PAYMENT'::public.booking_status);
CREATE UNIQUE INDEX event_feed ON public.event USING btree ("position") WHERE ("position" IS NOT NULL);
CREATE INDEX event_unpublished ON public.event USING btree (id) WHERE ("position" IS NULL);
CREATE INDEX outbox_due ON public.outbox USING btree (queue, due_at);
CREATE INDEX payment_by_age ON public.payment USING brin (created_at);
CREATE INDEX payment_by_booking ON public.payment USING btree (booking_id);
CREATE INDEX payment_by_charge ON public.payment USING btree (charge) WHERE (charge <> reference);
CREATE INDEX payment_due ON public.payment USING btree (gateway, check_at) WHERE (check_at IS NOT NULL);
CREATE INDEX promo_use_by_code ON public.promo_use USING btree (code, until);
CREATE INDEX refund_by_age ON public.refund USING btree (created_at);
CREATE INDEX refund_by_payment ON public.refund USING btree (payment_id);
CREATE INDEX refund_open ON public.refund USING btree (status, created_at) WHERE (status = ANY (ARRAY['OWED'::text, 'PENDING'::text, 'FAILED'::text]));
CREATE INDEX screen_by_theatre ON public.screen USING btree (theatre_id);
CREATE INDEX show_by_layout ON public.show USING btree (layout_key);
CREATE INDEX show_by_movie ON public.show USING btree (movie_id, starts_at);
CREATE INDEX show_by_room ON public.show USING btree (room_id) WHERE (room_id IS NOT NULL);
CREATE INDEX show_by_theatre ON public.show USING btree (theatre_id, starts_at);
CREATE INDEX theatre_by_city ON public.theatre USING btree (lower((doc ->> 'city'::text)));
CREATE INDEX waitlist_contact ON public.waitlist USING btree (user_id) WHERE (contact IS NOT NULL);
CREATE INDEX waitlist_due ON public.waitlist USING btree (offer_until) WHERE (offer_until IS NOT NULL);
CREATE INDEX waitlist_waiting ON public.waitlist USING btree (show_key, id) INCLUDE (count) WHERE (offer IS NULL);
ALTER TABLE ONLY public.block
    ADD CONSTRAINT block_show_key_fkey FOREIGN KEY (show_key) REFERENCES public.show(key) ON DELETE CASCADE;
ALTER TABLE ONLY public.layout
    ADD CONSTRAINT layout_screen_id_fkey FOREIGN KEY (screen_id) REFERENCES public.screen(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.refund
    ADD CONSTRAINT refund_payment_id_fkey FOREIGN KEY (payment_id) REFERENCES public.payment(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.screen
    ADD CONSTRAINT screen_theatre FOREIGN KEY (theatre_id) REFERENCES public.theatre(id);
ALTER TABLE ONLY public.show
    ADD CONSTRAINT show_layout FOREIGN KEY (layout_key) REFERENCES public.layout(key);
ALTER TABLE ONLY public.show
    ADD CONSTRAINT show_movie FOREIGN KEY (movie_id) REFERENCES public.movie(id);
ALTER TABLE ONLY public.show
    ADD CONSTRAINT show_room FOREIGN KEY (room_id) REFERENCES public.room(id);
ALTER TABLE ONLY public.show
    ADD CONSTRAINT show_theatre FOREIGN KEY (theatre_id) REFERENCES public.theatre(id);
