//! Fair blame. A car is rejected only after all of this, in order:
//!
//! 1. it was red as the only car on a base that is green for the check that failed;
//! 2. that check then passed on another tree, in a run begun after the red ended;
//! 3. the car was red alone `retries` more times, in runs begun after that.

use std::collections::{BTreeSet, HashMap};

use super::experience::Outcome;
use super::experiment::{Decision, Experiment};
use crate::gate::Caches;
use crate::model::{EntryId, Purpose, RunId};

/// Reds that the logs explain are no sign of an outage, until there are this many.
const MOST_WAITING: usize = 6;

/// A car that has been red alone.
#[derive(Debug, Clone)]
pub(super) struct Suspect {
    pub car: EntryId,
    pub check: String,
    /// The latest red run.
    pub run: RunId,
    pub first_red_ended: u64,
    pub base_was_green: bool,
    pub reds_since_clearing: u32,
    pub hinted: bool,
}

/// How the base itself has fared when gated.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Control {
    Clear,
    /// It was red before the queue was resumed.
    Doubted(String),
    RedOnce(String),
    RedTwice(RunId),
}

#[derive(Debug)]
pub(super) struct Blame {
    pub suspects: Vec<Suspect>,
    pub control: Control,
    /// A wipe has turned the base from red to green, so some car poisons slots.
    pub slots_poisoned: bool,
    /// For each check, when the latest run that passed it began.
    last_pass: HashMap<String, u64>,
    /// When the latest green run began.
    last_green: u64,
    retries: u32,
}

impl Blame {
    pub(super) fn new(retries: u32, doubted: Option<String>) -> Self {
        let control = doubted.map_or(Control::Clear, Control::Doubted);
        Self { suspects: Vec::new(), control, slots_poisoned: false, last_pass: HashMap::new(), last_green: 0, retries }
    }

    pub(super) fn is_suspect(&self, car: &EntryId) -> bool {
        self.suspects.iter().any(|suspect| suspect.car == *car)
    }

    pub(super) fn acquit(&mut self, car: EntryId) {
        self.suspects.retain(|suspect| suspect.car != car);
    }

    pub(super) fn likely_outcomes(&self) -> impl Iterator<Item = Outcome> {
        self.suspects.iter().map(|suspect| Outcome { bad: true, hinted: suspect.hinted })
    }

    pub(super) fn note_passes(&mut self, checks: &[String], started: u64, is_green: bool) {
        if is_green {
            self.last_green = started.max(self.last_green);
        }
        for check in checks {
            let latest = self.last_pass.entry(check.clone()).or_default();
            *latest = started.max(*latest);
        }
    }

    fn is_cleared(&self, suspect: &Suspect) -> bool {
        suspect.base_was_green
            && self.last_pass.get(&suspect.check).is_some_and(|&began| began > suspect.first_red_ended)
    }

    fn is_proven(&self, suspect: &Suspect) -> bool {
        // Any red so far may have been the poison's doing, so one in a trusted slot is the least.
        let retries = self.retries.max(self.slots_poisoned.into());
        self.is_cleared(suspect) && suspect.reds_since_clearing >= retries
    }

    pub(super) fn decision(&self) -> Option<Decision> {
        match self.control {
            Control::RedTwice(run) => Some(Decision::BaseRed { run }),
            Control::RedOnce(_) | Control::Doubted(_) => None,
            Control::Clear => {
                let proven = self.suspects.iter().find(|suspect| self.is_proven(suspect))?;
                Some(Decision::Reject { car: proven.car, run: proven.run })
            }
        }
    }

    pub(super) fn retries_due(&self) -> impl Iterator<Item = Experiment> {
        self.suspects.iter().filter(|suspect| self.is_cleared(suspect) && !self.is_proven(suspect)).map(|suspect| {
            let fresh = BTreeSet::from([suspect.check.clone()]);
            Experiment { fresh, caches: Caches::Trusted, ..Experiment::of(vec![suspect.car], Purpose::Retry) }
        })
    }

    fn waiting(&self) -> impl Iterator<Item = &Suspect> {
        self.suspects.iter().filter(|suspect| !self.is_cleared(suspect))
    }

    /// Whether more trains would only be wasted until the base has been gated.
    pub(super) fn doubts_base(&self) -> bool {
        self.control != Control::Clear || self.waiting().any(|suspect| !suspect.base_was_green)
    }

    /// Whether it is time to stop hoping that a train will clear the waiting suspects.
    pub(super) fn is_control_due(&self) -> bool {
        // A green that left a suspect waiting did not run its check, and the next may not either.
        self.waiting().any(|suspect| self.last_green > suspect.first_red_ended)
            || self.waiting().filter(|suspect| !suspect.hinted).count() >= 2
            || self.waiting().count() >= MOST_WAITING
    }

    /// The run of the base that would clear the waiting suspects, if there is a reason for one.
    pub(super) fn control_run(&self) -> Option<Experiment> {
        let mut fresh: BTreeSet<String> = self.waiting().map(|suspect| suspect.check.clone()).collect();
        if let Control::Doubted(check) | Control::RedOnce(check) = &self.control {
            fresh.insert(check.clone());
        }
        let caches = if matches!(self.control, Control::RedOnce(_)) { Caches::Wiped } else { Caches::Warm };
        (!fresh.is_empty()).then(|| Experiment { fresh, caches, ..Experiment::of(Vec::new(), Purpose::Control) })
    }

    pub(super) fn control_was_green(&mut self, green_checks: &BTreeSet<String>) {
        self.slots_poisoned |= matches!(self.control, Control::RedOnce(_));
        self.control = Control::Clear;
        for suspect in &mut self.suspects {
            suspect.base_was_green |= green_checks.contains(&suspect.check);
        }
    }

    pub(super) fn control_was_red(&mut self, check: String, run: RunId) {
        self.control = match self.control {
            Control::RedOnce(_) => Control::RedTwice(run),
            _ => Control::RedOnce(check),
        };
    }

    /// `false` if it failed in another way, which starts the count anew.
    pub(super) fn retry_was_red(&mut self, car: EntryId, check: &str, run: RunId) -> bool {
        let Some(suspect) = self.suspects.iter_mut().find(|suspect| suspect.car == car && suspect.check == check)
        else {
            self.acquit(car);
            return false;
        };
        suspect.reds_since_clearing += 1;
        suspect.run = run;
        true
    }

    /// The old base can no longer be gated, so a red on it that needed that proves nothing.
    pub(super) fn base_moved(&mut self) {
        self.suspects.retain(|suspect| suspect.base_was_green);
        self.control = Control::Clear;
    }
}
