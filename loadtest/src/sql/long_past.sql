-- Two-seat bookings, a hundred to a show, one every three seconds up to yesterday.
-- The shows themselves are left out: no hold reads them.
SET LOCAL maintenance_work_mem = '1GB';
ALTER TABLE booking DROP CONSTRAINT booking_pkey;

INSERT INTO booking (id, show_key, amount, fingerprint, created_at, expires_at, status, user_cap, user_id, seats, prices)
SELECT md5(n::text)::uuid, n / 100, 130000, n, made, made + interval '8 minutes',
       CASE WHEN n % 3 = 0 THEN 'EXPIRED' ELSE 'CONFIRMED' END::booking_status, 10, 'old-' || n,
       ARRAY[n % 100 * 2, n % 100 * 2 + 1], '{65000,65000}'
FROM (SELECT n, now() - interval '1 day' - (:count - n) * interval '3 seconds' AS made
      FROM (SELECT generate_series(1, :count) AS n) numbers) past;

ALTER TABLE booking ADD PRIMARY KEY (id);

INSERT INTO show_seat (show_key, seat, owner, taken_until)
SELECT show_key, unnest(seats), id, CASE WHEN status = 'CONFIRMED' THEN 'infinity' ELSE expires_at END FROM booking;
