-- Times are Unix milliseconds, and 0 is never or none. Everything here must run in a stock sqlite3 3.40 shell.
-- +goose Up
-- +goose StatementBegin
CREATE TABLE teams (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    uid           TEXT NOT NULL,            -- random; tells this team's cursors from any other's
    name          TEXT NOT NULL,
    handle        TEXT NOT NULL UNIQUE,     -- the name, or name~id once a new team has taken it
    handle_key    TEXT NOT NULL UNIQUE,     -- the handle, folded for matching
    creator       BIGINT NOT NULL,          -- a harness token, or 0
    created_at    BIGINT NOT NULL,
    closed_at     BIGINT NOT NULL DEFAULT 0,
    closed_by     TEXT NOT NULL DEFAULT '',
    paused_at     BIGINT NOT NULL DEFAULT 0,
    resumed_at    BIGINT NOT NULL DEFAULT 0,
    write_policy  TEXT NOT NULL,
    max_members   BIGINT NOT NULL,
    offline_after BIGINT NOT NULL,
    stall_after   BIGINT NOT NULL,
    steer_sources TEXT NOT NULL,            -- joined by commas
    last_message  BIGINT NOT NULL DEFAULT 0,
    stall_rev     BIGINT NOT NULL DEFAULT 0, -- the stall stands until there is activity after this
    stall_why     TEXT NOT NULL DEFAULT '',
    prompt        TEXT NOT NULL
);
CREATE INDEX teams_by_creator ON teams (creator, closed_at);

-- Every change, in commit order. Pruning keeps at least a team's last row, which numbers the next.
CREATE TABLE log (
    team_id   BIGINT NOT NULL,
    rev       BIGINT NOT NULL,
    tag       BIGINT NOT NULL,  -- random, so that a restored database refuses cursors from the lost future
    at        BIGINT NOT NULL,
    type      TEXT NOT NULL,
    actor     BIGINT NOT NULL,  -- the member whose own change it is, or 0
    author    TEXT NOT NULL,
    weight    BIGINT NOT NULL,  -- 0: does not end a stall; 1: does; 2: team_status fires on it too
    member_id BIGINT NOT NULL,
    name      TEXT NOT NULL,   -- a key, or that member's name
    number    BIGINT NOT NULL,  -- a version, task or message
    detail    TEXT NOT NULL,    -- a preview or a status
    PRIMARY KEY (team_id, rev)
) WITHOUT ROWID;
CREATE INDEX log_of_keys ON log (team_id, rev) WHERE type IN ('key.written', 'key.deleted');
CREATE INDEX log_of_members ON log (team_id, member_id, rev) WHERE substr(type, 1, 3) = 'mem';

-- The teams that another program has written to. Position orders them where writers take turns.
CREATE TABLE outside (
    team_id  INTEGER PRIMARY KEY,
    position BIGINT NOT NULL
);
CREATE INDEX outside_by_position ON outside (position);

-- Each team also has a row with the role 'user', so that the human can have an inbox.
CREATE TABLE members (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    team_id      BIGINT NOT NULL,
    name         TEXT NOT NULL,
    name_key     TEXT NOT NULL,
    role         TEXT NOT NULL,
    status       TEXT NOT NULL,
    offline      BOOLEAN NOT NULL DEFAULT FALSE,
    unread       BIGINT NOT NULL DEFAULT 0,  -- queued followups
    queued       BIGINT NOT NULL DEFAULT 0,  -- queued messages of any mode
    queued_bytes BIGINT NOT NULL DEFAULT 0,
    steers       BIGINT NOT NULL DEFAULT 0,  -- unconsumed
    holds        BIGINT NOT NULL DEFAULT 0,
    joined_rev   BIGINT NOT NULL,
    expected_at  BIGINT NOT NULL,            -- silence before this is not held against it
    settled_as   TEXT NOT NULL DEFAULT '',   -- what the team was last told
    unhandled    BOOLEAN NOT NULL DEFAULT FALSE, -- status or offline has changed since
    actor        BIGINT NOT NULL,
    author       TEXT NOT NULL,
    changed_at   BIGINT NOT NULL,
    lifecycle    TEXT NOT NULL,
    agent        TEXT NOT NULL,
    note         TEXT NOT NULL DEFAULT '',
    skills       TEXT NOT NULL,              -- one to a line
    instructions TEXT NOT NULL,
    UNIQUE (team_id, name_key)
);
CREATE INDEX members_in_order ON members (team_id, id);
CREATE INDEX members_by_role ON members (team_id, role);
CREATE INDEX members_unhandled ON members (team_id) WHERE unhandled;

