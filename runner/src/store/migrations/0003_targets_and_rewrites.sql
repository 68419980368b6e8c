-- Entries, runs, moves, the lease, the queue and the pause now belong to a target. The default target is 1.
--
-- A runner of the last release may be at work while this is applied, and goes on with its own statements.
-- It fills `lease`, `pause` and `moves` by position, so those tables keep their columns in number and order.

ALTER TABLE entries ADD COLUMN target INTEGER NOT NULL DEFAULT 1;
ALTER TABLE runs ADD COLUMN target INTEGER NOT NULL DEFAULT 1;

-- A move that has no row here belongs to the default target.
CREATE TABLE move_targets (
    move   INTEGER PRIMARY KEY REFERENCES moves,
    target INTEGER NOT NULL
);

-- In these three tables the `id`, which had to be 1, becomes the target.
ALTER TABLE lease RENAME TO old_lease;
CREATE TABLE lease (
    target   INTEGER PRIMARY KEY,
    epoch    INTEGER NOT NULL,
    process  TEXT NOT NULL,
    agent    TEXT NOT NULL,
    since    INTEGER NOT NULL,
    released INTEGER NOT NULL
);
INSERT INTO lease SELECT * FROM old_lease;
DROP TABLE old_lease;

ALTER TABLE queue RENAME TO old_queue;
CREATE TABLE queue (
    target   INTEGER PRIMARY KEY,
    revision INTEGER NOT NULL,
    handled  INTEGER NOT NULL,
    swept_at INTEGER NOT NULL
);
INSERT INTO queue SELECT * FROM old_queue;
DROP TABLE old_queue;

ALTER TABLE pause RENAME TO old_pause;
CREATE TABLE pause (
    target  INTEGER PRIMARY KEY,
    reason  TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    log     TEXT,
    since   INTEGER NOT NULL,
    context TEXT NOT NULL
);
INSERT INTO pause SELECT * FROM old_pause;
DROP TABLE old_pause;

-- For each branch that staging has to contain (`main`, `origin/main`), the newest tip that it has taken in.
-- A branch that no longer contains that tip has been reset or rewritten.
CREATE TABLE taken_in (
    target   INTEGER NOT NULL,
    upstream TEXT NOT NULL,
    tip      TEXT NOT NULL,
    PRIMARY KEY (target, upstream)
) WITHOUT ROWID;
INSERT INTO taken_in
SELECT 1, coalesce(remote || '/', '') || branch, to_commit FROM moves
WHERE kind = 'promotion' AND outcome = 'done' ORDER BY id DESC LIMIT 1;

-- Commits that a person has removed from main. No replay brings them back.
-- `origin` is a hash of the author, the time of writing and the message, which a rebased copy shares.
CREATE TABLE removed_commits (
    commit_id TEXT PRIMARY KEY,
    origin    TEXT
) WITHOUT ROWID;
CREATE INDEX removed_commits_by_origin ON removed_commits (origin);

-- After a rebuild of staging: the landed entry whose commits this one lands again. They begin after `fork`.
ALTER TABLE entries ADD COLUMN lands_again INTEGER REFERENCES entries;

-- The files in which a conflict was settled by rule, as a JSON list.
ALTER TABLE entries ADD COLUMN resolved TEXT NOT NULL DEFAULT '[]';

-- The entry whose verdict a notice tells. Earlier notices of a rejection name it only at the start of their message.
ALTER TABLE notices ADD COLUMN entry INTEGER;
UPDATE notices SET entry = (SELECT id FROM entries WHERE instr(notices.message, branch || ' (#' || entries.id || ')') = 1)
WHERE kind = 'rejected';
