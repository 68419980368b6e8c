//! The search for bad cars, one step at a time. It can be played forward on imagined verdicts.

use std::collections::{HashMap, HashSet};

use super::experience::Odds;
use super::experiment::Experiment;
use crate::model::{EntryId, Purpose, RunId};

pub(crate) type Parents = HashMap<EntryId, Vec<EntryId>>;

/// Cars that are red together on the current base.
#[derive(Debug, Clone)]
pub(super) struct Red {
    pub cars: Vec<EntryId>,
    pub run: RunId,
    pub check: Option<String>,
    pub hint: Option<EntryId>,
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
        red.hint = red.hint.filter(|hint| !landed.contains(hint));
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
    pub parents: &'a Parents,
    pub odds: Odds,
    pub max_cars: usize,
}

impl Search<'_> {
    fn smallest_red(&self) -> Option<&Red> {
        self.reds.iter().min_by_key(|red| red.cars.len())
    }

    pub(super) fn next(&self) -> Option<Experiment> {
        let Some(smallest) = self.smallest_red() else {
            let size = self.odds.train_size(self.line.len(), self.max_cars);
            return (size > 0).then(|| Experiment::of(self.line[..size].to_vec(), Purpose::Train));
        };
        // A hint that is still open after a smaller red comes first: its car has been left behind.
        let hinted = self.reds.iter().filter(|_| self.odds.follow_hints);
        let followed =
            hinted.filter_map(|red| Some((red, self.follow_hint(red)?))).max_by_key(|(red, _)| red.cars.len());
        let (red, cars, purpose) = match followed {
            Some((red, cars)) => (red, cars, Purpose::Hint),
            None => (smallest, smallest.cars[..self.odds.split(smallest.cars.len())].to_vec(), Purpose::Search),
        };
        Some(Experiment { first: red.check.clone(), ..Experiment::of(cars, purpose) })
    }

    /// The train without the hinted car; or, once that is red too, the hinted car alone.
    fn follow_hint(&self, red: &Red) -> Option<Vec<EntryId>> {
        let hint = red.hint?;
        let rest = without(&red.cars, self.parents, |car| *car == hint);
        let is_open = |cars: &Vec<EntryId>| !cars.is_empty() && !self.reds.iter().any(|red| includes(cars, &red.cars));
        [rest, with_ancestors(hint, &red.cars, self.parents)].into_iter().find(is_open)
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
            Some(red) if experiment.purpose != Purpose::Hint => {
                self.odds.prefix_good(experiment.cars.len(), red.cars.len())
            }
            _ => self.odds.all_good(experiment.cars.len()),
        }
    }

    pub(super) fn after_green(&self, cars: &[EntryId]) -> Self {
        let mut next = self.clone();
        next.line.retain(|car| !cars.contains(car));
        carry_over(&mut next.reds, cars);
        next.setting_suspects_aside()
    }

    pub(super) fn after_red(&self, cars: &[EntryId]) -> Self {
        let mut next = self.clone();
        next.reds.push(Red { cars: cars.to_vec(), run: RunId(0), check: None, hint: None, ended: 0, inferred: false });
        next.setting_suspects_aside()
    }

    fn setting_suspects_aside(mut self) -> Self {
        while let Some(suspect) = self.smallest_red().filter(|red| red.cars.len() == 1).map(|red| red.cars[0]) {
            self.line = without(&self.line, self.parents, |car| *car == suspect);
            self.reds.retain(|red| !red.cars.contains(&suspect));
        }
        self
    }
}
