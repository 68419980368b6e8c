-- Each branch that a promote has pushed for review.
CREATE TABLE pull_requests (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    target      INTEGER NOT NULL,
    branch      TEXT NOT NULL,
    -- The push that began it, and a list of those that added to it, as JSON.
    first       TEXT NOT NULL,
    updates     TEXT NOT NULL DEFAULT '[]',
    opening     TEXT NOT NULL DEFAULT '"due"',
    url         TEXT,
    proposed_at INTEGER NOT NULL,
    -- What the last look at the remote found.
    looked_at   INTEGER NOT NULL,
    head        TEXT NOT NULL,
    forge_ref   TEXT,
    main        TEXT,
    doubt       TEXT,
    -- `open`, `merged` or `closed`. Only a merged one has the last three.
    state       TEXT NOT NULL DEFAULT 'open',
    staging     TEXT,
    merged_as   TEXT,
    outcome     TEXT
);
CREATE INDEX pull_requests_by_state ON pull_requests (target, state);
INSERT INTO pull_requests (target, branch, first, opening, proposed_at, looked_at, head)
SELECT 1, branch, json_object('head', to_commit, 'staging', to_commit), '"done"', at, at, to_commit FROM moves
WHERE kind = 'proposal' AND outcome = 'done' ORDER BY id DESC LIMIT 1;

-- The push that a promote is about to make, for whoever completes the move.
CREATE TABLE drafts (
    target   INTEGER PRIMARY KEY,
    proposal TEXT NOT NULL
);

-- Of a landed entry: `in_review`, `shipped` or `taken_out`.
ALTER TABLE entries ADD COLUMN shipping TEXT;
CREATE INDEX entries_to_ship ON entries (target, landed_commit) WHERE state = 'landed' AND shipping IS NULL;
CREATE INDEX events_after_landing ON events (id) WHERE kind IN ('taken_out', 'edited', 'flaky_test');

-- The tips of main that were last searched for entries that have shipped.
CREATE TABLE searched_mains (
    target INTEGER PRIMARY KEY,
    tips   TEXT NOT NULL
);
