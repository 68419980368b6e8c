//! The best next run from one position of the search, and the positions that its verdicts would lead to.

use std::rc::Rc;

use super::odds::Odds;
use crate::blame::Moment;
use crate::cars::{Parents, includes, with_ancestors, without};
use crate::experiment::{Experiment, Failure};
use crate::id::{EntryId, RunId};
use crate::word::Purpose;

/// The chance that a train is green although a log has pointed at one of its cars.
const GREEN_DESPITE_A_HINT: f64 = 0.2;

/// Cars that are red together on the current base.
#[derive(Debug, Clone)]
pub(super) struct Red {
    pub cars: Vec<EntryId>,
    pub run: RunId,
    pub failure: Rc<Failure>,
    pub ended: Moment,
    /// Cars have left this list by landing, so it was never built as it now reads.
    pub is_inferred: bool,
}

/// Carries red lists over a landing: what remains of one is red on the new base.
pub(super) fn carry_over(reds: &mut Vec<Red>, landed: &[EntryId]) {
    reds.retain(|red| red.cars.len() > landed.len() && includes(&red.cars, landed));
    for red in reds {
        red.cars.retain(|car| !landed.contains(car));
        red.is_inferred = true;
    }
}

/// One position of the search, real or imagined.
#[derive(Debug, Clone)]
pub(super) struct Position<'a> {
    /// The cars that are free to ride, in order.
    pub line: Vec<EntryId>,
    pub reds: Vec<Red>,
    /// Cars that red logs have pointed at and that have yet to ride alone, latest hint last.
    pub likely_bad: Vec<EntryId>,
    pub parents: &'a Parents,
    pub odds: Odds,
    pub max_cars: usize,
}

impl Position<'_> {
    fn smallest_red(&self) -> Option<&Red> {
        self.reds.iter().min_by_key(|red| red.cars.len())
    }

    pub(super) fn next(&self) -> Option<Experiment> {
        let Some(red) = self.smallest_red() else { return self.next_train() };
        let (cars, purpose) = match self.follow_hints(&red.cars) {
            Some(cars) => (cars, Purpose::Hint),
            None => (red.cars[..self.odds.split(red.cars.len())].to_vec(), Purpose::Search),
        };
        Some(Experiment { first: Some(red.failure.check.clone()), ..Experiment::of(cars, purpose) })
    }

    /// A car that was pointed at rides alone, after those ahead of it: if it is red only together
    /// with one of them, the earlier has landed by then.
    fn next_train(&self) -> Option<Experiment> {
        let first = *self.line.first()?;
        if self.likely_bad.contains(&first) {
            return Some(Experiment::of(vec![first], Purpose::Hint));
        }
        let mut cars = self.without_likely_bad(&self.line);
        cars.truncate(self.odds.train_size(cars.len(), self.max_cars));
        Some(Experiment::of(cars, Purpose::Train))
    }

    fn without_likely_bad(&self, cars: &[EntryId]) -> Vec<EntryId> {
        without(cars, self.parents, |car| self.likely_bad.contains(car))
    }

    /// The red train without the cars pointed at. If too much rests on hints, one of them is tested first.
    fn follow_hints(&self, red: &[EntryId]) -> Option<Vec<EntryId>> {
        let has_hint = red.iter().any(|car| self.likely_bad.contains(car));
        let must_check = self.likely_bad.len() > self.odds.hints_on_trust(red.len());
        let mut candidates = Vec::new();
        // The oldest, since the later reds were without it and so stay useful if it is bad.
        if must_check && let Some(&oldest) = self.likely_bad.first() {
            candidates.push(with_ancestors(oldest, &self.line, self.parents));
        }
        if has_hint {
            candidates.extend([self.without_likely_bad(red), red[..1].to_vec()]);
        }
        let is_untested =
            |cars: &Vec<EntryId>| !cars.is_empty() && !self.reds.iter().any(|red| includes(cars, &red.cars));
        candidates.into_iter().find(is_untested)
    }

    /// Whether a run of these cars would move the search on.
    pub(super) fn is_informative(&self, cars: &[EntryId]) -> bool {
        match self.smallest_red() {
            _ if cars.is_empty() => false,
            Some(red) => cars.len() < red.cars.len() && red.cars.starts_with(cars),
            None => includes(&self.line, cars),
        }
    }

    pub(super) fn chance_of_green(&self, experiment: &Experiment) -> f64 {
        match self.smallest_red() {
            _ if experiment.cars.iter().any(|car| self.likely_bad.contains(car)) => GREEN_DESPITE_A_HINT,
            Some(red) if experiment.purpose != Purpose::Hint => {
                self.odds.prefix_good(experiment.cars.len(), red.cars.len())
            }
            _ => self.odds.all_good(experiment.cars.len()),
        }
    }

    pub(super) fn after_green(&self, cars: &[EntryId]) -> Self {
        let mut next = self.clone();
        next.line.retain(|car| !cars.contains(car));
        next.likely_bad.retain(|car| !cars.contains(car));
        carry_over(&mut next.reds, cars);
        next.setting_suspects_aside()
    }

    pub(super) fn after_red(&self, cars: &[EntryId]) -> Self {
        let mut next = self.clone();
        // An imagined red has no run of its own, and is likely to fail as the last real one did.
        let failure = self.smallest_red().map(|red| Rc::clone(&red.failure)).unwrap_or_default();
        next.reds.push(Red {
            cars: cars.to_vec(),
            run: RunId(0),
            failure,
            ended: Moment::default(),
            is_inferred: false,
        });
        next.setting_suspects_aside()
    }

    fn setting_suspects_aside(mut self) -> Self {
        while let Some(suspect) = self.smallest_red().filter(|red| red.cars.len() == 1).map(|red| red.cars[0]) {
            self.line = without(&self.line, self.parents, |car| *car == suspect);
            self.likely_bad.retain(|car| *car != suspect);
            self.reds.retain(|red| !red.cars.contains(&suspect));
        }
        self
    }
}
