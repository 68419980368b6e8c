//! The probes that follow one red run. They go in rounds, each of five stages:
//!
//! 1. `Train`: which of the tests fail again when they run alone?
//! 2. `Base`: which of those pass without the cars?
//! 3. `Narrow`: which car breaks each?
//! 4. `Alone`: does it, with no other car?
//! 5. `Confirm`: the rest of the rules of blame.
//!
//! The next round is on the cars that are left, in case two broke the same test.

mod results;

use super::lead::{self, Lead, MANY_TRIES};
use super::narrow::{self, Method};
use super::{Finding, WholeRed};
use crate::blame::probes::{Need, ProbeEvidence, Standard, Tally, TestRecord};
use crate::cars::{Parents, without};
use crate::costs::Costs;
use crate::experiment::{Caches, Experiment, Failure};
use crate::flakes::MOST_TESTS_FOLLOWED;
use crate::id::EntryId;
use crate::test_result::TestName;
use crate::word::Purpose;

/// A known flake is followed only after it has failed this often in a row.
const FAILS_TO_FOLLOW_A_FLAKE: u32 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Stage {
    Train,
    Base,
    Narrow,
    Alone,
    Confirm,
    Ended,
}

/// A car that has failed alone, and the one test that it is judged by.
#[derive(Debug)]
struct Case {
    car: EntryId,
    test: TestName,
    evidence: ProbeEvidence,
}

/// How an inquiry ended.
#[derive(Debug)]
pub(super) struct Ending {
    pub red: WholeRed,
    /// The train is no longer the one that was red.
    pub has_taken_cars_out: bool,
    /// A test has both passed and failed on one tree, now or in the past.
    pub has_seen_flake: bool,
    /// A test has passed in a probe of the train.
    pub has_seen_pass: bool,
    /// A test never passed on the base.
    pub fails_on_base: bool,
    /// Tests that probes can tell nothing about.
    pub useless: Vec<TestName>,
}

#[derive(Debug)]
pub(super) struct Inquiry {
    ending: Ending,
    costs: Costs,
    retries: u32,
    cars: Vec<EntryId>,
    /// The failed tests that no round has followed yet.
    untried: Vec<TestName>,
    leads: Vec<Lead>,
    /// The leads that this round is done with, and that the next will try again.
    set_aside: Vec<Lead>,
    cases: Vec<Case>,
    stage: Stage,
    method: Method,
    cars_when_round_began: usize,
    /// The car that the log pointed at, until it has been probed.
    hint: Option<EntryId>,
    /// A probe has reported two failures, so a test that is missing from a report was not cut off.
    runs_on_after_failure: bool,
    wanted: Option<Experiment>,
}

/// Beginning and ending.
impl Inquiry {
    pub(super) fn new(red: WholeRed, tests: &[TestName], costs: Costs, retries: u32) -> Self {
        let mut inquiry = Self {
            costs,
            retries,
            cars: red.cars.clone(),
            untried: lead::most_varied_first(tests),
            leads: Vec::new(),
            set_aside: Vec::new(),
            cases: Vec::new(),
            stage: Stage::Train,
            method: Method::Halves,
            cars_when_round_began: 0,
            hint: red.failure.hint,
            runs_on_after_failure: false,
            wanted: None,
            ending: Ending {
                red,
                has_taken_cars_out: false,
                has_seen_flake: false,
                has_seen_pass: false,
                fails_on_base: false,
                useless: Vec::new(),
            },
        };
        inquiry.begin_round(Method::Halves);
        inquiry
    }

    pub(super) fn cars(&self) -> &[EntryId] {
        &self.cars
    }

    /// The next probe. After `plan`, there is none only if the inquiry has ended.
    pub(super) fn wanted(&self) -> Option<&Experiment> {
        self.wanted.as_ref()
    }

    pub(super) fn end(self) -> Ending {
        self.ending
    }

    pub(super) fn begin_again_with(&mut self, cars: Vec<EntryId>) {
        self.cars = cars;
        self.ending.has_taken_cars_out = true;
        self.begin_round(Method::Halves);
    }

    pub(super) fn stop(&mut self) {
        self.stage = Stage::Ended;
    }

    /// These cars have landed, so the base is another.
    pub(super) fn move_behind(&mut self, landed: &[EntryId]) {
        for lead in self.leads.iter_mut().chain(&mut self.set_aside) {
            lead.record = TestRecord { past_rate: lead.record.flake_rate(), ..TestRecord::default() };
        }
        self.begin_again_with(self.cars.iter().copied().filter(|car| !landed.contains(car)).collect());
    }

