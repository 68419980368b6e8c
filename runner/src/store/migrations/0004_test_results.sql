-- JSON lists of tests: those that it was rejected for, that flaked beside it, and that it skips or removes.
ALTER TABLE entries ADD COLUMN failed_tests TEXT NOT NULL DEFAULT '[]';
ALTER TABLE entries ADD COLUMN flaky_tests TEXT NOT NULL DEFAULT '[]';
ALTER TABLE entries ADD COLUMN lost_tests TEXT NOT NULL DEFAULT '[]';

-- The tests that an entry adds. They are noted just before it lands, so a row counts only if it has.
CREATE TABLE new_tests (
    check_name TEXT NOT NULL,
    test       TEXT NOT NULL,
    entry      INTEGER NOT NULL REFERENCES entries,
    PRIMARY KEY (check_name, test, entry)
) WITHOUT ROWID;

-- What has been said about a check's missing or bad reports, so that it is said once for each gate.
CREATE TABLE report_faults (
    digest     TEXT NOT NULL,
    check_name TEXT NOT NULL,
    kind       TEXT NOT NULL,
    PRIMARY KEY (digest, check_name, kind)
) WITHOUT ROWID;

-- The few tests of a run that tell of flakes, as JSON.
ALTER TABLE runs ADD COLUMN tests TEXT;
CREATE INDEX runs_with_tests ON runs (ended_at) WHERE tests IS NOT NULL;
-- Probes found this entry bad, so it says nothing about how long trains should be.
ALTER TABLE entries ADD COLUMN probed INTEGER NOT NULL DEFAULT 0;
