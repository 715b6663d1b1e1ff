-- A large value has further documents, one for each part of it, so that an append costs only the last.
-- Part 0 is the key's main document. The stamp of any other is a checksum of the text up to its end.
CREATE TABLE search_docs_before AS SELECT * FROM search_docs;
DROP TABLE search_docs;
CREATE TABLE search_docs (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    team_id  BIGINT NOT NULL,
    entry_id BIGINT NOT NULL,
    stamp    BIGINT NOT NULL,  -- of part 0: twice the version, and one more once it is deleted
    part     BIGINT NOT NULL DEFAULT 0
);
INSERT INTO search_docs (id, team_id, entry_id, stamp) SELECT id, team_id, entry_id, stamp FROM search_docs_before;
DROP TABLE search_docs_before;
CREATE INDEX search_docs_by_team ON search_docs (team_id, id);
CREATE UNIQUE INDEX search_docs_by_entry ON search_docs (entry_id, part);

-- The large values were indexed whole. The next search walks through the keys, and indexes those in parts.
DELETE FROM search_terms WHERE docid IN (
    SELECT d.id FROM search_docs d JOIN entries e ON e.id = d.entry_id WHERE e.size > 65536);
DELETE FROM search_docs WHERE (SELECT size FROM entries WHERE id = entry_id) > 65536;
DELETE FROM search_positions WHERE team_id IN (SELECT team_id FROM entries WHERE size > 65536);

-- Counts the transactions that have changed a team's index, so that two servers cannot mix theirs.
ALTER TABLE search_positions ADD COLUMN steps BIGINT NOT NULL DEFAULT 0;

-- The server merges the index's segments in short steps of its own. A commit that did so would hold up every writer.
INSERT INTO search_terms (search_terms) VALUES ('automerge=0');
