-- Tickets at the door, and events on their way out.

ALTER TABLE ticket_seat ADD COLUMN issue integer NOT NULL DEFAULT 0, ADD COLUMN checked_in_at timestamptz;

-- The answer that each scan_id got, for when it is sent again.
CREATE TABLE scan (
    booking_id    uuid NOT NULL,
    seat          integer NOT NULL,
    issue         integer NOT NULL,
    id            text NOT NULL,
    was_first     boolean NOT NULL,
    checked_in_at timestamptz NOT NULL,
    PRIMARY KEY (booking_id, seat, issue, id)
);

-- Gives either a fault, or when the ticket was checked in and whether by this scan.
CREATE FUNCTION check_in(
    of_show bigint, of_seat integer, of_booking uuid, of_issue integer, scan_id text, show_is_cancelled boolean,
    OUT fault text, OUT is_first boolean, OUT used_at timestamptz
) LANGUAGE plpgsql SET enable_seqscan = off AS $$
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

-- An event gets its place in the feed after it has committed, from one worker at a time. So places become
-- visible in order, however late a transaction was.
ALTER TABLE event ADD COLUMN position bigint;
CREATE SEQUENCE event_position;
CREATE UNIQUE INDEX event_feed ON event (position) WHERE position IS NOT NULL;
CREATE INDEX event_unpublished ON event (id) WHERE position IS NULL;

-- A job that is given up on is due at infinity.
ALTER TABLE outbox ADD COLUMN failure text;

ALTER TABLE waitlist ADD COLUMN contact jsonb;
CREATE INDEX waitlist_contact ON waitlist (user_id) WHERE contact IS NOT NULL;
