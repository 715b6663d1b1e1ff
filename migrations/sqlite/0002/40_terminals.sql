-- What a member's hook last said about its session in a terminal. The state is empty for a member with no hook.
ALTER TABLE members ADD COLUMN terminal_state TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN terminal_detail TEXT NOT NULL DEFAULT '';
ALTER TABLE members ADD COLUMN terminal_listening BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE members ADD COLUMN terminal_at BIGINT NOT NULL DEFAULT 0;
CREATE INDEX members_at_a_prompt ON members (team_id) WHERE terminal_state = 'permission';
