-- Unless it is 0, blockers and inputs may have rows for tasks that the call with this number has yet to create.
ALTER TABLE teams ADD COLUMN draft BIGINT NOT NULL DEFAULT 0;
