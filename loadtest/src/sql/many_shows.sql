INSERT INTO show
SELECT 'idle-' || n, (random() * 9e18)::bigint, layout_key, theatre_id, movie_id, starts_at, test, doc
FROM show, generate_series(1, :count) n;

INSERT INTO show_change SELECT id FROM show ON CONFLICT DO NOTHING;
