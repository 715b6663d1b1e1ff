-- Questions with options, permissions, and what a restarted member is reminded of.

ALTER TABLE messages ADD COLUMN options TEXT NOT NULL DEFAULT '';  -- one to a line
-- For a permission, a digest of what the answer "always" would allow.
ALTER TABLE messages ADD COLUMN scope TEXT NOT NULL DEFAULT '';

-- The commands and tools that the user has allowed for good.
CREATE TABLE permissions (
    team_id BIGINT NOT NULL,
    scope   TEXT NOT NULL,
    PRIMARY KEY (team_id, scope)
);

-- The member that lost the task by settling.
ALTER TABLE tasks ADD COLUMN former_owner BIGINT NOT NULL DEFAULT 0;
