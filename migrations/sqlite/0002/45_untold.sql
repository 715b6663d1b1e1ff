-- The tasks whose owners have yet to hear that a blocker has gone or come back. Only a blocker of very many leaves any.
CREATE TABLE untold_tasks (
    team_id BIGINT NOT NULL,
    task    BIGINT NOT NULL,
    actor   BIGINT NOT NULL,  -- who did that, and needs no notice of it
    PRIMARY KEY (team_id, task)
) WITHOUT ROWID;
