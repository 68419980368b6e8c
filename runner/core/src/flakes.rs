//! What past runs say about flakes, and how many reds it takes to rule one out.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::id::{CommitId, EntryId, TreeId};
use crate::name::CheckName;
use crate::test_result::{TestName, TestResults};
use crate::word::Purpose;

/// How many of the latest whole runs, and how many of the latest probes, tell of flakes and costs.
pub const PAST_RUNS_USED: usize = 500;
/// The most tests that one probe runs, and that are remembered of one run.
pub(crate) const MOST_TESTS_FOLLOWED: usize = 64;
/// A row of reds is put down to the tree once a known flake would give it less often than this.
const UNLIKELY: f64 = 0.002;
/// A tree is gated at most this many times in a row for the sake of a flake.
const MOST_REDS: u32 = 12;
/// A test whose failures come in rows of this length has more likely met outages than flaked.
const REDS_OF_AN_OUTAGE: u32 = 8;
/// The rate that is assumed when other tests fail each time, in a check that has not flaked before.
const RATE_WITHOUT_HISTORY: f64 = 0.5;

/// A run that came to a verdict.
#[derive(Debug, Clone)]
pub struct PastRun {
    pub purpose: Purpose,
    pub base: CommitId,
    pub commit: CommitId,
    pub tree: TreeId,
    pub cars: Vec<EntryId>,
    /// Every one of its cars has landed since.
    pub have_cars_landed: bool,
    pub took: Duration,
    /// The checks that passed whole.
    pub passed: Vec<CheckName>,
    pub failed: Option<CheckName>,
    pub tests: Option<RunTests>,
}

/// The few tests of a run that are worth remembering.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RunTests {
    pub check: CheckName,
    pub failed: Vec<TestName>,
    /// Only a probe lists these.
    pub passed: Vec<TestName>,
}

/// A flood of failures is no flake of single tests, and says as little as no report.
fn are_few(failed: &[TestName]) -> bool {
    (1..=MOST_TESTS_FOLLOWED).contains(&failed.len())
}

impl RunTests {
    /// What to remember of a whole run that was red. It is `None` unless a few tests failed.
    pub fn of_red(check: &CheckName, failed: &[TestName]) -> Option<Self> {
        are_few(failed).then(|| Self { check: check.clone(), failed: failed.to_vec(), passed: Vec::new() })
    }

    /// What to remember of a probe.
    pub fn of_probe(check: &CheckName, results: &TestResults) -> Self {
        let failed = results.failed().map(|(test, _)| test.clone()).collect();
        Self { check: check.clone(), failed, passed: results.passed().cloned().collect() }
    }
}

/// The flakes of one check.
#[derive(Debug, Clone, Default)]
pub struct KnownFlakes {
    /// The chance that the check fails on a good tree. It is `None` if that has not been seen.
    pub rate: Option<f64>,
    /// The chance that it fails there without naming a few tests: with no report, or with a flood of failures.
    pub rate_without_names: Option<f64>,
    pub tests: BTreeMap<TestName, Flake>,
    /// How often it has failed on good trees since it last passed.
    pub reds_since_pass: u32,
}

/// The record of one flaky test.
#[derive(Debug, Clone, Default)]
pub struct Flake {
    /// The chance that it fails on a good tree.
    pub rate: f64,
    /// How often it has.
    pub failures: u32,
    /// How long the runs took that it failed, and the probes that it passed since.
    pub cost: Duration,
    /// The cars of the runs that it failed.
    pub cars: HashSet<EntryId>,
    /// Its failures came in long rows, so the test itself may be sound.
    pub looks_like_outages: bool,
}

/// Counts flakes and the passes since the first. Reds in a row count once, so that an outage is one event.
#[derive(Debug, Clone, Copy, Default)]
struct Counter {
    flakes: u32,
    passes: u32,
    reds_since_pass: u32,
}

impl Counter {
    fn note_red(&mut self) {
        self.flakes += u32::from(self.reds_since_pass == 0);
        self.reds_since_pass += 1;
    }

    fn note_pass(&mut self) {
        self.passes += u32::from(self.flakes > 0);
        self.reds_since_pass = 0;
    }

    /// It leans towards a high rate while there are few runs to go by.
    fn rate(self) -> Option<f64> {
        (self.flakes > 0).then(|| (f64::from(self.flakes) + 0.5) / (f64::from(self.passes) + 3.0))
    }
}

/// A test may flake more in the whole suite than alone, or less, so the two are counted apart.
#[derive(Default)]
struct TestCounters {
    whole: Counter,
    alone: Counter,
    flake: Flake,
}

/// Tells the reds of one check that were flakes from those that a tree had earned.
#[derive(Default)]
struct GoodTrees<'a> {
    /// Each tree on which the check has passed, with whether that was in a promote.
    passed: HashSet<(&'a TreeId, bool)>,
    /// Commits on which it failed with no car, and never passed.
    red_bases: HashSet<&'a CommitId>,
    passed_in_probes: HashSet<(&'a TreeId, &'a TestName)>,
    failures_in_probes: HashMap<(&'a TreeId, &'a TestName), u32>,
}

impl<'a> GoodTrees<'a> {
    fn of(runs: &'a [PastRun], check: &CheckName) -> Self {
        let mut trees = Self::default();
        for run in runs {
            if run.passed.contains(check) {
                trees.passed.extend([(&run.tree, false), (&run.tree, run.purpose == Purpose::Promote)]);
            }
            for tests in run.tests.iter().filter(|tests| tests.check == *check && run.purpose == Purpose::Probe) {
                trees.passed_in_probes.extend(tests.passed.iter().map(|test| (&run.tree, test)));
                for test in &tests.failed {
                    *trees.failures_in_probes.entry((&run.tree, test)).or_default() += 1;
                }
            }
        }
        for run in runs.iter().filter(|run| run.purpose == Purpose::Control && run.failed.as_ref() == Some(check)) {
            if !trees.passed.contains(&(&run.tree, false)) {
                trees.red_bases.insert(&run.commit);
            }
        }
        trees
    }