CREATE TABLE tokens (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    kind       TEXT NOT NULL,
    team_id    BIGINT NOT NULL,  -- 0: not bound to one
    member_id  BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked    BOOLEAN NOT NULL DEFAULT FALSE,
    label      TEXT NOT NULL
);
CREATE INDEX tokens_by_team ON tokens (team_id, member_id);

-- A token has several secrets if the call that made it was repeated.
CREATE TABLE secrets (
    hash     TEXT NOT NULL PRIMARY KEY,
    token_id BIGINT NOT NULL
) WITHOUT ROWID;
CREATE INDEX secrets_by_token ON secrets (token_id);

-- The dashboard's sessions, and the one-time links that start them.
CREATE TABLE sessions (
    hash       TEXT NOT NULL PRIMARY KEY,
    kind       TEXT NOT NULL,
    token_id   BIGINT NOT NULL,  -- 0: the operator's
    expires_at BIGINT NOT NULL
) WITHOUT ROWID;

-- The next three tables are written without the team's lock, and a moment late.
CREATE TABLE sightings (
    member_id INTEGER PRIMARY KEY,
    team_id   BIGINT NOT NULL,
    last_seen BIGINT NOT NULL
);
CREATE INDEX sightings_by_team ON sightings (team_id);

-- Waits that are parked, and for the timeline those that were for a second or more.
CREATE TABLE waits (
    node       BIGINT NOT NULL,
    number     BIGINT NOT NULL,
    team_id    BIGINT NOT NULL,
    member_id  BIGINT NOT NULL,
    kind       TEXT NOT NULL,
    began_at   BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    ended_at   BIGINT NOT NULL,
    awaited    TEXT NOT NULL,
    PRIMARY KEY (node, number)
);
CREATE INDEX waits_by_team ON waits (team_id, ended_at, member_id);
CREATE INDEX waits_parked ON waits (node) WHERE ended_at = 0;

-- How far a tool, with one filter, has shown a member the log.
CREATE TABLE marks (
    member_id BIGINT NOT NULL,
    filter    TEXT NOT NULL,
    team_id   BIGINT NOT NULL,
    rev       BIGINT NOT NULL,
    PRIMARY KEY (member_id, filter)
) WITHOUT ROWID;
CREATE INDEX marks_by_team ON marks (team_id, member_id);

