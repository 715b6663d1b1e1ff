-- A reservation is found by its path without letter case. Here lower() folds only ASCII, and the server allows for that.
ALTER TABLE reservations ADD COLUMN path_key TEXT NOT NULL DEFAULT '';
UPDATE reservations SET path_key = lower(path);
CREATE INDEX reservations_by_key ON reservations (team_id, path_key);
