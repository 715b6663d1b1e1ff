-- A message that passes another on has that one's body. Its sender is the one who forwarded it.
ALTER TABLE messages ADD COLUMN forwarded_from TEXT NOT NULL DEFAULT '';
ALTER TABLE messages ADD COLUMN forward_note TEXT NOT NULL DEFAULT '';