-- Which runner may start a member.
CREATE TABLE leases (
    member_id  INTEGER PRIMARY KEY,
    team_id    BIGINT NOT NULL,
    holder     TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX leases_by_team ON leases (team_id);

CREATE TABLE messages (
    team_id      BIGINT NOT NULL,
    number       BIGINT NOT NULL,
    sender_id    BIGINT NOT NULL,  -- 0: the server
    sender       TEXT NOT NULL,
    addressee    TEXT NOT NULL,
    source       TEXT NOT NULL,
    mode         TEXT NOT NULL,
    hold         BOOLEAN NOT NULL,
    reply_to     BIGINT NOT NULL,
    replaces     BIGINT NOT NULL,
    sent_at      BIGINT NOT NULL,
    message_type TEXT NOT NULL,
    body         TEXT NOT NULL,
    PRIMARY KEY (team_id, number)
);
CREATE INDEX messages_by_sender ON messages (sender_id, number);
CREATE INDEX messages_replying ON messages (team_id, reply_to, number) WHERE reply_to > 0;

-- A message as one recipient has it.
CREATE TABLE receipts (
    member_id    BIGINT NOT NULL,
    message      BIGINT NOT NULL,
    team_id      BIGINT NOT NULL,
    state        TEXT NOT NULL,
    urgency      BIGINT NOT NULL,  -- 0: a followup; else a steer: 1 another's, 2 the lead's, 3 the user's, 4 a hold
    size         BIGINT NOT NULL,
    rounds       BIGINT NOT NULL DEFAULT 0,  -- how often it has ended a wait
    due_at       BIGINT NOT NULL DEFAULT 0,
    delivered_at BIGINT NOT NULL DEFAULT 0,
    consumed_at  BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (member_id, message)
) WITHOUT ROWID;
CREATE INDEX receipts_by_message ON receipts (team_id, message);
CREATE INDEX receipts_queued ON receipts (member_id, message) WHERE state = 'queued';
CREATE INDEX receipts_of_steers ON receipts (member_id, state, urgency DESC, message) WHERE urgency > 0;

-- A deleted key keeps its row, so that its versions never repeat. The value comes last, so that a listing need not read it.
CREATE TABLE entries (
    id         INTEGER PRIMARY KEY,
    team_id    BIGINT NOT NULL,
    key        TEXT NOT NULL,
    version    BIGINT NOT NULL,
    deleted    BOOLEAN NOT NULL DEFAULT FALSE,
    actor      BIGINT NOT NULL,
    written_by TEXT NOT NULL,
    written_at BIGINT NOT NULL,
    size       BIGINT GENERATED ALWAYS AS (length(CAST(value AS BLOB))) STORED,
    preview    TEXT GENERATED ALWAYS AS (substr(value, 1, 200)) STORED,
    value      TEXT NOT NULL,
    UNIQUE (team_id, key)
);

-- Earlier values. One that the next version only adds to is stored as its size, or appends would take quadratic space.
CREATE TABLE versions (
    entry_id   BIGINT NOT NULL,
    version    BIGINT NOT NULL,
    written_by TEXT NOT NULL,
    written_at BIGINT NOT NULL,
    size       BIGINT NOT NULL,
    value      TEXT,
    PRIMARY KEY (entry_id, version)
);

-- The search index, which a search brings up to date first. Emptied, these three tables fill again.
CREATE TABLE search_positions (
    team_id  INTEGER PRIMARY KEY,
    rev      BIGINT NOT NULL,   -- the index has the changes up to this one,
    walking  BOOLEAN NOT NULL,  -- or will have once the keys after last_key have been walked through
    last_key TEXT NOT NULL
);

CREATE TABLE search_docs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    team_id  BIGINT NOT NULL,
    entry_id BIGINT NOT NULL UNIQUE,
    stamp    BIGINT NOT NULL  -- twice the version, and one more once it is deleted
);
CREATE INDEX search_docs_by_team ON search_docs (team_id, id);

CREATE VIRTUAL TABLE search_terms USING fts4 (terms, order=DESC, matchinfo=fts3);
-- A search reads every segment, so keep them few.
INSERT INTO search_terms (search_terms) VALUES ('automerge=2');

-- The files of the drop folders, as they were when last taken or refused.
CREATE TABLE dropped_files (
    path     TEXT NOT NULL,  -- a hash, as are folder and content
    folder   TEXT NOT NULL,
    content  TEXT NOT NULL,
    saved_at BIGINT NOT NULL,  -- in nanoseconds
    PRIMARY KEY (path, folder)
);

CREATE TABLE tasks (
    team_id          BIGINT NOT NULL,
    number           BIGINT NOT NULL,
    status           TEXT NOT NULL,
    owner_id         BIGINT NOT NULL,
    parent           BIGINT NOT NULL,
    open_blockers    BIGINT NOT NULL,
    progress_current BIGINT NOT NULL,
    progress_total   BIGINT NOT NULL,
    edits            BIGINT NOT NULL DEFAULT 0,  -- an update that raises this is a change
    actor            BIGINT NOT NULL,
    author           TEXT NOT NULL,
    created_at       BIGINT NOT NULL,
    updated_at       BIGINT NOT NULL,
    subject          TEXT NOT NULL,
    context_keys     TEXT NOT NULL DEFAULT '',   -- one to a line
    technical_note   TEXT NOT NULL DEFAULT '',
    description      TEXT NOT NULL,
    PRIMARY KEY (team_id, number)
);
CREATE INDEX tasks_by_status ON tasks (team_id, status, number);
CREATE INDEX tasks_by_owner ON tasks (team_id, owner_id, number);
CREATE INDEX tasks_by_parent ON tasks (team_id, parent, number);
CREATE INDEX tasks_open ON tasks (team_id, owner_id, status, open_blockers, number) WHERE status IN ('pending', 'in_progress');

