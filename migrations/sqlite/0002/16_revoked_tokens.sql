-- A revoked token is pruned like the rest of the history.
ALTER TABLE tokens ADD COLUMN revoked_at BIGINT NOT NULL DEFAULT 0;
UPDATE tokens SET revoked_at = (SELECT now FROM clock) WHERE revoked;
CREATE INDEX tokens_revoked ON tokens (team_id, revoked_at) WHERE revoked_at > 0;

CREATE TRIGGER token_revoked_at AFTER UPDATE OF revoked ON tokens WHEN NEW.revoked AND NOT OLD.revoked BEGIN
    UPDATE tokens SET revoked_at = (SELECT now FROM clock) WHERE id = NEW.id;
END;
