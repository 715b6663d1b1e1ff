-- A revoked token is pruned like the rest of the history.
ALTER TABLE tokens ADD COLUMN revoked_at BIGINT NOT NULL DEFAULT 0;
UPDATE tokens SET revoked_at = now_ms() WHERE revoked;
CREATE INDEX tokens_revoked ON tokens (team_id, revoked_at) WHERE revoked_at > 0;

CREATE FUNCTION token_revoked_at() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
    NEW.revoked_at := now_ms();
    RETURN NEW;
END $$;
CREATE TRIGGER token_revoked_at BEFORE UPDATE OF revoked ON tokens FOR EACH ROW
WHEN (NEW.revoked AND NOT OLD.revoked) EXECUTE FUNCTION token_revoked_at();