CREATE TABLE task_counts (
    team_id BIGINT NOT NULL,
    status  TEXT NOT NULL,
    tasks   BIGINT NOT NULL,
    PRIMARY KEY (team_id, status)
) WITHOUT ROWID;

CREATE TABLE blockers (
    team_id BIGINT NOT NULL,
    task    BIGINT NOT NULL,
    blocker BIGINT NOT NULL,
    PRIMARY KEY (team_id, task, blocker)
) WITHOUT ROWID;
CREATE INDEX blockers_by_blocker ON blockers (team_id, blocker, task);

CREATE TABLE inputs (
    team_id BIGINT NOT NULL,
    task    BIGINT NOT NULL,
    key     TEXT NOT NULL,
    stale   BOOLEAN NOT NULL DEFAULT FALSE,
    untold  BOOLEAN NOT NULL DEFAULT FALSE,  -- stale, and the owner has yet to hear
    PRIMARY KEY (team_id, task, key)
) WITHOUT ROWID;
CREATE INDEX inputs_by_key ON inputs (team_id, key, stale);
CREATE INDEX inputs_untold ON inputs (team_id) WHERE untold;

CREATE TABLE reservations (
    team_id    BIGINT NOT NULL,
    path       TEXT NOT NULL,
    member_id  BIGINT NOT NULL,
    expires_at BIGINT NOT NULL,
    note       TEXT NOT NULL,
    PRIMARY KEY (team_id, path)
);
CREATE INDEX reservations_by_member ON reservations (member_id);

-- The first result of each write that had an idempotency key.
CREATE TABLE replays (
    caller    TEXT NOT NULL,
    key       TEXT NOT NULL,
    team_id   BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    arguments TEXT NOT NULL,  -- a hash
    result    TEXT NOT NULL,  -- JSON, without tokens
    PRIMARY KEY (caller, key)
);
CREATE INDEX replays_by_age ON replays (team_id, at);

-- The purged teams whose rows may not all be erased yet.
CREATE TABLE purges (
    team INTEGER PRIMARY KEY,
    at   BIGINT NOT NULL
);

-- The log's triggers.

CREATE VIEW log_append AS SELECT team_id, at, type, actor, author, weight, member_id, name, number, detail FROM log WHERE FALSE;
CREATE TRIGGER log_append INSTEAD OF INSERT ON log_append BEGIN
    INSERT INTO log VALUES (NEW.team_id, coalesce((SELECT max(rev) FROM log WHERE team_id = NEW.team_id), 0) + 1, random() & 1073741823,
        NEW.at, NEW.type, NEW.actor, NEW.author, NEW.weight, NEW.member_id, NEW.name, NEW.number, NEW.detail);
END;

CREATE TRIGGER team_created AFTER INSERT ON teams BEGIN
    INSERT INTO log_append VALUES (NEW.id, NEW.created_at, 'team.updated', 0, '', 1, 0, '', 0, '');
END;

CREATE TRIGGER team_updated AFTER UPDATE OF paused_at, prompt, stall_rev ON teams BEGIN
    INSERT INTO log_append SELECT NEW.id, now, 'team.updated', 0, '', 0, 0, '', 0, '' FROM clock;
END;

CREATE TRIGGER team_closed AFTER UPDATE OF closed_at ON teams BEGIN
    INSERT INTO log_append SELECT NEW.id, NEW.closed_at, 'team.closed', 0, NEW.closed_by, 1, 0, '', 0, '';
END;

CREATE TRIGGER token_revoked AFTER UPDATE OF revoked ON tokens WHEN NEW.team_id > 0 BEGIN
    INSERT INTO log_append SELECT NEW.team_id, now, 'token.revoked', 0, '', 0, NEW.member_id, '', NEW.id, '' FROM clock;
END;

CREATE TRIGGER secrets_revoked AFTER UPDATE OF revoked ON tokens BEGIN
    DELETE FROM secrets WHERE token_id = NEW.id;
END;

CREATE TRIGGER member_added AFTER INSERT ON members WHEN NEW.role <> 'user' BEGIN
    INSERT INTO log_append VALUES (NEW.team_id, NEW.changed_at, 'member.added', NEW.actor, NEW.author, 2, NEW.id, NEW.name, 0, NEW.status);
