//! The gate runs that the engine asks for, and their verdicts.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::costs::Costs;
use crate::flakes::{KnownFlakes, PastRun};
use crate::id::EntryId;
use crate::name::CheckName;
use crate::test_result::TestName;
use crate::word::Purpose;

/// One gate run to make: some cars on top of the base.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Experiment {
    pub cars: Vec<EntryId>,
    pub purpose: Purpose,
    /// A check to run before the others, because it was red last time. A probe runs no other.
    pub first: Option<CheckName>,
    /// For a probe, the only tests to run.
    pub tests: Vec<TestName>,
    /// Nobody will read this probe's messages, so the test tool may save the time that they take.
    pub is_brief: bool,
    /// Checks to run even if they do not apply to these cars, or have passed on this tree before.
    pub forced: BTreeSet<CheckName>,
    /// For a run of the base, the suspects that it is about. A gate that tests only what changed must be shown their files.
    pub suspects: Vec<EntryId>,
    pub caches: Caches,
}

impl Experiment {
    /// An ordinary run of these cars, in a warm slot.
    pub fn of(cars: Vec<EntryId>, purpose: Purpose) -> Self {
        Self {
            cars,
            purpose,
            first: None,
            tests: Vec::new(),
            is_brief: false,
            forced: BTreeSet::new(),
            suspects: Vec::new(),
            caches: Caches::Warm,
        }
    }
}

/// Whether a run may use the dependencies and build caches that earlier runs left in its slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Caches {
    /// It may.
    Warm,
    /// It may only if the slot's last run was green, since a bad tree can poison a cache.
    Trusted,
    /// It may not: the slot is emptied first.
    Wiped,
}

/// A part of the project, such as one package, named by its folder.
///
/// A gate may test only the areas that a train changes, so a pass says nothing about the others.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Area(pub String);

/// What a finished gate run found.
#[derive(Debug, Clone)]
pub struct Verdict {
    /// The checks that really ran, and passed.
    pub passed: Vec<CheckName>,
    /// How the run was red. It is `None` if the run was green.
    pub failure: Option<Failure>,
}

/// How a run was red.
#[derive(Debug, Clone, Default)]
pub struct Failure {
    pub check: CheckName,
    /// The car whose files the log names.
    pub hint: Option<EntryId>,
    /// The tests that failed. There are none if the check left no report.
    pub tests: Vec<TestName>,
    /// What earlier runs show of the check's flakes.
    pub flakes: KnownFlakes,
    /// It is `None` if the check cannot run a few tests alone.
    pub costs: Option<Costs>,
}

impl Failure {
    /// A red of `check`, with what the past runs, oldest first and this one last, show of it.
    pub fn new(check: CheckName, tests: Vec<TestName>, can_probe: bool, past: &[PastRun]) -> Self {
        let costs = can_probe.then(|| Costs::of(&check, past));
        Self { flakes: KnownFlakes::of(&check, past), costs, check, hint: None, tests }
    }
}

/// How the gate judged one past entry. Recent ones set the size of trains and the trust in hints.
#[derive(Debug, Clone, Copy)]
pub struct PastEntry {
    /// The gate rejected it.
    pub bad: bool,
    /// A red log had pointed at it.
    pub hinted: bool,
}

/// How many past entries the search learns from.
pub const PAST_ENTRIES_USED: usize = 100;
