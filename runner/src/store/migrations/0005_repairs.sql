-- Why the entry needs an approval beyond `review.required`, as a JSON list.
ALTER TABLE entries ADD COLUMN holds TEXT NOT NULL DEFAULT '[]';

-- The rejected entry that this one repairs.
ALTER TABLE entries ADD COLUMN fixes INTEGER REFERENCES entries;
-- The entry with the same head that was rejected only for depending on one that has been repaired since.
ALTER TABLE entries ADD COLUMN follows INTEGER REFERENCES entries;
CREATE INDEX entries_by_successor ON entries (coalesce(fixes, follows)) WHERE coalesce(fixes, follows) IS NOT NULL;

-- Of a rejected entry: nobody will take it up; the fixer has given up on it.
ALTER TABLE entries ADD COLUMN dismissed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE entries ADD COLUMN given_up INTEGER NOT NULL DEFAULT 0;
CREATE INDEX entries_by_rejection ON entries (settled_at) WHERE state = 'rejected' AND NOT dismissed;

-- What an entry rode behind when it was rejected for depending on one of them.
CREATE TABLE former_parents (
    entry  INTEGER NOT NULL REFERENCES entries,
    parent INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (entry, parent)
) WITHOUT ROWID;

-- The commits of earlier entries of its chain that a repair stands for.
CREATE TABLE repaired_commits (
    entry     INTEGER NOT NULL REFERENCES entries,
    commit_id TEXT NOT NULL,
    PRIMARY KEY (entry, commit_id)
) WITHOUT ROWID;
CREATE INDEX repaired_commits_by_commit ON repaired_commits (commit_id);

-- Each start of the fixer.
CREATE TABLE fix_runs (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    entry      INTEGER NOT NULL REFERENCES entries,
    result     TEXT NOT NULL DEFAULT 'running',
    is_attempt INTEGER NOT NULL DEFAULT 0,
    detail     TEXT,
    started_at INTEGER NOT NULL,
    ended_at   INTEGER
);
CREATE INDEX fix_runs_by_entry ON fix_runs (entry);
CREATE INDEX fix_runs_unfinished ON fix_runs (entry) WHERE ended_at IS NULL;

-- How often this `fix.command` has failed to run since it last ran.
CREATE TABLE fix_outages (
    command  TEXT PRIMARY KEY,
    failures INTEGER NOT NULL,
    last_at  INTEGER NOT NULL,
    detail   TEXT NOT NULL
) WITHOUT ROWID;
