-- What a notice is about, so that it can be taken back once events have overtaken it.
ALTER TABLE messages ADD COLUMN about TEXT NOT NULL DEFAULT '';
CREATE INDEX messages_about ON messages (team_id, about) WHERE about <> '';
