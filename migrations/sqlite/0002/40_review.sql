-- Review, the merge queue, and a team's finish.

ALTER TABLE teams ADD COLUMN review TEXT NOT NULL DEFAULT 'none';  -- for new tasks: none, lead, user or a member's name
ALTER TABLE teams ADD COLUMN merge_queue BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE teams ADD COLUMN agents TEXT NOT NULL DEFAULT '';      -- that the lead may add, one to a line
ALTER TABLE teams ADD COLUMN finished_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN finished_by TEXT NOT NULL DEFAULT '';
ALTER TABLE teams ADD COLUMN finished_summary TEXT NOT NULL DEFAULT '';

ALTER TABLE tasks ADD COLUMN reviewer_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN stage TEXT NOT NULL DEFAULT '';       -- while it is in review
ALTER TABLE tasks ADD COLUMN round BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;   -- conflicts and failed checks in a row
ALTER TABLE tasks ADD COLUMN paths TEXT NOT NULL DEFAULT '';       -- one to a line
ALTER TABLE tasks ADD COLUMN evidence TEXT NOT NULL DEFAULT '';    -- JSON

-- Each submission of a task, and what came of it.
CREATE TABLE rounds (
    team_id      BIGINT NOT NULL,
    task         BIGINT NOT NULL,
    round        BIGINT NOT NULL,
    owner        TEXT NOT NULL,
    submitted_at BIGINT NOT NULL,
    outcome      TEXT NOT NULL DEFAULT '',
    outcome_at   BIGINT NOT NULL DEFAULT 0,
    verdict      TEXT NOT NULL DEFAULT '',
    reviewer     TEXT NOT NULL DEFAULT '',
    note         TEXT NOT NULL DEFAULT '',
    evidence     TEXT NOT NULL DEFAULT '',  -- JSON
    PRIMARY KEY (team_id, task, round)
);

-- The diff of a task's latest round.
CREATE TABLE diffs (
    team_id BIGINT NOT NULL,
    task    BIGINT NOT NULL,
    diff    TEXT NOT NULL,
    PRIMARY KEY (team_id, task)
);

CREATE TRIGGER team_finished AFTER UPDATE OF finished_at ON teams WHEN NEW.finished_at <> OLD.finished_at BEGIN
    INSERT INTO log_append (team_id, at, type, actor, author, weight, member_id, name, number, detail)
    SELECT NEW.id, now, CASE WHEN NEW.finished_at > 0 THEN 'team.finished' ELSE 'team.updated' END,
        0, NEW.finished_by, 2, 0, '', 0, '' FROM clock;
END;
