-- Times are milliseconds since 1970. Lists and maps are JSON.

CREATE TABLE entries (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    branch        TEXT NOT NULL,
    head          TEXT NOT NULL,
    agent         TEXT NOT NULL,
    state         TEXT NOT NULL DEFAULT 'queued',
    reason        TEXT,
    files         TEXT NOT NULL DEFAULT '[]',
    with_entries  TEXT NOT NULL DEFAULT '[]',
    log           TEXT,
    waiting_for   TEXT,
    landed_commit TEXT,
    landed_on     TEXT,
    fork          TEXT,
    priority      INTEGER NOT NULL DEFAULT 0,
    summary       TEXT,
    meta          TEXT NOT NULL DEFAULT '{}',
    intents       TEXT NOT NULL DEFAULT '[]',
    checks        TEXT NOT NULL DEFAULT '[]',
    detail        TEXT,
    reverts       INTEGER REFERENCES entries,
    enqueued_at   INTEGER NOT NULL,
    settled_at    INTEGER,
    tried         INTEGER NOT NULL DEFAULT 0,
    hinted        INTEGER NOT NULL DEFAULT 0
);
-- Also finds the open entries, whose `settled_at` is null.
CREATE INDEX entries_by_settling ON entries (settled_at);
CREATE INDEX entries_by_branch ON entries (branch);
CREATE INDEX entries_by_head ON entries (head);
CREATE INDEX entries_by_landing ON entries (landed_commit) WHERE landed_commit IS NOT NULL;
CREATE INDEX entries_by_reverted ON entries (reverts) WHERE reverts IS NOT NULL;

CREATE TRIGGER a_final_state_never_changes BEFORE UPDATE OF state ON entries
WHEN old.settled_at IS NOT NULL
BEGIN
    SELECT RAISE(ABORT, 'a final state never changes');
END;

-- The commits that an entry had beyond staging and main when it was enqueued; once it has
-- landed, only those that it brought.
CREATE TABLE entry_commits (
    commit_id TEXT NOT NULL,
    entry     INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (commit_id, entry)
) WITHOUT ROWID;
CREATE INDEX entry_commits_by_entry ON entry_commits (entry);

-- Between open entries only.
CREATE TABLE dependencies (
    entry  INTEGER NOT NULL REFERENCES entries,
    parent INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (entry, parent)
) WITHOUT ROWID;
CREATE INDEX dependencies_by_parent ON dependencies (parent);

CREATE TABLE events (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    at        INTEGER NOT NULL,
    kind      TEXT NOT NULL,
    entry     INTEGER,
    agent     TEXT,
    data      TEXT NOT NULL,
    prev_hash TEXT NOT NULL,
    hash      TEXT NOT NULL
);
CREATE INDEX events_by_entry ON events (entry) WHERE entry IS NOT NULL;
CREATE INDEX events_of_failed_promotes ON events (id) WHERE kind = 'promote_failed';

CREATE TABLE lease (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    epoch    INTEGER NOT NULL,
    process  TEXT NOT NULL,
    agent    TEXT NOT NULL,
    since    INTEGER NOT NULL,
    released INTEGER NOT NULL
);

-- `revision` rises whenever there may be work for a runner; `handled` is the last that one finished.
CREATE TABLE queue (
    id       INTEGER PRIMARY KEY CHECK (id = 1),
    revision INTEGER NOT NULL,
    handled  INTEGER NOT NULL,
    swept_at INTEGER NOT NULL
);
INSERT INTO queue VALUES (1, 0, 0, 0);

CREATE TABLE pause (
    id      INTEGER PRIMARY KEY CHECK (id = 1),
    reason  TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    log     TEXT,
    since   INTEGER NOT NULL,
    context TEXT NOT NULL
);

-- Every move of a branch, written down before it is made. `outcome` is null until it is known.
CREATE TABLE moves (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    kind        TEXT NOT NULL,
    branch      TEXT NOT NULL,
    remote      TEXT,
    from_commit TEXT,
    to_commit   TEXT NOT NULL,
    landings    TEXT NOT NULL,
    checks      TEXT NOT NULL,
    at          INTEGER NOT NULL,
    outcome     TEXT
);
CREATE INDEX moves_pending ON moves (kind) WHERE outcome IS NULL;
CREATE INDEX moves_by_kind ON moves (kind, id);

CREATE TABLE runs (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    purpose      TEXT NOT NULL,
    entries      TEXT NOT NULL,
    base         TEXT NOT NULL,
    commit_id    TEXT NOT NULL,
    tree         TEXT NOT NULL,
    result       TEXT NOT NULL DEFAULT 'running',
    failed_check TEXT,
    cause        TEXT,
    passed       TEXT NOT NULL DEFAULT '[]',
    suspect      INTEGER,
    host         TEXT,
    log          TEXT NOT NULL,
    process      TEXT NOT NULL,
    epoch        INTEGER,
    started_at   INTEGER NOT NULL,
    ended_at     INTEGER
);
CREATE INDEX runs_by_end ON runs (ended_at);
CREATE INDEX runs_by_tree ON runs (tree);

CREATE TABLE greens (
    tree       TEXT NOT NULL,
    digest     TEXT NOT NULL,
    check_name TEXT NOT NULL,
    at         INTEGER NOT NULL,
    PRIMARY KEY (tree, digest, check_name)
) WITHOUT ROWID;

-- A reviewer's latest verdict on a head. `fork` is empty for a branch with no common history.
CREATE TABLE reviews (
    head     TEXT NOT NULL,
    fork     TEXT NOT NULL,
    reviewer TEXT NOT NULL,
    approved INTEGER NOT NULL,
    note     TEXT,
    at       INTEGER NOT NULL,
    PRIMARY KEY (head, fork, reviewer)
) WITHOUT ROWID;
