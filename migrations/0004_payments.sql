-- Money, and the work that is owed for it.

CREATE TABLE payment (
    id           uuid PRIMARY KEY,
    booking_id   uuid NOT NULL,
    gateway      text NOT NULL,
    reference    text,
    amount       bigint NOT NULL,
    currency     text NOT NULL,
    status       text NOT NULL,
    outcome      text,
    created_at   timestamptz NOT NULL,
    settled_at   timestamptz,
    owed         bigint NOT NULL CHECK (owed BETWEEN 0 AND amount),
    charge       text,
    checkout     jsonb NOT NULL,
    request_key  uuid CONSTRAINT payment_request UNIQUE,
    request      text,
    check_at     timestamptz,
    CONSTRAINT payment_reference UNIQUE (reference, gateway)
);
CREATE INDEX payment_by_booking ON payment (booking_id);
CREATE INDEX payment_by_charge ON payment (charge) WHERE charge <> reference;
CREATE INDEX payment_by_age ON payment USING brin (created_at);
CREATE INDEX payment_due ON payment (gateway, check_at) WHERE check_at IS NOT NULL;

CREATE TABLE refund (
    id             uuid PRIMARY KEY,
    payment_id     uuid NOT NULL REFERENCES payment ON DELETE CASCADE,
    amount         bigint NOT NULL CHECK (amount > 0),
    status         text NOT NULL,
    made_elsewhere boolean NOT NULL,
    reference      text,
    failure        text,
    created_at     timestamptz NOT NULL,
    attempt        integer NOT NULL
);
CREATE INDEX refund_by_payment ON refund (payment_id);
CREATE INDEX refund_by_age ON refund (created_at);
CREATE INDEX refund_open ON refund (status, created_at) WHERE status IN ('OWED', 'PENDING', 'FAILED');

-- Written in the transaction that makes the work necessary, and deleted when it is done. Each queue has
-- its own worker, so a dead gateway delays no other.
CREATE TABLE outbox (
    id         bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    queue      text NOT NULL,
    subject    text NOT NULL,
    attempts   integer NOT NULL DEFAULT 0,
    created_at timestamptz NOT NULL DEFAULT now(),
    due_at     timestamptz NOT NULL DEFAULT now(),
    UNIQUE (queue, subject)
);
CREATE INDEX outbox_due ON outbox (queue, due_at);

CREATE TABLE promo_code (
    id  text COLLATE "C" PRIMARY KEY,
    doc jsonb NOT NULL
);

-- A use counts until `until`, which follows its booking: a deadline, infinity once sold, -infinity once released.
CREATE TABLE promo_use (
    booking_id uuid PRIMARY KEY,
    code       text COLLATE "C" NOT NULL,
    until      timestamptz NOT NULL
);
CREATE INDEX promo_use_by_code ON promo_use (code, until);