    fn begin_round(&mut self, method: Method) {
        self.leads.append(&mut self.set_aside);
        if method == Method::Halves {
            if !self.untried.is_empty() {
                self.leads.truncate(MOST_TESTS_FOLLOWED / 2);
            }
            let flakes = &self.ending.red.failure.flakes;
            let new = self.untried.drain(..self.untried.len().min(MOST_TESTS_FOLLOWED - self.leads.len()));
            self.leads.extend(new.map(|test| Lead::new(test.clone(), flakes.rate_of(&test))));
        }
        for lead in &mut self.leads {
            lead.candidates = self.cars.clone();
            lead.passes_here = 0;
            if method == Method::Halves {
                lead.on_train = Tally::default();
            }
        }
        self.cases.clear();
        self.method = method;
        self.cars_when_round_began = self.cars.len();
        self.stage = if self.cars.is_empty() { Stage::Ended } else { Stage::Train };
    }
}

/// Choosing the next probe.
impl Inquiry {
    /// Works out the next probe, and gives what has been found on the way.
    pub(super) fn plan(&mut self, parents: &Parents) -> Vec<Finding> {
        let mut findings = Vec::new();
        self.wanted = None;
        while self.wanted.is_none() && self.stage != Stage::Ended {
            self.wanted = match self.stage {
                Stage::Train => self.plan_train(),
                Stage::Base => self.plan_base(),
                Stage::Narrow => self.plan_narrowing(parents),
                Stage::Alone => self.plan_alone(parents, &mut findings),
                Stage::Confirm => self.plan_confirmation(parents, &mut findings),
                Stage::Ended => None,
            };
        }
        findings
    }

    /// A probe of the leads for which `is_wanted` holds, if there are any.
    fn probe(&self, cars: Vec<EntryId>, is_wanted: impl Fn(&Lead) -> bool) -> Option<Experiment> {
        let tests: Vec<TestName> =
            self.leads.iter().filter(|lead| is_wanted(lead)).map(|lead| lead.test.clone()).collect();
        let suspects = if cars.is_empty() { self.cars.clone() } else { Vec::new() };
        let first = Some(self.ending.red.failure.check.clone());
        // A car's first failure alone is the one that its author is shown.
        let is_brief = self.stage != Stage::Alone;
        (!tests.is_empty()).then(|| Experiment {
            tests,
            is_brief,
            first,
            suspects,
            ..Experiment::of(cars, Purpose::Probe)
        })
    }

    /// How often to try for a result that one probe did not give.
    fn tries(&self) -> u32 {
        if self.costs.are_repeats_cheap() { MANY_TRIES } else { 2 }
    }

    fn plan_train(&mut self) -> Option<Experiment> {
        let is_steady = |lead: &Lead| lead.on_train.fails > 0 && lead.on_train.passes == 0;
        // A test that passes here may have a culprit that only unsettles it, but the plain cases go first.
        let is_last_hope = !self.ending.has_taken_cars_out && !self.leads.iter().any(is_steady);
        let is_cheap = self.costs.are_repeats_cheap();
        let needs_more = |lead: &Lead| match (lead.record.flake_rate(), lead.on_train) {
            (Some(_), Tally { passes, fails }) => passes == 0 && fails < FAILS_TO_FOLLOW_A_FLAKE,
            (None, Tally { passes: 0, fails: 0 }) => true,
            (None, Tally { passes, fails: 0 }) => is_last_hope && is_cheap && passes < MANY_TRIES,
            // Halves led nowhere, which they do if the test is not as steady as it looked.
            (None, Tally { passes: 0, fails }) => self.method == Method::Prefixes && fails < self.tries(),
            (None, _) => false,
        };
        if let Some(probe) = self.probe(self.cars.clone(), needs_more) {
            return Some(probe);
        }

        let may_follow_unsteady = is_last_hope && is_cheap;
        for lead in self.leads.iter().filter(|lead| lead.on_train.passes > 0) {
            self.ending.has_seen_pass = true;
            self.ending.has_seen_flake |= lead.is_unsteady() || lead.record.flake_rate().is_some();
        }
        self.leads.retain(|lead| {
            is_steady(lead) || (may_follow_unsteady && lead.is_unsteady() && lead.record.flake_rate().is_none())
        });
        if self.leads.iter().any(Lead::is_unsteady) {
            self.method = Method::Prefixes;
        }
        self.stage = if self.leads.is_empty() { Stage::Ended } else { Stage::Base };
        None
    }

    fn plan_base(&mut self) -> Option<Experiment> {
        let needs_more = |lead: &Lead| match lead.record.on_base {
            _ if lead.record.is_new => false,
            Tally { passes, fails: 0 } => passes < lead.passes_needed(),
            Tally { passes, fails } => passes == 0 && fails < self.tries(),
        };
        if let Some(probe) = self.probe(Vec::new(), needs_more) {
            return Some(probe);
        }

        let ending = &mut self.ending;
        self.leads.retain(|lead| {
            let TestRecord { on_base, is_new, past_rate } = lead.record;
            if on_base.fails > 0 && on_base.passes == 0 {
                ending.fails_on_base = true;
                ending.useless.push(lead.test.clone());
                return false;
            }
            // A known flake has come this far by failing every time, which a car may well be the cause of.
            let is_flake = (on_base.fails > 0 && past_rate.is_none()) || (is_new && lead.is_unsteady());
            ending.has_seen_flake |= is_flake;
            !is_flake
        });
        self.stage = Stage::Narrow;
        None
    }

