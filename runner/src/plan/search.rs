//! The search for bad cars, one step at a time. It can be played forward on imagined verdicts.

use std::collections::{HashMap, HashSet};

use super::experience::Odds;
use super::experiment::Experiment;
use crate::model::{EntryId, Purpose, RunId};

const GREEN_DESPITE_A_HINT: f64 = 0.2;

pub(crate) type Parents = HashMap<EntryId, Vec<EntryId>>;

/// Cars that are red together on the current base.
#[derive(Debug, Clone)]
pub(super) struct Red {
    pub cars: Vec<EntryId>,
    pub run: RunId,
    pub check: Option<String>,
    /// When the run ended, on the planner's count of events.
    pub ended: u64,
    /// Cars have left this list by landing, so it was never built as it now reads.
    pub inferred: bool,
}

pub(super) fn includes(all: &[EntryId], part: &[EntryId]) -> bool {
    part.len() <= all.len() && part.iter().all(|car| all.contains(car))
}

/// Carries red lists over a landing: what remains of one is red on the new base.
pub(super) fn carry_over(reds: &mut Vec<Red>, landed: &[EntryId]) {
    reds.retain(|red| red.cars.len() > landed.len() && includes(&red.cars, landed));
    for red in reds {
        red.cars.retain(|car| !landed.contains(car));
        red.inferred = true;
    }
}

/// `cars` without those for which `left_out` holds, and without all that ride behind those.
pub(super) fn without(cars: &[EntryId], parents: &Parents, left_out: impl Fn(&EntryId) -> bool) -> Vec<EntryId> {
    let mut gone = HashSet::new();
    let mut stays = |car: &EntryId| {
        let goes = left_out(car) || parents.get(car).into_iter().flatten().any(|parent| gone.contains(parent));
        !(goes && gone.insert(*car))
    };
    cars.iter().copied().filter(|car| stays(car)).collect()
}

/// The car behind all of `cars` that it depends on.
pub(crate) fn with_ancestors(car: EntryId, cars: &[EntryId], parents: &Parents) -> Vec<EntryId> {
    let mut needed = HashSet::from([car]);
    for car in cars.iter().rev() {
        if needed.contains(car) {
            needed.extend(parents.get(car).into_iter().flatten());
        }
    }
    cars.iter().copied().filter(|car| needed.contains(car)).collect()
}

#[derive(Debug, Clone)]
pub(super) struct Search<'a> {
    /// The cars that are free to ride, in order.
    pub line: Vec<EntryId>,
    pub reds: Vec<Red>,
    /// Cars that red logs have pointed at and that have yet to ride alone, latest hint last.
    pub pointed_at: Vec<EntryId>,
    pub parents: &'a Parents,
    pub odds: Odds,
    pub max_cars: usize,
}

impl Search<'_> {
    fn smallest_red(&self) -> Option<&Red> {
        self.reds.iter().min_by_key(|red| red.cars.len())
    }

    pub(super) fn next(&self) -> Option<Experiment> {
        let Some(red) = self.smallest_red() else { return self.next_train() };
        let (cars, purpose) = match self.follow_hints(&red.cars) {
            Some(cars) => (cars, Purpose::Hint),
            None => (red.cars[..self.odds.split(red.cars.len())].to_vec(), Purpose::Search),
        };
        Some(Experiment { first: red.check.clone(), ..Experiment::of(cars, purpose) })
    }

    /// A car that was pointed at rides alone, after those ahead of it: if it is red only together
    /// with one of them, the earlier has landed by then.
    fn next_train(&self) -> Option<Experiment> {
        let first = *self.line.first()?;
        if self.pointed_at.contains(&first) {
            return Some(Experiment::of(vec![first], Purpose::Hint));
        }
        let mut cars = self.without_pointed_at(&self.line);
        cars.truncate(self.odds.train_size(cars.len(), self.max_cars));
        Some(Experiment::of(cars, Purpose::Train))
    }

    fn without_pointed_at(&self, cars: &[EntryId]) -> Vec<EntryId> {
        without(cars, self.parents, |car| self.pointed_at.contains(car))
    }

    /// The red train without the cars pointed at. If too much rests on hints, one of them is tested first.
    fn follow_hints(&self, red: &[EntryId]) -> Option<Vec<EntryId>> {
        let has_hint = red.iter().any(|car| self.pointed_at.contains(car));
        let must_check = self.pointed_at.len() > self.odds.hints_on_trust(red.len());
        // The oldest, since the later reds were without it and so stay useful if it is bad.
        let spot_check = self.pointed_at.first().filter(|_| must_check);
        let spot_check = spot_check.map(|&car| with_ancestors(car, &self.line, self.parents));
        let rest = has_hint.then(|| [self.without_pointed_at(red), red[..1].to_vec()]);
        let is_open = |cars: &Vec<EntryId>| !cars.is_empty() && !self.reds.iter().any(|red| includes(cars, &red.cars));
        spot_check.into_iter().chain(rest.into_iter().flatten()).find(is_open)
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
            _ if experiment.cars.iter().any(|car| self.pointed_at.contains(car)) => GREEN_DESPITE_A_HINT,
            Some(red) if experiment.purpose != Purpose::Hint => {
                self.odds.prefix_good(experiment.cars.len(), red.cars.len())
            }
            _ => self.odds.all_good(experiment.cars.len()),
        }
    }

    pub(super) fn after_green(&self, cars: &[EntryId]) -> Self {
        let mut next = self.clone();
        next.line.retain(|car| !cars.contains(car));
        next.pointed_at.retain(|car| !cars.contains(car));
        carry_over(&mut next.reds, cars);
        next.setting_suspects_aside()
    }

    pub(super) fn after_red(&self, cars: &[EntryId]) -> Self {
        let mut next = self.clone();
        next.reds.push(Red { cars: cars.to_vec(), run: RunId(0), check: None, ended: 0, inferred: false });
        next.setting_suspects_aside()
    }

    fn setting_suspects_aside(mut self) -> Self {
        while let Some(suspect) = self.smallest_red().filter(|red| red.cars.len() == 1).map(|red| red.cars[0]) {
            self.line = without(&self.line, self.parents, |car| *car == suspect);
            self.pointed_at.retain(|car| *car != suspect);
            self.reds.retain(|red| !red.cars.contains(&suspect));
        }
        self
    }
}
