-- Changing a row rewrites all of it. So once a long value is appended to, `entries` keeps only its first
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
    CAST(CASE WHEN size < 4096 THEN value
        ELSE value || coalesce((SELECT group_concat(text, '')
            FROM (SELECT text FROM pieces WHERE entry_id = entries.id ORDER BY ends_at)), '') END AS TEXT) AS value
FROM entries;

DROP TRIGGER key_changed;

CREATE TRIGGER key_changed AFTER UPDATE ON entries WHEN NEW.version <> OLD.version OR NEW.deleted <> OLD.deleted BEGIN
    INSERT INTO log_append (team_id, at, type, actor, author, weight, member_id, name, number, detail)
    VALUES (NEW.team_id, NEW.written_at, CASE WHEN NEW.deleted THEN 'key.deleted' ELSE 'key.written' END,
        NEW.actor, NEW.written_by, 1, 0, NEW.key, NEW.version, NEW.preview);
END;

-- A version that the next only adds to is stored as its size.
CREATE TRIGGER value_replaced BEFORE UPDATE OF value ON entries
WHEN NOT OLD.deleted AND (NEW.version <> OLD.version OR NEW.deleted) BEGIN
    INSERT INTO versions (entry_id, version, written_by, written_at, size, value)
    SELECT id, version, written_by, written_at, size,
        CASE WHEN length(CAST(NEW.value AS BLOB)) > size AND substr(CAST(NEW.value AS BLOB), 1, size) = CAST(value AS BLOB)
            THEN NULL ELSE value END
    FROM whole_entries WHERE id = OLD.id;
    DELETE FROM pieces WHERE OLD.size >= 4096 AND entry_id = OLD.id;
END;

-- An INSERT here appends to a value of more than 4,096 characters, as a new version.
CREATE VIEW entry_append AS SELECT id, value AS text, actor, written_by, written_at FROM entries WHERE FALSE;
CREATE TRIGGER entry_append INSTEAD OF INSERT ON entry_append BEGIN
    -- The first append moves the rest out of the row. That is no new version.
    INSERT INTO pieces SELECT id, size, substr(value, 4097) FROM entries
    WHERE id = NEW.id AND NOT EXISTS (SELECT 1 FROM pieces WHERE entry_id = NEW.id);
    UPDATE entries SET value = substr(value, 1, 4096) WHERE id = NEW.id AND changes() > 0;

    INSERT INTO versions (entry_id, version, written_by, written_at, size)
    SELECT id, version, written_by, written_at, size FROM whole_entries WHERE id = NEW.id;

    -- Short appends share a piece, so that a value never has many.
    UPDATE pieces SET text = text || NEW.text, ends_at = ends_at + length(CAST(NEW.text AS BLOB))
    WHERE entry_id = NEW.id AND ends_at = (SELECT max(ends_at) FROM pieces WHERE entry_id = NEW.id)
        AND length(CAST(text AS BLOB)) < 2048;
    INSERT INTO pieces SELECT id, size + length(CAST(NEW.text AS BLOB)), NEW.text FROM whole_entries
    WHERE id = NEW.id AND changes() = 0;

    UPDATE entries SET version = version + 1, actor = NEW.actor, written_by = NEW.written_by, written_at = NEW.written_at
    WHERE id = NEW.id;
END;
