-- The keys that each member has read last. Written without the team's lock, and a moment late.
CREATE TABLE reads (
    member_id BIGINT NOT NULL,
    key       TEXT NOT NULL,
    team_id   BIGINT NOT NULL,
    version   BIGINT NOT NULL,  -- that it read
    told      BIGINT NOT NULL,  -- the latest version that it knows of; 0: that the key is deleted
    at        BIGINT NOT NULL,  -- in nanoseconds, so that two reads are in order
    PRIMARY KEY (member_id, key)
) WITHOUT ROWID;
CREATE INDEX reads_by_key ON reads (team_id, key);