END;

CREATE TRIGGER member_changed AFTER UPDATE OF status, note, offline ON members
WHEN NEW.status <> OLD.status OR NEW.note <> OLD.note OR NEW.offline <> OLD.offline BEGIN
    INSERT INTO log_append VALUES (NEW.team_id, NEW.changed_at,
        CASE WHEN OLD.status = 'removed' THEN 'member.added' WHEN NEW.status = 'removed' THEN 'member.removed'
            WHEN NEW.offline <> OLD.offline THEN 'member.presence' ELSE 'member.status' END,
        NEW.actor, NEW.author, CASE WHEN NEW.role = 'lead' AND NEW.offline <> OLD.offline THEN 0 ELSE 2 END,
        NEW.id, NEW.name, NEW.offline, NEW.status);
    UPDATE members SET unhandled = TRUE WHERE id = NEW.id;
END;

CREATE TRIGGER message_sent AFTER INSERT ON receipts BEGIN
    UPDATE members SET unread = unread + (NEW.urgency = 0), queued = queued + 1, queued_bytes = queued_bytes + NEW.size,
        steers = steers + (NEW.urgency > 0), holds = holds + (NEW.urgency = 4) WHERE id = NEW.member_id;
    -- An INSERT from a SELECT would build a temporary table, which a steer would wait for.
    INSERT INTO log_append VALUES (NEW.team_id, (SELECT sent_at FROM messages WHERE team_id = NEW.team_id AND number = NEW.message), 'message.sent',
        (SELECT sender_id FROM messages WHERE team_id = NEW.team_id AND number = NEW.message),
        (SELECT sender FROM messages WHERE team_id = NEW.team_id AND number = NEW.message),
        (SELECT sender_id > 0 FROM messages WHERE team_id = NEW.team_id AND number = NEW.message),
        NEW.member_id, (SELECT name FROM members WHERE id = NEW.member_id), NEW.message,
        (SELECT mode FROM messages WHERE team_id = NEW.team_id AND number = NEW.message));
END;

CREATE TRIGGER message_moved AFTER UPDATE OF state ON receipts WHEN NEW.state <> OLD.state BEGIN
    UPDATE members SET unread = unread - (OLD.state = 'queued' AND NEW.urgency = 0), queued = queued - (OLD.state = 'queued'),
        queued_bytes = queued_bytes - (OLD.state = 'queued') * NEW.size,
        steers = steers - (NEW.state <> 'delivered' AND NEW.urgency > 0), holds = holds - (NEW.state <> 'delivered' AND NEW.urgency = 4)
    WHERE id = NEW.member_id;
    INSERT INTO log_append VALUES (NEW.team_id, (SELECT now FROM clock), 'message.' || NEW.state, NEW.member_id,
        (SELECT name FROM members WHERE id = NEW.member_id), 0, NEW.member_id, (SELECT name FROM members WHERE id = NEW.member_id), NEW.message, '');
END;

CREATE TRIGGER key_created AFTER INSERT ON entries BEGIN
    INSERT INTO log_append VALUES (NEW.team_id, NEW.written_at, 'key.written', NEW.actor, NEW.written_by, 1, 0, NEW.key, NEW.version, NEW.preview);
END;

CREATE TRIGGER key_changed AFTER UPDATE ON entries BEGIN
    INSERT INTO versions SELECT OLD.id, OLD.version, OLD.written_by, OLD.written_at, OLD.size,
        CASE WHEN NEW.size > OLD.size AND substr(CAST(NEW.value AS BLOB), 1, OLD.size) = CAST(OLD.value AS BLOB) THEN NULL ELSE OLD.value END
    WHERE NOT OLD.deleted;
    INSERT INTO log_append VALUES (NEW.team_id, NEW.written_at, CASE WHEN NEW.deleted THEN 'key.deleted' ELSE 'key.written' END,
        NEW.actor, NEW.written_by, 1, 0, NEW.key, NEW.version, NEW.preview);
END;

