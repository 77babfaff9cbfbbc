-- Makes each booking take Postgres half a millisecond more, so that a small machine can overload it.
CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_sleep(count(*) * 0.0005) FROM inserted;
    RETURN NULL;
END $$;

CREATE TRIGGER dawdle AFTER INSERT ON booking REFERENCING NEW TABLE AS inserted
    FOR EACH STATEMENT EXECUTE FUNCTION dawdle();
