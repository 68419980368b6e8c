//! Fair blame: guarantee 5 as code. A car is rejected for the gate only after all of this, in order:
//!
//! 1. It was red as the only car on a base that is green for the check that failed. It is now a suspect.
//! 2. That check then passed on another tree, in a run that began after the red ended and that covered the
//!    suspect's areas. This rules out the machine.
//! 3. The car was red alone `retries` more times, in runs that began after that, and so often in all that no known
//!    flake is a likely cause.
//!
//! The search only finds cars that are red alone. Nothing that it does can shorten this sequence.
//! [`probes`] has the same rules for single tests.

pub(crate) mod probes;

use std::collections::{BTreeSet, HashMap};

use crate::experiment::{Area, Caches, Experiment, Failure};
use crate::flakes::RedStreak;
use crate::id::{EntryId, RunId};
use crate::name::CheckName;
use crate::word::Purpose;

/// Reds that the logs explain are no sign of an outage, until this many suspects wait for a pass.
const MAX_WAITING_SUSPECTS: usize = 6;

/// A point in the order of runs' starts and ends, so that "after" needs no clock.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

impl Moment {
    /// Moves on by one, and gives the new moment.
    pub(crate) fn advance(&mut self) -> Self {
        self.0 += 1;
        *self
    }
}

/// A car that has been red alone.
#[derive(Debug, Clone)]
pub(crate) struct Suspect {
    pub car: EntryId,
    pub check: CheckName,
    pub areas: BTreeSet<Area>,
    pub latest_red: RunId,
    pub first_red_ended: Moment,
    /// The check is known to pass on the base that the car was red on.
    pub base_was_green: bool,
    pub red_retries: u32,
    /// Its reds alone, the first included.
    pub reds: RedStreak,
    /// Its first red was only a probe.
    pub was_probed: bool,
    /// A red log pointed at it.
    pub hinted: bool,
}

/// What is known of the base from gating it with no car.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum BaseHealth {
    /// Nothing speaks against it.
    Trusted,
    /// This check has failed on it, maybe by a flake or before the queue was resumed. It is gated again before any train.
    Doubted(CheckName),
    /// This check was red on it in a warm slot, so it is gated again in a wiped one.
    RedOnce(CheckName),
    /// It was red in a wiped slot too, in this run. The queue has to pause.
    RedTwice(RunId),
    /// The queue is paused because it is red. Nobody is blamed, and each car gets one try as the fix.
    PausedAsRed,
}

#[derive(Debug)]
pub(crate) struct Blame {
    suspects: Vec<Suspect>,
    base_health: BaseHealth,
    base_reds: RedStreak,
    /// Wiping a slot has turned the base from red to green, so some car poisons caches.
    caches_get_poisoned: bool,
    /// When the latest run began that passed each check: anywhere (`None`), and in each area.
    latest_pass: HashMap<(CheckName, Option<Area>), Moment>,
    /// When the latest green run began.
    latest_green: Moment,
    retries: u32,
}

/// The rules.
impl Blame {
    /// Steps 1 and 2.
    fn is_machine_ruled_out(&self, suspect: &Suspect) -> bool {
        let has_passed_since = |area: Option<Area>| {
            self.latest_pass.get(&(suspect.check.clone(), area)).is_some_and(|began| *began > suspect.first_red_ended)
        };
        suspect.base_was_green
            && has_passed_since(None)
            && suspect.areas.iter().cloned().map(Some).all(has_passed_since)
    }

    /// All three steps.
    fn is_proven_bad(&self, suspect: &Suspect) -> bool {
        // Any red so far may have come from a poisoned cache, so at least one must come from a trusted slot.
        let retries = if self.caches_get_poisoned || suspect.was_probed { self.retries.max(1) } else { self.retries };
        self.is_machine_ruled_out(suspect) && suspect.red_retries >= retries && !suspect.reds.may_be_flakes()
    }

    /// The last red of a suspect that has used up its repeats, while the check flakes too often for them to prove anything.
    pub(crate) fn red_without_proof(&self) -> Option<RunId> {
        let is_stuck = |suspect: &&Suspect| suspect.reds.may_be_flakes() && !suspect.reds.is_worth_repeating();
        self.suspects.iter().find(is_stuck).map(|suspect| suspect.latest_red)
    }

    /// A suspect that may be rejected now. There is none while the base itself is in doubt.
    pub(crate) fn culprit(&self) -> Option<&Suspect> {
        if self.base_health != BaseHealth::Trusted {
            return None;
        }
        self.suspects.iter().find(|suspect| self.is_proven_bad(suspect))
    }
}

/// The runs that gather the evidence.
impl Blame {
    /// The runs of step 3 that could start now.
    pub(crate) fn retry_runs(&self) -> impl Iterator<Item = Experiment> {
        let is_due = |suspect: &&Suspect| self.is_machine_ruled_out(suspect) && !self.is_proven_bad(suspect);
        self.suspects.iter().filter(is_due).map(|suspect| Experiment {
            forced: BTreeSet::from([suspect.check.clone()]),
            caches: Caches::Trusted,
            ..Experiment::of(vec![suspect.car], Purpose::Retry)
        })
    }

    /// The run of the base that would give step 2 or settle a doubt. It is `None` if neither is needed.
    pub(crate) fn control_run(&self) -> Option<Experiment> {
        let mut forced: BTreeSet<CheckName> = self.waiting().map(|suspect| suspect.check.clone()).collect();
        if let BaseHealth::Doubted(check) | BaseHealth::RedOnce(check) = &self.base_health {
            forced.insert(check.clone());
        }
        if forced.is_empty() {
            return None;
        }
        Some(Experiment {
            forced,
            suspects: self.waiting().map(|suspect| suspect.car).collect(),
            caches: self.caches_for_base(),
            ..Experiment::of(Vec::new(), Purpose::Control)
        })
    }