CREATE TRIGGER input_changed AFTER INSERT ON log
WHEN NEW.type IN ('key.written', 'key.deleted') AND EXISTS (SELECT 1 FROM inputs WHERE team_id = NEW.team_id AND key = NEW.name AND stale = FALSE) BEGIN
    UPDATE inputs SET stale = TRUE, untold = TRUE WHERE team_id = NEW.team_id AND key = NEW.name AND stale = FALSE AND EXISTS (
        SELECT 1 FROM tasks WHERE team_id = NEW.team_id AND number = inputs.task
            AND (status = 'completed' OR status = 'in_progress' AND owner_id <> NEW.actor));
END;

CREATE TRIGGER task_created AFTER INSERT ON tasks BEGIN
    INSERT INTO task_counts VALUES (NEW.team_id, NEW.status, 1) ON CONFLICT (team_id, status) DO UPDATE SET tasks = tasks + 1;
    INSERT INTO log_append VALUES (NEW.team_id, NEW.updated_at, 'task.created', NEW.actor, NEW.author, 2, NEW.owner_id, '', NEW.number, NEW.status);
END;

CREATE TRIGGER task_updated AFTER UPDATE OF edits ON tasks BEGIN
    UPDATE task_counts SET tasks = tasks - 1 WHERE team_id = OLD.team_id AND status = OLD.status;
    INSERT INTO task_counts VALUES (NEW.team_id, NEW.status, 1) ON CONFLICT (team_id, status) DO UPDATE SET tasks = tasks + 1;
    INSERT INTO log_append VALUES (NEW.team_id, NEW.updated_at, 'task.updated', NEW.actor, NEW.author,
        1 + (NEW.status <> OLD.status OR NEW.owner_id <> OLD.owner_id), NEW.owner_id, '', NEW.number, NEW.status);
END;

CREATE TRIGGER path_freed AFTER DELETE ON reservations BEGIN
    INSERT INTO log_append SELECT OLD.team_id, now, 'path.freed', 0, '', 0, OLD.member_id, '', 0, '' FROM clock;
END;

-- The views for other programs.

CREATE VIEW clock AS SELECT CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER) AS now;

CREATE VIEW board AS
SELECT t.handle AS team, e.key, e.value, e.version, e.written_by, strftime('%Y-%m-%dT%H:%M:%fZ', e.written_at / 1000.0, 'unixepoch') AS written_at
FROM entries e JOIN teams t ON t.id = e.team_id WHERE NOT e.deleted;

CREATE VIEW roster AS
SELECT t.handle AS team, m.name AS member, m.role, m.status, m.note FROM members m JOIN teams t ON t.id = m.team_id WHERE m.role <> 'user';

-- An INSERT here checks a team and notes that it was written to. No statement
-- below can meet a conflict, since a caller's OR REPLACE or OR IGNORE would decide it.
CREATE VIEW outside_write AS SELECT team_id FROM outside WHERE FALSE;
CREATE TRIGGER outside_write INSTEAD OF INSERT ON outside_write BEGIN
    SELECT RAISE(ABORT, 'teamboard: unknown team. SELECT DISTINCT team FROM roster lists them') WHERE NEW.team_id IS NULL;
    SELECT RAISE(ABORT, 'teamboard: this team is closed, so it can only be read') FROM teams WHERE id = NEW.team_id AND closed_at > 0;
    INSERT INTO outside SELECT NEW.team_id, 0 WHERE NOT EXISTS (SELECT 1 FROM outside WHERE team_id = NEW.team_id);
    UPDATE outside SET position = (SELECT max(position) + 1 FROM outside) WHERE team_id = NEW.team_id;
END;

