-- A removed member is superseded once a new member has taken its name. No list shows it after that.
ALTER TABLE members ADD COLUMN superseded BOOLEAN NOT NULL DEFAULT FALSE;

-- Dropping the view drops its trigger too.
DROP VIEW roster;
CREATE VIEW roster AS
SELECT t.handle AS team, m.name AS member, m.role, m.status, m.note FROM members m JOIN teams t ON t.id = m.team_id
WHERE m.role <> 'user' AND NOT m.superseded;

CREATE TRIGGER roster_update INSTEAD OF UPDATE ON roster BEGIN
    INSERT INTO outside_write SELECT id FROM teams WHERE handle = OLD.team;
    SELECT RAISE(ABORT, 'teamboard: only status and note can be updated') WHERE NEW.team IS NOT OLD.team OR NEW.member IS NOT OLD.member OR NEW.role IS NOT OLD.role;
    SELECT RAISE(ABORT, 'teamboard: this member was removed. Add AND status <> ''removed''') WHERE OLD.status = 'removed';
    SELECT RAISE(ABORT, 'teamboard: bad status. Use idle, busy, blocked, done or failed')
    WHERE coalesce(NEW.status, '') NOT IN (OLD.status, 'idle', 'busy', 'blocked', 'done', 'failed');
    SELECT RAISE(ABORT, 'teamboard: a note is text of at most 64 KiB') WHERE length(CAST(NEW.note AS BLOB)) > 65536 OR instr(CAST(NEW.note AS BLOB), x'00');
    UPDATE members SET status = NEW.status, note = coalesce(CAST(NEW.note AS TEXT), ''), actor = 0, author = 'sql', changed_at = (SELECT now FROM clock)
    WHERE team_id = (SELECT id FROM teams WHERE handle = OLD.team) AND name = OLD.member AND NOT superseded;
END;
