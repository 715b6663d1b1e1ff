-- Review, the merge queue, and a team's finish.

ALTER TABLE teams ADD COLUMN review TEXT NOT NULL DEFAULT 'none';
ALTER TABLE teams ADD COLUMN merge_queue BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE teams ADD COLUMN agents TEXT NOT NULL DEFAULT '';
ALTER TABLE teams ADD COLUMN finished_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN finished_by TEXT NOT NULL DEFAULT '';
ALTER TABLE teams ADD COLUMN finished_summary TEXT NOT NULL DEFAULT '';

ALTER TABLE tasks ADD COLUMN reviewer_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN stage TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN round BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD COLUMN paths TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN evidence TEXT NOT NULL DEFAULT '';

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
    evidence     TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (team_id, task, round)
);

CREATE TABLE diffs (
    team_id BIGINT NOT NULL,
    task    BIGINT NOT NULL,
    diff    TEXT NOT NULL,
    PRIMARY KEY (team_id, task)
);

CREATE FUNCTION team_finished() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    PERFORM log_append(NEW.id, now_ms(), CASE WHEN NEW.finished_at > 0 THEN 'team.finished' ELSE 'team.updated' END,
        0, NEW.finished_by, 2, 0, '', 0, '');
    RETURN NULL;
END $$;
CREATE TRIGGER team_finished AFTER UPDATE OF finished_at ON teams FOR EACH ROW
WHEN (NEW.finished_at <> OLD.finished_at) EXECUTE FUNCTION team_finished();
