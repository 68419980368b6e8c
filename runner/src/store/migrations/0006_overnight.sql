-- When a runner last finished trying a target's pause again.
CREATE TABLE retries (
    target INTEGER PRIMARY KEY,
    at INTEGER NOT NULL
) STRICT;

-- Each message that `notify.command` has been given. One that it has not taken has a `failure`.
CREATE TABLE notifications (
    target INTEGER NOT NULL,
    key TEXT NOT NULL,
    tried_at INTEGER NOT NULL,
    failure TEXT,
    PRIMARY KEY (target, key)
) STRICT, WITHOUT ROWID;

-- The kinds of event that `notify.on` names, and the last event before which all of those have been told.
CREATE TABLE notified_events (
    target INTEGER PRIMARY KEY,
    kinds TEXT NOT NULL,
    last_event INTEGER NOT NULL
) STRICT;

-- What a notice is about, as JSON, so that it can be dropped once events have overtaken it.
ALTER TABLE notices ADD COLUMN subject TEXT;
-- A reply has told its agent the same.
ALTER TABLE notices ADD COLUMN shown INTEGER NOT NULL DEFAULT 0;
