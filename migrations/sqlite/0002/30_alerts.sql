-- What alerts, activity and usage need. Money is in billionths of a US dollar.

ALTER TABLE teams ADD COLUMN budget_cost       BIGINT NOT NULL DEFAULT 0;  -- 0: none
ALTER TABLE teams ADD COLUMN budget_tokens     BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN budget_set_at     BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN budget_warned_at  BIGINT NOT NULL DEFAULT 0;  -- since when most of it is spent
ALTER TABLE teams ADD COLUMN budget_reached_at BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN loop_brake        BOOLEAN NOT NULL DEFAULT FALSE;
-- The agents' messages since a key or task last changed or the user spoke.
ALTER TABLE teams ADD COLUMN chatter           BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN loop_message      BIGINT NOT NULL DEFAULT 0;  -- the one that last made that a loop
ALTER TABLE teams ADD COLUMN looped_at         BIGINT NOT NULL DEFAULT 0;
ALTER TABLE teams ADD COLUMN stall_alert_rev   BIGINT NOT NULL DEFAULT 0;  -- the last stall_rev to have lasted
ALTER TABLE teams ADD COLUMN stall_alert_at    BIGINT NOT NULL DEFAULT 0;

ALTER TABLE members ADD COLUMN failed_at      BIGINT NOT NULL DEFAULT 0;  -- when it last became failed
ALTER TABLE members ADD COLUMN limited_at     BIGINT NOT NULL DEFAULT 0;  -- since when its model refuses it
ALTER TABLE members ADD COLUMN limit_alert_at BIGINT NOT NULL DEFAULT 0;  -- when that had lasted
UPDATE members SET failed_at = changed_at WHERE status = 'failed';
CREATE INDEX members_failed ON members (team_id) WHERE status = 'failed';
CREATE INDEX members_limited ON members (team_id) WHERE limited_at > 0;

-- A member's activity, in runs of lines that were stored together.
CREATE TABLE activity (
    member_id BIGINT NOT NULL,
    last_line BIGINT NOT NULL,  -- a member's lines are numbered in order
    team_id   BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    lines     TEXT NOT NULL,    -- JSON
    PRIMARY KEY (member_id, last_line)
);
CREATE INDEX activity_by_age ON activity (team_id, at);

-- The highest figures that each of an agent's sessions has reported.
CREATE TABLE usage_sessions (
    member_id     BIGINT NOT NULL,
    name          TEXT NOT NULL,
    team_id       BIGINT NOT NULL,
    reported_at   BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost          BIGINT NOT NULL,
    priced        BOOLEAN NOT NULL,  -- it has reported a cost
    PRIMARY KEY (member_id, name)
);
CREATE INDEX usage_sessions_by_team ON usage_sessions (team_id, member_id);

-- What those add up to.
CREATE TABLE usage_totals (
    team_id       BIGINT NOT NULL,
    kind          TEXT NOT NULL,    -- team, member or task
    subject       BIGINT NOT NULL,  -- 0, the member's id or the task's number
    reported_at   BIGINT NOT NULL,
    input_tokens  BIGINT NOT NULL,
    output_tokens BIGINT NOT NULL,
    cost          BIGINT NOT NULL,
    priced        BOOLEAN NOT NULL,
    unpriced      BIGINT NOT NULL,  -- sessions that have reported tokens and no cost
    unpriced_at   BIGINT NOT NULL,  -- since when there are any
    PRIMARY KEY (team_id, kind, subject)
);

-- The alerts that are to be posted to each address of --notify, and those that have been and still stand.
CREATE TABLE notifications (
    target        TEXT NOT NULL,    -- a hash of the address, which is a secret
    alert         TEXT NOT NULL,
    team_id       BIGINT NOT NULL,
    raised_at     BIGINT NOT NULL,
    ended_at      BIGINT NOT NULL DEFAULT 0,
    claimed_until BIGINT NOT NULL DEFAULT 0,  -- a server is posting it
    sent_at       BIGINT NOT NULL DEFAULT 0,
    content       TEXT NOT NULL,    -- JSON
    PRIMARY KEY (target, alert)
);
CREATE INDEX notifications_by_team ON notifications (team_id, ended_at);
CREATE INDEX notifications_unsent ON notifications (target, raised_at) WHERE sent_at = 0;

CREATE TRIGGER chatter_ended AFTER INSERT ON log WHEN substr(NEW.type, 1, 3) IN ('key', 'tas') BEGIN
    UPDATE teams SET chatter = 0 WHERE id = NEW.team_id AND chatter > 0;
END;

CREATE TRIGGER team_looped AFTER UPDATE OF loop_message ON teams BEGIN
    INSERT INTO log_append VALUES (NEW.id, NEW.looped_at, 'team.updated', 0, '', 0, 0, '', 0, '');
END;

-- A member that has stopped waits for no model.
CREATE TRIGGER member_stopped AFTER UPDATE OF status ON members
WHEN NEW.status <> OLD.status AND NEW.status IN ('done', 'failed', 'removed') BEGIN
    UPDATE members SET limited_at = 0, limit_alert_at = 0,
        failed_at = CASE WHEN NEW.status = 'failed' THEN max(NEW.changed_at, failed_at + 1) ELSE failed_at END
    WHERE id = NEW.id;
END;
