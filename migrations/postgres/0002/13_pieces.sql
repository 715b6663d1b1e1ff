-- Changing a value rewrites all of it. So once a long value is appended to, `entries` keeps only its first
-- 4,096 characters, and the rest is in pieces. Read a value or its size from whole_entries.
CREATE TABLE pieces (
    entry_id BIGINT NOT NULL,
    ends_at  BIGINT NOT NULL,  -- the value's size in bytes, up to the end of this piece
    text     TEXT NOT NULL,
    PRIMARY KEY (entry_id, ends_at)
);

CREATE VIEW whole_entries AS SELECT id, team_id, key, version, deleted, actor, written_by, written_at, preview,
    CASE WHEN size < 4096 THEN size
        ELSE coalesce((SELECT max(ends_at) FROM pieces WHERE entry_id = entries.id), size) END AS size,
    CASE WHEN size < 4096 THEN value
        ELSE value || coalesce((SELECT string_agg(text, '' ORDER BY ends_at) FROM pieces WHERE entry_id = entries.id), '')
        END AS value
FROM entries;

CREATE OR REPLACE FUNCTION key_changed() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    IF NEW.version = OLD.version AND NEW.deleted = OLD.deleted THEN
        RETURN NULL;
    END IF;
    PERFORM log_append(NEW.team_id, NEW.written_at, CASE WHEN NEW.deleted THEN 'key.deleted' ELSE 'key.written' END,
        NEW.actor, NEW.written_by, 1, 0, NEW.key, NEW.version, NEW.preview);
    IF EXISTS (SELECT FROM inputs WHERE team_id = NEW.team_id AND key = NEW.key AND NOT stale) THEN
        UPDATE inputs SET stale = TRUE, untold = TRUE WHERE team_id = NEW.team_id AND key = NEW.key AND NOT stale AND EXISTS (
            SELECT FROM tasks WHERE team_id = NEW.team_id AND number = inputs.task
                AND (status IN ('completed', 'in_review') OR status = 'in_progress' AND owner_id <> NEW.actor));
    END IF;
    RETURN NULL;
END $$;

-- A version that the next only adds to is stored as its size.
CREATE FUNCTION value_replaced() RETURNS TRIGGER LANGUAGE plpgsql AS $$
DECLARE
    whole TEXT = OLD.value;
BEGIN
    IF OLD.size >= 4096 THEN
        WITH rest AS (DELETE FROM pieces WHERE entry_id = OLD.id RETURNING ends_at, text)
        SELECT whole || coalesce(string_agg(text, '' ORDER BY ends_at), '') INTO whole FROM rest;
    END IF;
    INSERT INTO versions (entry_id, version, written_by, written_at, size, value)
    VALUES (OLD.id, OLD.version, OLD.written_by, OLD.written_at, octet_length(whole),
        CASE WHEN NEW.size > octet_length(whole) AND starts_with(NEW.value, whole) THEN NULL ELSE whole END);
    RETURN NULL;
END $$;
CREATE TRIGGER value_replaced AFTER UPDATE OF value ON entries FOR EACH ROW
WHEN (NOT OLD.deleted AND (NEW.version <> OLD.version OR NEW.deleted)) EXECUTE FUNCTION value_replaced();

-- An INSERT here appends to a value of more than 4,096 characters, as a new version.
CREATE VIEW entry_append AS SELECT id, value AS text, actor, written_by, written_at FROM entries WHERE FALSE;
CREATE FUNCTION entry_append() RETURNS TRIGGER LANGUAGE plpgsql AS $$
DECLARE
    old_size BIGINT = (SELECT max(ends_at) FROM pieces WHERE entry_id = NEW.id);
BEGIN
    -- The first append moves the rest out of the row. That is no new version.
    IF old_size IS NULL THEN
        INSERT INTO pieces SELECT id, size, substr(value, 4097) FROM entries WHERE id = NEW.id RETURNING ends_at INTO old_size;
        UPDATE entries SET value = substr(value, 1, 4096) WHERE id = NEW.id;
    END IF;

    INSERT INTO versions (entry_id, version, written_by, written_at, size)
    SELECT id, version, written_by, written_at, old_size FROM entries WHERE id = NEW.id;

    -- Short appends share a piece, so that a value never has many.
    UPDATE pieces SET text = text || NEW.text, ends_at = old_size + octet_length(NEW.text)
    WHERE entry_id = NEW.id AND ends_at = old_size AND octet_length(text) < 2048;
    IF NOT FOUND THEN
        INSERT INTO pieces VALUES (NEW.id, old_size + octet_length(NEW.text), NEW.text);
    END IF;

    UPDATE entries SET version = version + 1, actor = NEW.actor, written_by = NEW.written_by, written_at = NEW.written_at
    WHERE id = NEW.id;
    RETURN NEW;
END $$;
CREATE TRIGGER entry_append INSTEAD OF INSERT ON entry_append FOR EACH ROW EXECUTE FUNCTION entry_append();
