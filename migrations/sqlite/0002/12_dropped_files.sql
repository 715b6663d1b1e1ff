-- When a server last found the file in its folder. One that has been gone for long is forgotten.
ALTER TABLE dropped_files ADD COLUMN seen_at BIGINT NOT NULL DEFAULT 0;
UPDATE dropped_files SET seen_at = (SELECT now FROM clock);
