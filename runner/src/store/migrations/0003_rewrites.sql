-- For each branch that staging has to contain (`main`, `origin/main`), the newest tip that it has taken in.
-- A branch that no longer contains that tip has been reset or rewritten.
CREATE TABLE taken_in (
    upstream TEXT PRIMARY KEY,
    tip      TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO taken_in
SELECT coalesce(remote || '/', '') || branch, to_commit FROM moves
WHERE kind = 'promotion' AND outcome = 'done' ORDER BY id DESC LIMIT 1;

-- Commits that a person has removed from main. No replay brings them back.
CREATE TABLE removed_commits (commit_id TEXT PRIMARY KEY) WITHOUT ROWID;

-- After a rebuild of staging: the landed entry whose commits this one lands again. They begin after `fork`.
ALTER TABLE entries ADD COLUMN lands_again INTEGER REFERENCES entries;
