-- The few tests of a run that tell of flakes, as JSON.
ALTER TABLE runs ADD COLUMN tests TEXT;
CREATE INDEX runs_with_tests ON runs (ended_at) WHERE tests IS NOT NULL;
-- Probes found this entry bad, so it says nothing about how long trains should be.
ALTER TABLE entries ADD COLUMN probed INTEGER NOT NULL DEFAULT 0;
