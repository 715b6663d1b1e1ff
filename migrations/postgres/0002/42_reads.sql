-- The keys that each member has read last. Written without the team's lock, and a moment late.
CREATE TABLE reads (
    member_id BIGINT NOT NULL,
    key       TEXT COLLATE "C" NOT NULL,
    team_id   BIGINT NOT NULL,
    version   BIGINT NOT NULL,
    told      BIGINT NOT NULL,
    at        BIGINT NOT NULL,
    PRIMARY KEY (member_id, key)
);
CREATE INDEX reads_by_key ON reads (team_id, key);
