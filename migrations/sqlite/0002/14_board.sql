-- This drops the view's triggers too.
DROP VIEW board;

CREATE VIEW board AS
SELECT t.handle AS team, e.key, e.value, e.version, e.written_by,
    strftime('%Y-%m-%dT%H:%M:%fZ', e.written_at / 1000.0, 'unixepoch') AS written_at
FROM whole_entries e JOIN teams t ON t.id = e.team_id WHERE NOT e.deleted;

CREATE TRIGGER board_delete INSTEAD OF DELETE ON board BEGIN
    INSERT INTO outside_write SELECT id FROM teams WHERE handle = OLD.team;
    UPDATE entries SET value = '', deleted = TRUE, actor = 0, written_by = 'sql', written_at = (SELECT now FROM clock)
    WHERE team_id = (SELECT id FROM teams WHERE handle = OLD.team) AND key = OLD.key;
END;

-- A write to `board` passes through two views: board_put finds the team that it names, and board_move acts on it.
-- So an UPDATE compares the teams themselves, and not two spellings of one name.

-- old_team_id and old_key are NULL for an INSERT.
CREATE VIEW board_move AS
SELECT team_id, key, value, written_by, team_id AS old_team_id, key AS old_key FROM entries WHERE FALSE;
CREATE TRIGGER board_move INSTEAD OF INSERT ON board_move BEGIN
    INSERT INTO board_write VALUES (NEW.team_id, NEW.key, NEW.value, NEW.written_by);
    DELETE FROM board
    WHERE (NEW.team_id <> NEW.old_team_id OR NEW.key <> NEW.old_key)
        AND team = (SELECT handle FROM teams WHERE id = NEW.old_team_id) AND key = NEW.old_key;
END;

CREATE VIEW board_put AS SELECT '' AS team, key, value, written_by, old_team_id, old_key FROM board_move;
CREATE TRIGGER board_put INSTEAD OF INSERT ON board_put BEGIN
    INSERT INTO board_move VALUES (
        coalesce(
            (SELECT id FROM teams WHERE handle = NEW.team),
            (SELECT id FROM teams WHERE handle_key = (
                -- This folds one character at a time. Spaces and @, wide or not, are trimmed first.
                WITH RECURSIVE folding (done, rest) AS (
                    SELECT '', substr(rtrim(ltrim(NEW.team, char(32, 9, 10, 13, 64, 65312)), char(32, 9, 10, 13)), 1, 100)
                    UNION ALL
                    SELECT done || CASE instr(given, substr(rest, 1, 1))
                            WHEN 0 THEN substr(rest, 1, 1)
                            ELSE substr(folded, instr(given, substr(rest, 1, 1)), 1) END,
                        substr(rest, 2)
                    FROM folding, letter_folds WHERE rest <> '')
                SELECT replace(replace(done, 'ß', 'ss'), 'ẞ', 'ss') FROM folding WHERE rest = ''))),
        CAST(NEW.key AS TEXT), CAST(NEW.value AS TEXT), coalesce(nullif(NEW.written_by, ''), 'sql'),
        NEW.old_team_id, NEW.old_key);
END;

CREATE TRIGGER board_insert INSTEAD OF INSERT ON board BEGIN
    INSERT INTO board_put VALUES (NEW.team, NEW.key, NEW.value, NEW.written_by, NULL, NULL);
END;

CREATE TRIGGER board_update INSTEAD OF UPDATE ON board BEGIN
    -- The statement read all its rows before it wrote the first. Swapping two keys would lose one.
    SELECT RAISE(ABORT, 'teamboard: this statement has written over a key that it also updates. Rename one key at a time')
    FROM entries
    WHERE team_id = (SELECT id FROM teams WHERE handle = OLD.team) AND key = OLD.key AND version <> OLD.version;
    -- An UPDATE that leaves written_by alone must not put its words in a member's mouth.
    INSERT INTO board_put
    SELECT NEW.team, NEW.key, NEW.value,
        CASE WHEN NEW.written_by <> OLD.written_by OR e.actor = 0 THEN NEW.written_by END,
        e.team_id, e.key
    FROM entries e JOIN teams t ON t.id = e.team_id WHERE t.handle = OLD.team AND e.key = OLD.key;
END;
