-- Why a member was blocked or failed, for the timeline. Its row has only its latest note.
ALTER TABLE log ADD COLUMN note TEXT NOT NULL DEFAULT '';

DROP TRIGGER log_append;
CREATE TRIGGER log_append INSTEAD OF INSERT ON log_append BEGIN
    INSERT INTO log VALUES (
        NEW.team_id, coalesce((SELECT max(rev) FROM log WHERE team_id = NEW.team_id), 0) + 1, random() & 1073741823,
        NEW.at, NEW.type, NEW.actor, NEW.author, NEW.weight, NEW.member_id, NEW.name, NEW.number, NEW.detail,
        CASE WHEN NEW.type = 'member.status' AND NEW.detail IN ('blocked', 'failed')
            THEN (SELECT substr(note, 1, 300) FROM members WHERE id = NEW.member_id) ELSE '' END);
END;

-- The version that a key had until it went stale under a task: 0 if it had none, and -1 if that is not known.
ALTER TABLE inputs ADD COLUMN used_version BIGINT NOT NULL DEFAULT -1;

-- An input also goes stale while its task is in review.
DROP TRIGGER input_changed;
CREATE TRIGGER input_changed AFTER INSERT ON log
WHEN NEW.type IN ('key.written', 'key.deleted')
    AND EXISTS (SELECT 1 FROM inputs WHERE team_id = NEW.team_id AND key = NEW.name AND stale = FALSE) BEGIN
    UPDATE inputs SET stale = TRUE, untold = TRUE, used_version = NEW.number - (NEW.type = 'key.written')
    WHERE team_id = NEW.team_id AND key = NEW.name AND stale = FALSE AND EXISTS (
        SELECT 1 FROM tasks WHERE team_id = NEW.team_id AND number = inputs.task
            AND (status IN ('completed', 'in_review') OR status = 'in_progress' AND owner_id <> NEW.actor));
END;

-- When a task got the status that it has.
ALTER TABLE tasks ADD COLUMN status_at BIGINT NOT NULL DEFAULT 0;
UPDATE tasks SET status_at = updated_at;
CREATE INDEX tasks_by_status_at ON tasks (team_id, status, status_at DESC, number);

CREATE TRIGGER task_status_changed AFTER UPDATE OF status ON tasks WHEN NEW.status <> OLD.status BEGIN
    UPDATE tasks SET status_at = NEW.updated_at WHERE team_id = NEW.team_id AND number = NEW.number;
END;

CREATE INDEX messages_of_pauses ON messages (team_id, number) WHERE message_type IN ('pause', 'resume');
