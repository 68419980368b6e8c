-- The main branch of each target that has been used. The default target's id is 1, and any other's comes from its name.
CREATE TABLE targets (
    id   INTEGER PRIMARY KEY,
    main TEXT NOT NULL
);

-- The landed entry of another target whose change this one brings. Its commits begin after `fork`.
ALTER TABLE entries ADD COLUMN backports INTEGER REFERENCES entries;

-- A commit that was removed from one target's main may belong on another's.
ALTER TABLE removed_commits RENAME TO old_removed_commits;
CREATE TABLE removed_commits (
    commit_id TEXT NOT NULL,
    origin    TEXT,
    target    INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (commit_id, target)
) WITHOUT ROWID;
INSERT INTO removed_commits (commit_id, origin) SELECT commit_id, origin FROM old_removed_commits;
DROP TABLE old_removed_commits;
CREATE INDEX removed_commits_by_origin ON removed_commits (origin);
