//! The search: which cars to gate next, so that good ones land and bad ones end up red alone, in few runs.
//!
//! [`Search`] is all that the rest of the crate sees of it. A better or worse search changes how many runs
//! are made, and never who is blamed: that is up to `blame`.

mod odds;
mod speculate;
mod step;

use std::collections::HashSet;
use std::rc::Rc;

use self::odds::{History, Odds};
use self::step::{Position, Red, carry_over};
use crate::blame::{Moment, Suspect};
use crate::cars::{Parents, includes, is_train};
use crate::experiment::{Experiment, Failure, PastEntry};
use crate::id::{EntryId, RunId};

/// What the search may know of the queue when it picks a run.
pub(crate) struct Choices<'a> {
    /// The cars that are free to ride.
    pub line: Vec<EntryId>,
    pub parents: &'a Parents,
    pub suspects: &'a [Suspect],
    /// The cars of each of the search's runs that are under way.
    pub running: Vec<&'a [EntryId]>,
    pub max_cars: usize,
}

/// The search's finding: a car that was red with no other car on the current base.
pub(crate) struct RedAlone {
    pub car: EntryId,
    pub run: RunId,
    pub failure: Failure,
    pub ended: Moment,
    /// A red log pointed at it.
    pub hinted: bool,
}

#[derive(Debug)]
pub(crate) struct Search {
    history: History,
    reds: Vec<Red>,
    /// Every open car that a log has pointed at, so that hints can be scored.
    hinted: HashSet<EntryId>,
    /// Those of them that are treated as likely bad, latest last.
    likely_bad: Vec<EntryId>,
}

impl Search {
    pub(crate) fn new(past: Vec<PastEntry>) -> Self {
        Self { history: History::new(past), reds: Vec::new(), hinted: HashSet::new(), likely_bad: Vec::new() }
    }

    /// The most useful run that is not under way yet.
    pub(crate) fn next(&self, choices: Choices<'_>) -> Option<Experiment> {
        let odds = self.odds(choices.suspects);
        let position = Position {
            line: choices.line,
            reds: self.reds.clone(),
            likely_bad: if odds.follow_hints { self.likely_bad.clone() } else { Vec::new() },
            parents: choices.parents,
            odds,
            max_cars: choices.max_cars,
        };
        speculate::most_needed(position, &choices.running)
    }

    fn odds(&self, suspects: &[Suspect]) -> Odds {
        let found_by_whole_runs = suspects.iter().filter(|suspect| !suspect.was_probed);
        self.history.odds(found_by_whole_runs.map(|suspect| PastEntry { bad: true, hinted: suspect.hinted }))
    }

    /// Whether a run of these cars is bound to be red.
    pub(crate) fn is_known_red(&self, cars: &[EntryId]) -> bool {
        self.reds.iter().any(|red| includes(cars, &red.cars))
    }

    /// Notes a hint for scoring, even if its red teaches nothing else.
    pub(crate) fn note_hint(&mut self, car: EntryId) {
        self.hinted.insert(car);
    }

    pub(crate) fn note_red(
        &mut self,
        cars: Vec<EntryId>,
        run: RunId,
        failure: Failure,
        ended: Moment,
        suspects: &[Suspect],
    ) {
        if let Some(hint) = failure.hint
            && cars.contains(&hint)
            && self.odds(suspects).follow_hints
        {
            self.likely_bad.retain(|car| *car != hint);
            self.likely_bad.push(hint);
        }
        self.reds.push(Red { cars, run, failure: Rc::new(failure), ended, is_inferred: false });
    }

    /// Takes out a car that was red alone. It explains every red that it was in.
    pub(crate) fn take_red_alone(&mut self) -> Option<RedAlone> {
        let red = self.reds.iter().find(|red| red.cars.len() == 1 && !red.is_inferred)?.clone();
        let car = red.cars[0];
        self.forget_reds_with(car);
        self.likely_bad.retain(|other| *other != car);
        let failure = Rc::unwrap_or_clone(red.failure);
        Some(RedAlone { car, run: red.run, failure, ended: red.ended, hinted: self.hinted.contains(&car) })
    }

    /// A red run whose other cars have all landed. It counts as red alone if the base plus this car is its very tree.
    pub(crate) fn last_car_of_a_red(&self) -> Option<(EntryId, RunId)> {
        self.reds.iter().find(|red| red.cars.len() == 1).map(|red| (red.cars[0], red.run))
    }

    /// Takes the answer to `last_car_of_a_red`.
    pub(crate) fn note_comparison(&mut self, run: RunId, is_same_tree: bool) {
        self.reds.retain(|red| is_same_tree || red.run != run);
        for red in self.reds.iter_mut().filter(|red| red.run == run) {
            red.is_inferred = false;
        }
    }

    pub(crate) fn note_landed(&mut self, cars: &[EntryId]) {
        carry_over(&mut self.reds, cars);
        if cars.iter().any(|car| self.likely_bad.contains(car)) {
            // The other open hints are likely to be as wrong as this one.
            self.likely_bad.clear();
        }
        for car in cars {
            self.history.add(PastEntry { bad: false, hinted: self.hinted.remove(car) });
        }
    }

    pub(crate) fn note_rejected(&mut self, car: EntryId) {
        self.history.add(PastEntry { bad: true, hinted: self.hinted.remove(&car) });
    }

    pub(crate) fn forget_reds_with(&mut self, car: EntryId) {
        self.reds.retain(|red| !red.cars.contains(&car));
    }

    /// Forgets what it knows of cars that have left the queue.
    pub(crate) fn keep_only(&mut self, queue: &Parents) {
        self.likely_bad.retain(|car| queue.contains_key(car));
        self.reds.retain(|red| is_train(&red.cars, queue));
    }
}