    /// The suspects that still wait for step 2.
    fn waiting(&self) -> impl Iterator<Item = &Suspect> {
        self.suspects.iter().filter(|suspect| !self.is_machine_ruled_out(suspect))
    }

    /// Whether trains would be wasted until the base has been gated.
    pub(crate) fn doubts_base(&self) -> bool {
        self.base_health != BaseHealth::Trusted || self.waiting().any(|suspect| !suspect.base_was_green)
    }

    /// Whether to stop hoping that the next train gives step 2 for free.
    pub(crate) fn is_control_due(&self) -> bool {
        // A green that left a suspect waiting did not test what failed, and the next may not either.
        self.waiting().any(|suspect| self.latest_green > suspect.first_red_ended)
            || self.waiting().filter(|suspect| !suspect.hinted && !suspect.was_probed).count() >= 2
            || self.waiting().filter(|suspect| !suspect.was_probed).count() >= MAX_WAITING_SUSPECTS
    }

    /// The caches for a run of the base: its second chance is in a wiped slot.
    pub(crate) fn caches_for_base(&self) -> Caches {
        if matches!(self.base_health, BaseHealth::RedOnce(_)) { Caches::Wiped } else { Caches::Warm }
    }

    /// The caches for a run that would like `wanted`.
    pub(crate) fn safe_caches(&self, wanted: Caches) -> Caches {
        if self.caches_get_poisoned && wanted == Caches::Warm { Caches::Trusted } else { wanted }
    }
}

/// Keeping the evidence.
impl Blame {
    pub(crate) fn new(retries: u32, base_health: BaseHealth) -> Self {
        Self {
            suspects: Vec::new(),
            base_health,
            base_reds: RedStreak::default(),
            caches_get_poisoned: false,
            latest_pass: HashMap::new(),
            latest_green: Moment::default(),
            retries,
        }
    }

    pub(crate) fn base_health(&self) -> &BaseHealth {
        &self.base_health
    }

    pub(crate) fn suspects(&self) -> &[Suspect] {
        &self.suspects
    }

    pub(crate) fn is_suspect(&self, car: &EntryId) -> bool {
        self.suspects.iter().any(|suspect| suspect.car == *car)
    }

    pub(crate) fn add_suspect(&mut self, suspect: Suspect) {
        self.suspects.push(suspect);
    }

    /// Drops the evidence against each car for which `is_cleared` holds.
    pub(crate) fn clear_suspects(&mut self, is_cleared: impl Fn(EntryId) -> bool) {
        self.suspects.retain(|suspect| !is_cleared(suspect.car));
    }

    /// Notes that a run which covered `areas` has passed `checks`.
    pub(crate) fn note_passes(&mut self, checks: &[CheckName], areas: &BTreeSet<Area>, began: Moment) {
        for check in checks {
            for area in areas.iter().cloned().map(Some).chain([None]) {
                let latest = self.latest_pass.entry((check.clone(), area)).or_default();
                *latest = began.max(*latest);
            }
        }
    }

    pub(crate) fn note_green(&mut self, began: Moment) {
        self.latest_green = began.max(self.latest_green);
    }

    /// Counts a red retry. If another check failed this time, the car stops being a suspect and this gives `false`.
    pub(crate) fn note_red_retry(&mut self, car: EntryId, failure: &Failure, run: RunId) -> bool {
        self.suspects.retain(|suspect| suspect.car != car || suspect.check == failure.check);
        let Some(suspect) = self.suspects.iter_mut().find(|suspect| suspect.car == car) else { return false };
        suspect.red_retries += 1;
        suspect.reds.add(&failure.tests, &failure.flakes);
        suspect.latest_red = run;
        true
    }

    pub(crate) fn note_green_base(&mut self, green_checks: &BTreeSet<CheckName>) {
        if matches!(self.base_health, BaseHealth::RedOnce(_)) {
            self.caches_get_poisoned = true;
        }
        self.base_health = BaseHealth::Trusted;
        self.base_reds = RedStreak::default();
        for suspect in &mut self.suspects {
            suspect.base_was_green |= green_checks.contains(&suspect.check);
        }
    }

    /// While a known flake explains its reds, the base is only gated again. Its last chance is in a wiped slot.
    pub(crate) fn note_red_base(&mut self, failure: Failure, run: RunId) {
        self.base_reds.add(&failure.tests, &failure.flakes);
        self.base_health = match self.base_health {
            BaseHealth::RedOnce(_) => BaseHealth::RedTwice(run),
            _ if self.base_reds.is_worth_repeating() && !failure.flakes.is_out_of_order() => {
                BaseHealth::Doubted(failure.check)
            }
            _ => BaseHealth::RedOnce(failure.check),
        };
    }

    /// Tests of this check have failed on the base in probes.
    pub(crate) fn doubt_base(&mut self, check: CheckName) {
        if self.base_health == BaseHealth::Trusted {
            self.base_health = BaseHealth::Doubted(check);
        }
    }

    /// Cars have landed. The old base can no longer be gated, so a suspect that still needed that is let go.
    pub(crate) fn note_new_base(&mut self) {
        self.suspects.retain(|suspect| suspect.base_was_green);
        self.base_health = BaseHealth::Trusted;
        self.base_reds = RedStreak::default();
    }
}
