-- A worktree is named as under `.git/worktrees`; the main one is the empty string.

-- Claims that have not ended. Their history is in the events.
CREATE TABLE claims (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    scope      TEXT NOT NULL,
    -- Null for a named scope, which excludes nobody.
    pattern    TEXT,
    -- The part before any wildcard. Two scopes can overlap only if one's anchor lies within the other's.
    anchor     TEXT NOT NULL,
    classes    TEXT NOT NULL,
    agent      TEXT NOT NULL,
    worktree   TEXT NOT NULL,
    branch     TEXT,
    intent     TEXT NOT NULL,
    claimed_at INTEGER NOT NULL,
    ttl        INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    -- When it next needs attention: first for a warning, then to be ended.
    due_at     INTEGER NOT NULL,
    UNIQUE (agent, scope)
);
CREATE INDEX claims_by_anchor ON claims (anchor);
CREATE INDEX claims_by_branch ON claims (branch);
CREATE INDEX claims_by_due ON claims (due_at);
CREATE INDEX claims_by_worktree ON claims (worktree, claimed_at);
CREATE INDEX claims_by_half_life ON claims (worktree, expires_at - ttl / 2);

-- The hot classes that a claim holds, with their patterns, so that a hook need not read the policy.
CREATE TABLE claim_classes (
    class    TEXT NOT NULL,
    patterns TEXT NOT NULL,
    claim    INTEGER NOT NULL,
    PRIMARY KEY (class, patterns, claim)
) WITHOUT ROWID;
CREATE INDEX claim_classes_by_claim ON claim_classes (claim);

-- Agents that a claim has turned away, to be told when it ends.
CREATE TABLE claim_watchers (
    claim INTEGER NOT NULL,
    agent TEXT NOT NULL,
    PRIMARY KEY (claim, agent)
) WITHOUT ROWID;

CREATE TRIGGER a_claim_takes_its_rows_along AFTER DELETE ON claims
BEGIN
    DELETE FROM claim_classes WHERE claim = old.id;
    DELETE FROM claim_watchers WHERE claim = old.id;
END;

-- The line of `claim --wait`, by id.
CREATE TABLE claim_waiters (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    agent  TEXT NOT NULL,
    branch TEXT,
    intent TEXT NOT NULL,
    scopes TEXT NOT NULL
);

CREATE TABLE findings (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    severity     TEXT NOT NULL,
    scope        TEXT NOT NULL,
    explanation  TEXT NOT NULL,
    suggestion   TEXT NOT NULL,
    first_claim  INTEGER NOT NULL,
    first_agent  TEXT NOT NULL,
    first_branch TEXT,
    first_scope  TEXT NOT NULL,
    later_claim  INTEGER NOT NULL,
    later_agent  TEXT NOT NULL,
    later_branch TEXT,
    later_scope  TEXT NOT NULL,
    resolved_by  TEXT,
    resolution   TEXT
);
CREATE INDEX findings_by_scopes ON findings (first_scope, later_scope);
CREATE INDEX findings_unresolved ON findings (severity) WHERE resolution IS NULL;

-- Undelivered only.
CREATE TABLE notices (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    agent   TEXT NOT NULL,
    kind    TEXT NOT NULL,
    message TEXT NOT NULL,
    hint    TEXT NOT NULL,
    at      INTEGER NOT NULL
);
CREATE INDEX notices_by_agent ON notices (agent);
CREATE INDEX notices_by_age ON notices (at);

-- Where each agent last claimed or enqueued, so that a hook there can deliver its notices.
CREATE TABLE agents (
    agent    TEXT PRIMARY KEY,
    worktree TEXT NOT NULL
) WITHOUT ROWID;
CREATE INDEX agents_by_worktree ON agents (worktree);

-- The last event that each reader has drawn its conclusions from.
CREATE TABLE cursors (
    reader TEXT PRIMARY KEY,
    event  INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX events_of_verdicts ON events (id) WHERE kind IN ('landed', 'rejected');
