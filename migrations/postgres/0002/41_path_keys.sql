-- A reservation is found by its path without letter case. Here lower() folds only ASCII, and the server allows for that.
ALTER TABLE reservations ADD COLUMN path_key TEXT COLLATE "C" NOT NULL DEFAULT '';
UPDATE reservations SET path_key = lower(path);
CREATE INDEX reservations_by_key ON reservations (team_id, path_key);

-- An INSERT here says that some paths were freed. A change for each of ten thousand would hold up the team.
DROP TRIGGER path_freed ON reservations;
DROP FUNCTION path_freed();
CREATE VIEW paths_freed AS SELECT team_id, member_id FROM reservations WHERE FALSE;
CREATE FUNCTION paths_freed() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    PERFORM log_append(NEW.team_id, now_ms(), 'path.freed', 0, '', 0, NEW.member_id, '', 0, '');
    RETURN NEW;
END $$;
CREATE TRIGGER paths_freed INSTEAD OF INSERT ON paths_freed FOR EACH ROW EXECUTE FUNCTION paths_freed();