CREATE VIEW board_write AS SELECT team_id, key, value, written_by FROM entries WHERE FALSE;
CREATE TRIGGER board_write INSTEAD OF INSERT ON board_write BEGIN
    INSERT INTO outside_write VALUES (NEW.team_id);
    SELECT RAISE(ABORT, 'teamboard: a key is 1 to 512 bytes, with no control character and no .. segment')
    WHERE coalesce(length(CAST(NEW.key AS BLOB)), 0) NOT BETWEEN 1 AND 512 OR instr(CAST(NEW.key AS BLOB), x'00')
        OR NEW.key GLOB '*[' || char(1, 45, 31, 127, 45, 159, 8232, 8233) || ']*' OR instr('/' || NEW.key || '/', '/../');
    SELECT RAISE(ABORT, 'teamboard: the value is NULL. Give text, or DELETE the key') WHERE NEW.value IS NULL;
    SELECT RAISE(ABORT, 'teamboard: the value is too large: the limit is 1 MiB') WHERE length(CAST(NEW.value AS BLOB)) > 1048576;
    SELECT RAISE(ABORT, 'teamboard: the value must be UTF-8 text without NUL') WHERE instr(CAST(NEW.value AS BLOB), x'00');
    SELECT RAISE(ABORT, 'teamboard: written_by is at most 64 characters, with no control character')
    WHERE length(NEW.written_by) > 64 OR NEW.written_by GLOB '*[' || char(1, 45, 31, 127, 45, 159, 8232, 8233) || ']*';
    UPDATE entries SET value = NEW.value, version = version + 1, deleted = FALSE, actor = 0, written_by = NEW.written_by, written_at = (SELECT now FROM clock)
    WHERE team_id = NEW.team_id AND key = NEW.key;
    INSERT INTO entries (team_id, key, version, actor, written_by, written_at, value) SELECT NEW.team_id, NEW.key, 1, 0, NEW.written_by, now, NEW.value FROM clock
    WHERE NOT EXISTS (SELECT 1 FROM entries WHERE team_id = NEW.team_id AND key = NEW.key);
END;

CREATE TRIGGER board_insert INSTEAD OF INSERT ON board BEGIN
    INSERT INTO board_write VALUES (
        coalesce((SELECT id FROM teams WHERE handle = NEW.team), (SELECT id FROM teams WHERE handle_key = lower(ltrim(trim(NEW.team), '@')))),
        CAST(NEW.key AS TEXT), CAST(NEW.value AS TEXT), coalesce(nullif(NEW.written_by, ''), 'sql'));
END;

-- An UPDATE that leaves written_by alone must not put its words in a member's mouth.
CREATE TRIGGER board_update INSTEAD OF UPDATE ON board BEGIN
    INSERT INTO board (team, key, value, written_by)
    SELECT NEW.team, NEW.key, NEW.value, CASE WHEN NEW.written_by <> OLD.written_by OR e.actor = 0 THEN NEW.written_by END
    FROM entries e JOIN teams t ON t.id = e.team_id WHERE t.handle = OLD.team AND e.key = OLD.key;
    DELETE FROM board WHERE team = OLD.team AND key = OLD.key AND (NEW.key <> OLD.key OR lower(NEW.team) <> lower(OLD.team));
END;

CREATE TRIGGER board_delete INSTEAD OF DELETE ON board BEGIN
    INSERT INTO outside_write SELECT id FROM teams WHERE handle = OLD.team;
    UPDATE entries SET value = '', deleted = TRUE, actor = 0, written_by = 'sql', written_at = (SELECT now FROM clock)
    WHERE team_id = (SELECT id FROM teams WHERE handle = OLD.team) AND key = OLD.key;
END;

CREATE TRIGGER roster_update INSTEAD OF UPDATE ON roster BEGIN
    INSERT INTO outside_write SELECT id FROM teams WHERE handle = OLD.team;
    SELECT RAISE(ABORT, 'teamboard: only status and note can be updated') WHERE NEW.team IS NOT OLD.team OR NEW.member IS NOT OLD.member OR NEW.role IS NOT OLD.role;
    SELECT RAISE(ABORT, 'teamboard: this member was removed. Add AND status <> ''removed''') WHERE OLD.status = 'removed';
    SELECT RAISE(ABORT, 'teamboard: bad status. Use idle, busy, blocked, done or failed')
    WHERE coalesce(NEW.status, '') NOT IN (OLD.status, 'idle', 'busy', 'blocked', 'done', 'failed');
    SELECT RAISE(ABORT, 'teamboard: a note is text of at most 64 KiB') WHERE length(CAST(NEW.note AS BLOB)) > 65536 OR instr(CAST(NEW.note AS BLOB), x'00');
    UPDATE members SET status = NEW.status, note = coalesce(CAST(NEW.note AS TEXT), ''), actor = 0, author = 'sql', changed_at = (SELECT now FROM clock)
    WHERE team_id = (SELECT id FROM teams WHERE handle = OLD.team) AND name = OLD.member;
END;
-- +goose StatementEnd
