-- A removed member is superseded once a new member has taken its name. No list shows it after that.
ALTER TABLE members ADD COLUMN superseded BOOLEAN NOT NULL DEFAULT FALSE;

CREATE OR REPLACE VIEW roster AS
SELECT t.handle AS team, m.name AS member, m.role, m.status, m.note FROM members m JOIN teams t ON t.id = m.team_id
WHERE m.role <> 'user' AND NOT m.superseded;
