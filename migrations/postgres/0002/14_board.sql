-- Finds the team that a name stands for, checks and locks it, and tells the servers at commit.
CREATE OR REPLACE FUNCTION outside_write(team TEXT) RETURNS BIGINT LANGUAGE plpgsql AS $$
DECLARE
    spaces CONSTANT TEXT = E' \t\n\r';
    tidied CONSTANT TEXT = rtrim(ltrim(team, spaces || '@＠'), spaces);
    found_id BIGINT;
    closed BIGINT;
BEGIN
    SELECT id, closed_at INTO found_id, closed FROM teams WHERE handle = team FOR NO KEY UPDATE;
    IF NOT FOUND THEN
        SELECT id, closed_at INTO found_id, closed FROM teams
        WHERE handle_key IN (
            lower(tidied),
            (SELECT replace(replace(translate(tidied, given, folded), 'ß', 'ss'), 'ẞ', 'ss') FROM letter_folds))
        LIMIT 1 FOR NO KEY UPDATE;
    END IF;
    IF found_id IS NULL THEN
        RAISE 'teamboard: unknown team. SELECT DISTINCT team FROM roster lists them';
    ELSIF closed > 0 THEN
        RAISE 'teamboard: this team is closed, so it can only be read';
    END IF;
    INSERT INTO outside VALUES (found_id, 1) ON CONFLICT DO NOTHING;
    PERFORM pg_notify('teamboard', 'outside ' || found_id);
    RETURN found_id;
END $$;

CREATE OR REPLACE VIEW board AS
SELECT t.handle AS team, e.key, e.value, e.version, e.written_by, to_timestamp(e.written_at / 1000.0) AS written_at
FROM whole_entries e JOIN teams t ON t.id = e.team_id WHERE NOT e.deleted;
