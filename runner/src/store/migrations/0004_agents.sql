
-- What a notice is about, as JSON, so that it can be dropped once events have overtaken it.
ALTER TABLE notices ADD COLUMN subject TEXT;
-- A reply has told its agent the same.
ALTER TABLE notices ADD COLUMN shown INTEGER NOT NULL DEFAULT 0;
