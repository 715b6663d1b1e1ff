-- What waits for each member, and whether it listens. It has a table of its own for SQLite's sake.
CREATE TABLE inboxes (
    member_id          BIGINT PRIMARY KEY,
    team_id            BIGINT NOT NULL,
    unread             BIGINT NOT NULL DEFAULT 0,  -- queued followups
    queued             BIGINT NOT NULL DEFAULT 0,  -- queued messages of any mode
    queued_bytes       BIGINT NOT NULL DEFAULT 0,
    steers             BIGINT NOT NULL DEFAULT 0,  -- unconsumed
    holds              BIGINT NOT NULL DEFAULT 0,
    -- What the member's hook last said about its session in a terminal. The state is empty for a member with no hook.
    terminal_state     TEXT NOT NULL DEFAULT '',
    terminal_listening BOOLEAN NOT NULL DEFAULT FALSE,
    terminal_at        BIGINT NOT NULL DEFAULT 0,
    terminal_detail    TEXT NOT NULL DEFAULT ''
);
CREATE INDEX inboxes_by_team ON inboxes (team_id, member_id);
CREATE INDEX inboxes_at_a_prompt ON inboxes (team_id) WHERE terminal_state = 'permission';

INSERT INTO inboxes (member_id, team_id, unread, queued, queued_bytes, steers, holds)
SELECT id, team_id, unread, queued, queued_bytes, steers, holds FROM members;

ALTER TABLE members DROP COLUMN unread, DROP COLUMN queued, DROP COLUMN queued_bytes, DROP COLUMN steers, DROP COLUMN holds;

CREATE FUNCTION inbox_opened() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO inboxes (member_id, team_id) VALUES (NEW.id, NEW.team_id);
    RETURN NULL;
END $$;
CREATE TRIGGER inbox_opened AFTER INSERT ON members FOR EACH ROW EXECUTE FUNCTION inbox_opened();

CREATE OR REPLACE FUNCTION message_sent() RETURNS TRIGGER LANGUAGE plpgsql AS $$
DECLARE recipient TEXT;
BEGIN
    UPDATE inboxes SET unread = unread + (NEW.urgency = 0)::INT, queued = queued + 1, queued_bytes = queued_bytes + NEW.size,
        steers = steers + (NEW.urgency > 0)::INT, holds = holds + (NEW.urgency = 4)::INT
    WHERE member_id = NEW.member_id RETURNING (SELECT name FROM members WHERE id = NEW.member_id) INTO recipient;
    PERFORM log_append(team_id, sent_at, 'message.sent', sender_id, sender, (sender_id > 0)::INT, NEW.member_id, recipient, number, mode)
    FROM messages WHERE team_id = NEW.team_id AND number = NEW.message;
    RETURN NULL;
END $$;

CREATE OR REPLACE FUNCTION message_moved() RETURNS TRIGGER LANGUAGE plpgsql AS $$
DECLARE recipient TEXT;
BEGIN
    UPDATE inboxes SET unread = unread - (OLD.state = 'queued' AND NEW.urgency = 0)::INT,
        queued = queued - (OLD.state = 'queued')::INT,
        queued_bytes = queued_bytes - (OLD.state = 'queued')::INT * NEW.size,
        steers = steers - (NEW.state <> 'delivered' AND NEW.urgency > 0)::INT,
        holds = holds - (NEW.state <> 'delivered' AND NEW.urgency = 4)::INT
    WHERE member_id = NEW.member_id RETURNING (SELECT name FROM members WHERE id = NEW.member_id) INTO recipient;
    PERFORM log_append(NEW.team_id, now_ms(), 'message.' || NEW.state, NEW.member_id, recipient, 0, NEW.member_id, recipient, NEW.message, '');
    RETURN NULL;
END $$;
