//! The search with probes: after a red run, find the culprits by running only the tests that failed.
//!
//! [`Probing`] is all that the rest of the crate sees of it. It lands nothing, and it blames only by the rules
//! in `blame::probes`. Whatever probes cannot settle goes back to the search with whole runs.

mod inquiry;
mod lead;
mod narrow;

use std::collections::HashSet;
use std::time::Duration;

use self::inquiry::{Ending, Inquiry};
use crate::blame::Moment;
use crate::cars::{Parents, includes, without};
use crate::experiment::{Experiment, Failure};
use crate::id::{EntryId, RunId};
use crate::name::CheckName;
use crate::test_result::{TestName, TestResults};

/// How often a train is gated again when probes have shown its failed tests to be flaky.
const REGATES_AFTER_A_FLAKE: u32 = 3;
/// How often when they merely passed in probes, which a test that fails only in the whole suite does too.
const REGATES_AFTER_NO_FAILURE: u32 = 1;

/// A whole run that was red.
#[derive(Debug, Clone)]
pub(crate) struct WholeRed {
    pub cars: Vec<EntryId>,
    pub run: RunId,
    pub failure: Failure,
    pub ended: Moment,
}

/// What probes have found out.
#[derive(Debug)]
pub(crate) enum Finding {
    /// The rules of blame are met. In this probe the car first failed alone.
    Culprit { car: EntryId, run: RunId },
    /// The car fails alone in a test that the base lacks, so whole runs have to judge it.
    Suspect { car: EntryId, run: RunId, failure: Failure },
    /// The car fails only behind other cars, so it has to wait until they have landed.
    RidesLater(EntryId),
    /// This check's tests fail on the base too.
    FailsOnBase(CheckName),
    /// Probes cannot explain this red.
    Unexplained(WholeRed),
}

#[derive(Debug)]
pub(crate) struct Probing {
    retries: u32,
    inquiry: Option<Inquiry>,
    /// Tests that probes have told nothing about. They are not tried again.
    useless: HashSet<(CheckName, TestName)>,
    /// How many reds since the last landing were put down to flakes.
    regates: u32,
}

impl Probing {
    pub(crate) fn new(retries: u32) -> Self {
        Self { retries, inquiry: None, useless: HashSet::new(), regates: 0 }
    }

    pub(crate) fn is_under_way(&self) -> bool {
        self.inquiry.is_some()
    }

    /// The cars among which culprits are being sought.
    pub(crate) fn cars(&self) -> &[EntryId] {
        self.inquiry.as_ref().map_or(&[], Inquiry::cars)
    }

    /// Whether a whole run of these cars is likely to be red.
    pub(crate) fn is_known_red(&self, cars: &[EntryId]) -> bool {
        self.is_under_way() && includes(cars, self.cars())
    }

    /// The probe to make now. It stays the same until its result is noted.
    pub(crate) fn next(&self) -> Option<Experiment> {
        self.inquiry.as_ref()?.wanted().cloned()
    }

    /// Whether the result of this probe would be used.
    pub(crate) fn is_waiting_for(&self, probe: &Experiment) -> bool {
        let wanted = self.inquiry.as_ref().and_then(Inquiry::wanted);
        wanted.is_some_and(|wanted| wanted.cars == probe.cars && wanted.tests == probe.tests)
    }

    /// Takes up a red, or gives it back as `Unexplained`. Of two at a time, the one with fewer cars is followed.
    pub(crate) fn note_red(&mut self, red: WholeRed, parents: &Parents) -> Vec<Finding> {
        if self.is_under_way() && self.cars().len() <= red.cars.len() {
            return Vec::new();
        }
        let Failure { check, tests, costs, .. } = &red.failure;
        let is_useful = |test: &&TestName| !self.useless.contains(&(check.clone(), (*test).clone()));
        let tests: Vec<TestName> = tests.iter().filter(is_useful).cloned().collect();
        match costs {
            Some(costs) if !tests.is_empty() && costs.favour_probes(red.cars.len(), lead::count_families(&tests)) => {
                self.inquiry = Some(Inquiry::new(red.clone(), &tests, *costs, self.retries));
                self.go_on(parents)
            }
            _ => vec![Finding::Unexplained(red)],
        }
    }

    /// Takes the result of the probe that `next` asked for. It has none if it left no report.
    pub(crate) fn note_probe(
        &mut self,
        run: RunId,
        results: Option<&TestResults>,
        took: Duration,
        parents: &Parents,
    ) -> Vec<Finding> {
        let Some((inquiry, results)) = self.inquiry.as_mut().zip(results) else { return self.give_up(parents) };
        inquiry.note_probe(run, results, took);
        self.go_on(parents)
    }

    /// Ends the inquiry, because its next probe cannot be made or read.
    pub(crate) fn give_up(&mut self, parents: &Parents) -> Vec<Finding> {
        if let Some(inquiry) = &mut self.inquiry {
            inquiry.stop();
        }
        self.go_on(parents)
    }

    /// Goes on without the cars that have left the queue or cannot ride.
    pub(crate) fn leave_out(&mut self, is_out: impl Fn(&EntryId) -> bool, parents: &Parents) {
        if let Some(inquiry) = self.inquiry.as_mut().filter(|inquiry| inquiry.cars().iter().any(&is_out)) {
            inquiry.begin_again_with(without(inquiry.cars(), parents, is_out));
            // A new round begins with a probe of the train, so it finds nothing yet.
            self.go_on(parents);
        }
    }

    /// The base has changed, so what probes have shown of the old one is dropped.
    pub(crate) fn note_landed(&mut self, cars: &[EntryId], parents: &Parents) {
        self.regates = 0;
        if let Some(inquiry) = &mut self.inquiry {
            inquiry.move_behind(cars);
            self.go_on(parents);
        }
    }

    fn go_on(&mut self, parents: &Parents) -> Vec<Finding> {
        let Some(inquiry) = &mut self.inquiry else { return Vec::new() };
        let mut findings = inquiry.plan(parents);
        let Some(ended) = self.inquiry.take_if(|inquiry| inquiry.wanted().is_none()) else { return findings };
        let Ending { red, has_taken_cars_out, has_seen_flake, has_seen_pass, useless, fails_on_base } = ended.end();
        let check = red.failure.check.clone();
        self.useless.extend(useless.into_iter().map(|test| (check.clone(), test)));
        if has_taken_cars_out {
            return findings;
        }
        let regates = match (has_seen_flake, has_seen_pass) {
            (true, _) => REGATES_AFTER_A_FLAKE,
            (false, true) => REGATES_AFTER_NO_FAILURE,
            (false, false) => 0,
        };
        if self.regates < regates {
            self.regates += 1;
            return findings;
        }
        if !has_seen_flake {
            self.useless.extend(red.failure.tests.iter().map(|test| (check.clone(), test.clone())));
        }
        findings.extend(fails_on_base.then_some(Finding::FailsOnBase(check)));
        findings.push(Finding::Unexplained(red));
        findings
    }
}
