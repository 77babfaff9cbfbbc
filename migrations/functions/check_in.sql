-- Gives either a fault, or when the ticket was checked in and whether by this scan.
CREATE OR REPLACE FUNCTION check_in(
    of_show bigint, of_seat integer, of_booking uuid, of_issue integer, scan_id text, show_is_cancelled boolean,
    OUT fault text, OUT is_first boolean, OUT used_at timestamptz
) LANGUAGE plpgsql SET enable_seqscan = off AS $$
DECLARE
    ticket record;
BEGIN
    SELECT issue, checked_in_at INTO ticket FROM ticket_seat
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
        INSERT INTO scan (booking_id, show_key, seat, issue, id, was_first, checked_in_at)
        VALUES (of_booking, of_show, of_seat, of_issue, scan_id, is_first, used_at);
    END IF;
END
$$;
