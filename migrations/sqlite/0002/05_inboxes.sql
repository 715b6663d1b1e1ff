-- What waits for each member, and whether it listens. A message to everyone changes this for each of them. In a member's
-- own row that would rewrite its note and its instructions too.
CREATE TABLE inboxes (
    member_id          INTEGER PRIMARY KEY,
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

DROP TRIGGER message_sent;
DROP TRIGGER message_moved;
ALTER TABLE members DROP COLUMN unread;
ALTER TABLE members DROP COLUMN queued;
ALTER TABLE members DROP COLUMN queued_bytes;
ALTER TABLE members DROP COLUMN steers;
ALTER TABLE members DROP COLUMN holds;

CREATE TRIGGER inbox_opened AFTER INSERT ON members BEGIN
    INSERT INTO inboxes (member_id, team_id) VALUES (NEW.id, NEW.team_id);
END;

CREATE TRIGGER message_sent AFTER INSERT ON receipts BEGIN
    UPDATE inboxes SET unread = unread + (NEW.urgency = 0), queued = queued + 1, queued_bytes = queued_bytes + NEW.size,
        steers = steers + (NEW.urgency > 0), holds = holds + (NEW.urgency = 4)
    WHERE member_id = NEW.member_id;
    -- An INSERT from a SELECT would build a temporary table, which a steer would wait for.
    INSERT INTO log_append VALUES (NEW.team_id,
        (SELECT sent_at FROM messages WHERE team_id = NEW.team_id AND number = NEW.message), 'message.sent',
        (SELECT sender_id FROM messages WHERE team_id = NEW.team_id AND number = NEW.message),
        (SELECT sender FROM messages WHERE team_id = NEW.team_id AND number = NEW.message),
        (SELECT sender_id > 0 FROM messages WHERE team_id = NEW.team_id AND number = NEW.message),
        NEW.member_id, (SELECT name FROM members WHERE id = NEW.member_id), NEW.message,
        (SELECT mode FROM messages WHERE team_id = NEW.team_id AND number = NEW.message));
END;

CREATE TRIGGER message_moved AFTER UPDATE OF state ON receipts WHEN NEW.state <> OLD.state BEGIN
    UPDATE inboxes SET unread = unread - (OLD.state = 'queued' AND NEW.urgency = 0), queued = queued - (OLD.state = 'queued'),
        queued_bytes = queued_bytes - (OLD.state = 'queued') * NEW.size,
        steers = steers - (NEW.state <> 'delivered' AND NEW.urgency > 0),
        holds = holds - (NEW.state <> 'delivered' AND NEW.urgency = 4)
    WHERE member_id = NEW.member_id;
    INSERT INTO log_append VALUES (NEW.team_id, (SELECT now FROM clock), 'message.' || NEW.state,
        NEW.member_id, (SELECT name FROM members WHERE id = NEW.member_id), 0,
        NEW.member_id, (SELECT name FROM members WHERE id = NEW.member_id), NEW.message, '');
END;
