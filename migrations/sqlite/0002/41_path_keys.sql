-- A reservation is found by its path without letter case. Here lower() folds only ASCII, and the server allows for that.
ALTER TABLE reservations ADD COLUMN path_key TEXT NOT NULL DEFAULT '';
UPDATE reservations SET path_key = lower(path);
CREATE INDEX reservations_by_key ON reservations (team_id, path_key);

-- An INSERT here says that some paths were freed. A change for each of ten thousand would hold up the writer.
DROP TRIGGER path_freed;
CREATE VIEW paths_freed AS SELECT team_id, member_id FROM reservations WHERE FALSE;
CREATE TRIGGER paths_freed INSTEAD OF INSERT ON paths_freed BEGIN
    INSERT INTO log_append VALUES (NEW.team_id, (SELECT now FROM clock), 'path.freed', 0, '', 0, NEW.member_id, '', 0, '');
END;
