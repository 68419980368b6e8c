//! How an inquiry takes a probe's results.

use std::time::Duration;

use super::{Case, Inquiry, Stage};
use crate::blame::probes::{ProbeEvidence, Tally};
use crate::id::{EntryId, RunId};
use crate::probing::lead::{self, Lead, Seen};
use crate::probing::narrow;
use crate::test_result::{TestName, TestOutcome, TestResults};

impl Inquiry {
    pub(in crate::probing) fn note_probe(&mut self, run: RunId, results: &TestResults, took: Duration) {
        let Some(probe) = self.wanted.take() else { return };
        let failures = results.failed().count();
        self.runs_on_after_failure |= failures > 1;
        let may_have_stopped = failures > 0 && !self.runs_on_after_failure;
        let seen: Vec<(TestName, Seen)> = Vec::from_iter(probe.tests.into_iter().map(|test| {
            let seen = match results.0.get(&test) {
                Some(TestOutcome::Passed) => Seen::Passed,
                Some(TestOutcome::Failed { .. }) => Seen::Failed,
                Some(TestOutcome::Skipped) | None if may_have_stopped => Seen::Unknown,
                Some(TestOutcome::Skipped) | None => Seen::Absent,
            };
            (test, seen)
        }));
        for (test, seen) in &seen {
            self.note_test(test, *seen, &probe.cars);
        }
        if self.stage == Stage::Alone {
            self.open_case(run, &seen);
        }
        self.costs.repeat = self.costs.repeat.map(|repeat| repeat.min(took));
        if self.stage == Stage::Train && !self.ending.has_taken_cars_out {
            // The run before was of the same tree.
            self.costs.repeat = Some(took);
            let failed = &self.ending.red.failure.tests;
            if failures > 0 && !self.costs.favour_probes(self.cars.len(), lead::count_families(failed)) {
                self.stage = Stage::Ended;
            }
        }
    }

    fn note_test(&mut self, test: &TestName, seen: Seen, cars: &[EntryId]) {
        let Some(position) = self.leads.iter().position(|lead| lead.test == *test) else { return };
        let lead = &mut self.leads[position];
        match self.stage {
            Stage::Train if seen == Seen::Absent => drop(self.leads.remove(position)),
            Stage::Train => seen.count_in(&mut lead.on_train),
            Stage::Base => {
                seen.count_in(&mut lead.record.on_base);
                lead.record.is_new = seen == Seen::Absent;
            }
            Stage::Narrow => narrow::note_probe(lead, cars, seen),
            Stage::Alone => match seen {
                Seen::Passed => lead.passes_here += 1,
                Seen::Absent => lead.passes_here = lead.passes_needed(),
                Seen::Failed | Seen::Unknown => {}
            },
            Stage::Confirm => {
                let Some(case) = self.cases.iter_mut().find(|case| case.test == *test) else { return };
                if cars.is_empty() {
                    seen.count_in(&mut lead.record.on_base);
                    case.evidence.note_probe_of_base(seen == Seen::Passed);
                } else {
                    case.evidence.note_probe_of_car(seen == Seen::Failed);
                }
            }
            Stage::Ended => {}
        }
    }

    /// If tests failed with a car alone, picks the one that makes the best evidence.
    fn open_case(&mut self, run: RunId, seen: &[(TestName, Seen)]) {
        let has_failed = |lead: &&Lead| seen.iter().any(|(test, seen)| *test == lead.test && *seen == Seen::Failed);
        let weakness = |lead: &&Lead| (lead.record.flake_rate().is_some(), lead.record.is_new, lead.is_unsteady());
        let Some(lead) = self.leads.iter().filter(has_failed).min_by_key(weakness) else { return };
        let Some(&car) = lead.candidates.first() else { return };
        let before = if self.cars == [car] { lead.on_train } else { Tally::default() };
        let on_car = Tally { passes: before.passes + lead.passes_here, fails: before.fails + 1 };
        self.cases.push(Case { car, test: lead.test.clone(), evidence: ProbeEvidence::new(run, on_car) });
    }
}
