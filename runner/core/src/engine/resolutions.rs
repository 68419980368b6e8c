//! A resolution is never the author's fault. Before a car is rejected for a red in which a conflict of its was
//! settled by rule, its own head is gated. If that passes, the car comes back as a conflict.

use std::collections::{BTreeMap, HashSet};

use super::effect::{Effect, Evidence};
use crate::id::{EntryId, RunId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum OwnHead {
    Running(RunId),
    Green,
    Red,
}

#[derive(Debug, Default)]
pub(super) struct Resolutions {
    /// Each run in which a car rode with a conflict settled by rule.
    rides: HashSet<(EntryId, RunId)>,
    own_heads: BTreeMap<EntryId, OwnHead>,
}

impl Resolutions {
    /// What the rejection of `car` for the run `red` rests on; or else the effect that finds that out.
    pub(super) fn evidence(&self, car: EntryId, red: RunId) -> Result<Evidence, Box<Effect>> {
        if !self.rides.contains(&(car, red)) {
            return Ok(Evidence::RedRun(red));
        }
        match self.own_heads.get(&car) {
            None => Err(Box::new(Effect::StartOwnHeadRun { car, red })),
            Some(OwnHead::Running(_)) => Err(Box::new(Effect::Wait)),
            Some(OwnHead::Green) => Ok(Evidence::RedResolution(red)),
            Some(OwnHead::Red) => Ok(Evidence::RedRun(red)),
        }
    }

    pub(super) fn note_rides(&mut self, run: RunId, cars: Vec<EntryId>) {
        self.rides.extend(cars.into_iter().map(|car| (car, run)));
    }

    pub(super) fn note_own_head_started(&mut self, car: EntryId, run: RunId) {
        self.own_heads.insert(car, OwnHead::Running(run));
    }

    /// Takes the verdict of any run.
    pub(super) fn note_verdict(&mut self, run: RunId, is_green: bool) {
        if let Some(own_head) = self.own_heads.values_mut().find(|own_head| **own_head == OwnHead::Running(run)) {
            *own_head = if is_green { OwnHead::Green } else { OwnHead::Red };
        }
    }

    /// Forgets a run that ended with no verdict, and says whether it was of a car's own head.
    pub(super) fn note_no_verdict(&mut self, run: RunId) -> bool {
        let before = self.own_heads.len();
        self.own_heads.retain(|_, own_head| *own_head != OwnHead::Running(run));
        self.own_heads.len() < before
    }

    /// Forgets the cars that have left the queue, and stops their runs.
    pub(super) fn keep_only(&mut self, is_queued: impl Fn(EntryId) -> bool, effects: &mut Vec<Effect>) {
        self.rides.retain(|(car, _)| is_queued(*car));
        self.own_heads.retain(|car, own_head| {
            if !is_queued(*car)
                && let OwnHead::Running(run) = own_head
            {
                effects.push(Effect::StopRun(*run));
            }
            is_queued(*car)
        });
    }
}
