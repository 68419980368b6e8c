
-- When a runner last finished trying a target's pause again.
CREATE TABLE retries (
    target INTEGER PRIMARY KEY,
    at INTEGER NOT NULL
) STRICT;
