//! What goes into the planner, and what comes out.

use std::collections::BTreeSet;

use crate::gate::Caches;
use crate::model::{EntryId, Purpose, RunId};

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub max_cars: usize,
    pub retries: u32,
    pub slots: usize,
}

/// An entry that may ride.
#[derive(Debug, Clone)]
pub struct Car {
    pub id: EntryId,
    /// Open entries that it rides behind.
    pub parents: Vec<EntryId>,
    /// It has had its one try on a red base.
    pub tried: bool,
}

/// What is known of the commit that trains are built on.
#[derive(Debug, Clone, Default)]
pub struct Base {
    pub green_checks: BTreeSet<String>,
    /// It takes main into staging, and has yet to be gated and published.
    pub unpublished: bool,
    /// The queue is paused because it is red.
    pub red: bool,
    /// This check was red on it when it was last gated.
    pub doubted: Option<String>,
}

/// One gate run to make.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Experiment {
    pub cars: Vec<EntryId>,
    pub purpose: Purpose,
    /// The check that was red, to be run first.
    pub first: Option<String>,
    /// Checks that must run, whether or not they apply or are cached.
    pub fresh: BTreeSet<String>,
    pub caches: Caches,
}

impl Experiment {
    pub fn of(cars: Vec<EntryId>, purpose: Purpose) -> Self {
        Self { cars, purpose, first: None, fresh: BTreeSet::new(), caches: Caches::Warm }
    }
}

/// How a run was red.
#[derive(Debug, Clone)]
pub struct Failure {
    pub check: String,
    /// The car that the log points at.
    pub hint: Option<EntryId>,
}

/// Something to do that needs no gate run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Decision {
    /// Publish these cars, then call `landed`.
    Land(Vec<EntryId>),
    /// All else in this red run has landed. Say through `compared` whether the base plus this car is that very tree.
    Compare { car: EntryId, run: RunId },
    /// Reject the car on the evidence of this run, then call `rejected`.
    Reject { car: EntryId, run: RunId },
    /// Pause, and start afresh on a red base.
    BaseRed { run: RunId },
}
