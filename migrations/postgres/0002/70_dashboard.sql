-- Why a member was blocked or failed, for the timeline. Its row has only its latest note.
ALTER TABLE log ADD COLUMN note TEXT NOT NULL DEFAULT '';

CREATE FUNCTION member_noted() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    UPDATE log SET note = substr(NEW.note, 1, 300) WHERE team_id = NEW.team_id AND type = 'member.status' AND rev = (
        SELECT rev FROM log WHERE team_id = NEW.team_id AND member_id = NEW.id AND substr(type, 1, 3) = 'mem'
        ORDER BY rev DESC LIMIT 1);
    RETURN NULL;
END $$;
CREATE TRIGGER member_noted AFTER UPDATE OF status, note ON members FOR EACH ROW
WHEN (NEW.status IN ('blocked', 'failed') AND (NEW.status <> OLD.status OR NEW.note <> OLD.note))
EXECUTE FUNCTION member_noted();

-- The version that a key had until it went stale under a task: 0 if it had none, and -1 if that is not known.
ALTER TABLE inputs ADD COLUMN used_version BIGINT NOT NULL DEFAULT -1;

CREATE FUNCTION input_went_stale() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    NEW.used_version := coalesce((SELECT CASE WHEN deleted THEN version ELSE version - 1 END
        FROM entries WHERE team_id = NEW.team_id AND key = NEW.key), 0);
    RETURN NEW;
END $$;
CREATE TRIGGER input_went_stale BEFORE UPDATE OF stale ON inputs FOR EACH ROW
WHEN (NEW.stale AND NOT OLD.stale) EXECUTE FUNCTION input_went_stale();

-- When a task got the status that it has.
ALTER TABLE tasks ADD COLUMN status_at BIGINT NOT NULL DEFAULT 0;
UPDATE tasks SET status_at = updated_at;
CREATE INDEX tasks_by_status_at ON tasks (team_id, status, status_at DESC, number);

CREATE FUNCTION task_status_at() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    NEW.status_at := NEW.updated_at;
    RETURN NEW;
END $$;
CREATE TRIGGER task_status_changed BEFORE UPDATE OF status ON tasks FOR EACH ROW
WHEN (NEW.status <> OLD.status) EXECUTE FUNCTION task_status_at();

CREATE INDEX messages_of_pauses ON messages (team_id, number) WHERE message_type IN ('pause', 'resume');
