//! Drives the real engine in an imagined world, for the property tests and the benchmark.
//!
//! A whole gate run takes one unit of time, a probe a part of one, and everything else none.
//! A tree is the list of the changes in it.

mod history;
mod runner;

use std::collections::BTreeSet;

use crate::cars::Car;
use crate::engine::Settings;
use crate::experiment::{Experiment, PastEntry};
use crate::id::EntryId;
use crate::name::CheckName;
use crate::test_result::{TestName, TestResults};

pub use self::runner::simulate;

/// The imagined project, and what happens to it.
pub struct Scenario {
    pub settings: Settings,
    pub past: Vec<PastEntry>,
    /// Every check has passed on the first base.
    pub base_known_green: bool,
    /// The checks of the gate, in order. The first applies to every change.
    pub checks: Vec<Check>,
    /// Each car with the time at which it arrives, in order.
    pub arrivals: Vec<(f64, Car)>,
    /// Pairs of cars that cannot be in one tree.
    pub conflicts: Vec<[EntryId; 2]>,
    /// Commits that are made directly on main, each with its time, in order. Each has an id that no car has.
    pub hotfixes: Vec<(f64, EntryId)>,
    pub auto_promote: bool,
    /// How long a probe takes. It is `None` if the checks cannot run a few tests alone.
    pub probe_time: Option<f64>,
}

impl Scenario {
    /// A new project with one check, in which nothing happens but these arrivals.
    pub fn new(settings: Settings, arrivals: Vec<(f64, Car)>) -> Self {
        Self {
            settings,
            past: Vec::new(),
            base_known_green: false,
            checks: vec![Check { name: "gate".into(), only_for: None }],
            arrivals,
            conflicts: Vec::new(),
            hotfixes: Vec::new(),
            auto_promote: false,
            probe_time: None,
        }
    }
}

/// One check of the imagined gate.
pub struct Check {
    pub name: CheckName,
    /// The changes that it applies to, like a check's `paths`. With `None` it applies to all.
    pub only_for: Option<BTreeSet<EntryId>>,
}

/// One finished run, for the imagined gate to judge.
pub struct Trial<'a> {
    /// Runs are numbered as they start, from 0.
    pub number: usize,
    /// Every change in the tree, those of the base first.
    pub tree: &'a [EntryId],
    /// The cars on top of the base.
    pub cars: &'a [EntryId],
    /// The checks to run, in order.
    pub checks: &'a [CheckName],
    /// The tests of a probe. There are none in a whole run.
    pub tests: &'a [TestName],
}

/// The imagined gate's answer.
pub enum Judgement {
    Green,
    Red {
        /// The position in the trial's `checks` of the one that failed.
        check: usize,
        /// The car that the log points at.
        hint: Option<EntryId>,
        /// The failed tests, if the check has a report.
        tests: Vec<TestName>,
    },
    /// The answer to a probe: its report, if it left one.
    Probed(Option<TestResults>),
}

/// One gate run that the engine started.
#[derive(Debug)]
pub struct StartedRun {
    pub experiment: Experiment,
    pub tree: Vec<EntryId>,
    pub checks: Vec<CheckName>,
    pub at: f64,
    pub takes: f64,
}

/// All that happened.
#[derive(Debug, Default)]
pub struct Story {
    /// Each car that landed, with the time.
    pub landed: Vec<(EntryId, f64)>,
    /// Each car that the gate rejected, with the time.
    pub rejected: Vec<(EntryId, f64)>,
    /// The cars that were rejected for a conflict.
    pub conflicted: Vec<EntryId>,
    pub runs: Vec<StartedRun>,
    /// Each tree that staging moved to.
    pub published: Vec<Vec<EntryId>>,
    /// Each tree that was promoted, with the time at which that began.
    pub promoted: Vec<(Vec<EntryId>, f64)>,
    pub pauses: usize,
    pub ended_at: f64,
}