    fn plan_narrowing(&mut self, parents: &Parents) -> Option<Experiment> {
        let hint = self.hint.take().filter(|car| self.cars.contains(car));
        let Some(cars) = narrow::next_cars(&self.leads, &self.cars, parents, self.method, hint) else {
            self.stage = Stage::Alone;
            return None;
        };
        self.probe(cars.clone(), |lead| narrow::is_split_by(lead, &cars))
    }

    fn plan_alone(&mut self, parents: &Parents, findings: &mut Vec<Finding>) -> Option<Experiment> {
        let has_case = |car: &EntryId| self.cases.iter().any(|case| case.car == *car);
        let Some(&car) = self.leads.iter().flat_map(|lead| lead.candidates.first()).find(|car| !has_case(car)) else {
            self.stage = Stage::Confirm;
            return None;
        };
        let is_stacked = parents.get(&car).is_some_and(|parents| !parents.is_empty());
        let needs_more = |lead: &Lead| lead.candidates == [car] && lead.passes_here < lead.passes_needed();
        if !is_stacked && let Some(probe) = self.probe(vec![car], needs_more) {
            return Some(probe);
        }
        if is_stacked || (self.method == Method::Prefixes && self.cars.first() != Some(&car)) {
            findings.push(Finding::RidesLater(car));
            self.take_out(car, parents);
        } else {
            self.ending.has_seen_flake |= self.cars == [car];
            self.set_aside_leads_of(car);
        }
        None
    }

    fn plan_confirmation(&mut self, parents: &Parents, findings: &mut Vec<Finding>) -> Option<Experiment> {
        let Some(Case { car, test, evidence }) = self.cases.first() else {
            self.end_round();
            return None;
        };
        let (car, test) = (*car, test.clone());
        let record = self.leads.iter().find(|lead| lead.test == test).map(|lead| lead.record).unwrap_or_default();
        let standard = Standard { retries: self.retries, are_repeats_cheap: self.costs.are_repeats_cheap() };
        match evidence.need(record, standard) {
            Need::ProbeCar(caches) => return self.probe_of_case(vec![car], vec![test], caches),
            Need::ProbeBase => {
                return self.probe_of_case(Vec::new(), self.tests_for_control(&test, standard), Caches::Warm);
            }
            Need::Reject(run) => {
                findings.push(Finding::Culprit { car, run });
                self.take_out(car, parents);
            }
            Need::WholeRuns(run) => {
                let failure = Failure { tests: vec![test], ..self.ending.red.failure.clone() };
                findings.push(Finding::Suspect { car, run, failure });
                self.take_out(car, parents);
            }
            Need::Flaky => {
                self.ending.has_seen_flake = true;
                self.leads.retain(|lead| lead.test != test);
                self.set_aside_leads_of(car);
            }
        }
        self.cases.remove(0);
        None
    }

    fn probe_of_case(&self, cars: Vec<EntryId>, tests: Vec<TestName>, caches: Caches) -> Option<Experiment> {
        self.probe(cars, |lead| tests.contains(&lead.test)).map(|probe| Experiment { caches, ..probe })
    }

    /// One probe of the base serves every case that lacks passes there. A test that has failed there is left out,
    /// since it could cut the others off.
    fn tests_for_control(&self, wanted: &TestName, standard: Standard) -> Vec<TestName> {
        let may_come_along = |lead: &&Lead| {
            let lacks_passes =
                |case: &Case| case.test == lead.test && case.evidence.lacks_passes(lead.record, standard);
            !lead.record.is_new && lead.record.on_base.fails == 0 && self.cases.iter().any(lacks_passes)
        };
        self.leads.iter().filter(may_come_along).map(|lead| &lead.test).chain([wanted]).cloned().collect()
    }

    fn set_aside_leads_of(&mut self, car: EntryId) {
        self.set_aside.extend(self.leads.extract_if(.., |lead| lead.candidates == [car]));
    }

    fn take_out(&mut self, car: EntryId, parents: &Parents) {
        let rest = without(&self.cars, parents, |other| *other == car);
        for gone in std::mem::replace(&mut self.cars, rest.clone()) {
            if !rest.contains(&gone) {
                self.set_aside_leads_of(gone);
            }
        }
        self.ending.has_taken_cars_out = true;
    }

    fn end_round(&mut self) {
        if self.cars.len() < self.cars_when_round_began {
            self.begin_round(Method::Halves);
        } else if self.method == Method::Halves && self.cars.len() > 1 {
            self.begin_round(Method::Prefixes);
        } else {
            self.stage = Stage::Ended;
        }
    }
}