    /// A promote has a clean checkout, so a pass in a warm slot does not make its red a flake.
    fn was_flake(&self, red: &PastRun) -> bool {
        let was_base_red = red.purpose == Purpose::Rescue || self.red_bases.contains(&red.base);
        self.passed.contains(&(&red.tree, red.purpose == Purpose::Promote))
            || (!red.cars.is_empty() && red.have_cars_landed && !was_base_red && !self.failed_steadily(red))
    }

    /// Cars that fail together can all land later, behind one that reconciles them.
    fn failed_steadily(&self, red: &PastRun) -> bool {
        red.tests.iter().flat_map(|tests| &tests.failed).any(|test| {
            self.failures_in_probes.get(&(&red.tree, test)) > Some(&1)
                && !self.passed_in_probes.contains(&(&red.tree, test))
        })
    }

    /// A test that never passes alone has not flaked, and neither has one that only a rejected car unsettled.
    fn was_flake_in_probe(&self, probe: &PastRun, test: &TestName) -> bool {
        probe.have_cars_landed && self.passed_in_probes.contains(&(&probe.tree, test))
    }
}

impl KnownFlakes {
    /// What these runs, oldest first, show of the check.
    pub fn of(check: &CheckName, runs: &[PastRun]) -> Self {
        let good = GoodTrees::of(runs, check);
        let (mut of_check, mut without_names) = (Counter::default(), Counter::default());
        let mut of_tests: BTreeMap<TestName, TestCounters> = BTreeMap::new();
        for run in runs {
            let is_probe = run.purpose == Purpose::Probe;
            let is_whole_flake = !is_probe && run.failed.as_ref() == Some(check) && good.was_flake(run);
            let tests = run.tests.as_ref().filter(|tests| tests.check == *check);
            if is_whole_flake {
                of_check.note_red();
                if tests.is_none() {
                    without_names.note_red();
                }
            } else if run.passed.contains(check) {
                of_check.note_pass();
                without_names.note_pass();
                for counters in of_tests.values_mut() {
                    counters.whole.note_pass();
                    counters.alone.note_pass();
                }
            }
            let Some(tests) = tests else { continue };
            let has_flaked = |test: &&TestName| is_whole_flake || (is_probe && good.was_flake_in_probe(run, test));
            for test in tests.failed.iter().filter(has_flaked) {
                let counters = of_tests.entry(test.clone()).or_default();
                if is_probe { &mut counters.alone } else { &mut counters.whole }.note_red();
                counters.flake.failures += 1;
                counters.flake.cost += run.took;
                counters.flake.cars.extend(&run.cars);
            }
            for test in tests.passed.iter().filter(|_| run.have_cars_landed) {
                if let Some(counters) = of_tests.get_mut(test) {
                    counters.alone.note_pass();
                    counters.flake.cost += run.took;
                }
            }
        }
        let finish = |(test, TestCounters { whole, alone, flake })| {
            let rate = whole.rate().into_iter().chain(alone.rate()).fold(0.0, f64::max);
            let looks_like_outages = flake.failures >= REDS_OF_AN_OUTAGE * whole.flakes.max(alone.flakes);
            (test, Flake { rate, looks_like_outages, ..flake })
        };
        let tests = of_tests.into_iter().map(finish).collect();
        Self {
            rate: of_check.rate(),
            rate_without_names: without_names.rate(),
            tests,
            reds_since_pass: of_check.reds_since_pass,
        }
    }

    /// Whether the check has used up its repeats and not passed since, as at the retry of a pause.
    pub(crate) fn is_out_of_order(&self) -> bool {
        self.reds_since_pass >= MOST_REDS
    }

    pub(crate) fn rate_of(&self, test: &TestName) -> Option<f64> {
        self.tests.get(test).map(|flake| flake.rate)
    }
}

/// The reds that one tree has had in a row, in one check.
#[derive(Debug, Clone, Default)]
pub struct RedStreak {
    reds: u32,
    /// The tests that failed in each of the reds that named a few. It is `None` if none did.
    always_failed: Option<Vec<TestName>>,
    /// The chance that a flake gives one such red. It is `None` if no known flake does.
    rate: Option<f64>,
}

impl RedStreak {
    /// Adds a red, in which these tests failed. There are none if it had no report.
    pub fn add(&mut self, failed: &[TestName], flakes: &KnownFlakes) {
        self.reds += 1;
        if are_few(failed) {
            let failed_now: HashSet<&TestName> = failed.iter().collect();
            self.always_failed.get_or_insert_with(|| failed.to_vec()).retain(|test| failed_now.contains(test));
        }
        self.rate = match self.always_failed.as_deref() {
            None => flakes.rate_without_names,
            Some([]) => flakes.rate.or(Some(RATE_WITHOUT_HISTORY)),
            // Each of them must have flaked each time, so the steadiest one counts.
            Some(tests) => tests.iter().try_fold(1.0, |least: f64, test| Some(least.min(flakes.rate_of(test)?))),
        };
    }

    /// Whether a known flake is still a likely cause of them all.
    pub fn may_be_flakes(&self) -> bool {
        self.rate.is_some_and(|rate| rate.powf(self.reds.into()) > UNLIKELY)
    }

    /// Whether to gate the tree again, in the hope of a green.
    pub fn is_worth_repeating(&self) -> bool {
        self.may_be_flakes() && self.reds < MOST_REDS
    }
}
