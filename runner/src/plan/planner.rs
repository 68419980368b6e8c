//! Holds what is known, and joins the search with the rules of blame.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::blame::{Blame, Control, Suspect};
use super::experience::{Experience, Odds, Outcome};
use super::experiment::{Base, Car, Decision, Experiment, Failure, Settings};
use super::search::{Parents, Red, Search, carry_over, includes, with_ancestors, without};
use super::speculate::most_needed;
use crate::gate::Caches;
use crate::model::{EntryId, Purpose, RunId};

#[derive(Debug)]
struct Running {
    run: RunId,
    experiment: Experiment,
    started: u64,
    /// Its cars still stand on the current base.
    on_base: bool,
}

#[derive(Debug)]
pub struct Planner {
    settings: Settings,
    experience: Experience,
    base: Base,
    /// In riding order.
    queue: Vec<EntryId>,
    parents: Parents,
    tried: HashSet<EntryId>,
    /// Cars that wait for the fate of those that they conflict with.
    holds: HashMap<EntryId, Vec<EntryId>>,
    /// Every car that a log has pointed at, so that hints can be scored.
    hinted: HashSet<EntryId>,
    /// Those of them that the search treats as likely bad.
    pointed_at: Vec<EntryId>,
    running: Vec<Running>,
    greens: Vec<Vec<EntryId>>,
    reds: Vec<Red>,
    blame: Blame,
    is_winding_down: bool,
    /// Counts starts and ends, so that "after" needs no clock.
    events: u64,
}

impl Planner {
    pub fn new(settings: Settings, history: Vec<Outcome>, base: Base) -> Self {
        Self {
            settings,
            experience: Experience::new(history),
            blame: Blame::new(settings.retries, base.doubted.clone()),
            base,
            queue: Vec::new(),
            parents: Parents::new(),
            tried: HashSet::new(),
            holds: HashMap::new(),
            hinted: HashSet::new(),
            pointed_at: Vec::new(),
            running: Vec::new(),
            greens: Vec::new(),
            reds: Vec::new(),
            is_winding_down: false,
            events: 0,
        }
    }

    /// The cars in riding order, each after its parents. What was known of absent ones is dropped.
    pub fn set_queue(&mut self, cars: Vec<Car>) {
        self.queue = cars.iter().map(|car| car.id).collect();
        self.tried.extend(cars.iter().filter(|car| car.tried).map(|car| car.id));
        self.parents.clear();
        for Car { id, mut parents, .. } in cars {
            // No train could hold a car behind a parent that is not ahead, so no verdict on it would count.
            parents.retain(|parent| self.parents.contains_key(parent));
            parents.sort();
            parents.dedup();
            self.parents.insert(id, parents);
        }
        self.forget_invalid();
    }

    fn forget_invalid(&mut self) {
        let parents = &self.parents;
        self.holds.retain(|car, ahead| parents.contains_key(car) && ahead.iter().all(|car| parents.contains_key(car)));
        self.pointed_at.retain(|car| parents.contains_key(car));
        self.greens.retain(|cars| is_train(cars, parents));
        self.reds.retain(|red| is_train(&red.cars, parents));
        self.blame.suspects.retain(|suspect| is_train(&[suspect.car], parents));
    }

    /// `car` cannot be replayed behind `ahead`, and so waits for their fate.
    pub fn conflict(&mut self, car: EntryId, ahead: Vec<EntryId>) {
        // With nobody to wait for, it would wait for ever.
        self.holds.extend((!ahead.is_empty()).then_some((car, ahead)));
        self.greens.retain(|cars| !cars.contains(&car));
        self.reds.retain(|red| !red.cars.contains(&car));
    }

    pub fn is_held(&self, car: EntryId) -> bool {
        self.holds.contains_key(&car)
    }

    pub fn decide(&self) -> Option<Decision> {
        if let Some(longest) = self.greens.iter().max_by_key(|cars| cars.len()) {
            return Some(Decision::Land(longest.clone()));
        }
        if let Some(red) = self.reds.iter().find(|red| red.cars.len() == 1) {
            return Some(Decision::Compare { car: red.cars[0], run: red.run });
        }
        self.blame.decision().filter(|_| !self.base.red)
    }

    /// The run to start now, if a slot is free and one is worth it. Ask only when `decide` has nothing.
    pub fn next(&self) -> Option<Experiment> {
        if self.running.len() >= self.settings.slots {
            return None;
        }
        let is_new = |wanted: &Experiment| {
            let is_same = |other: &Experiment| (&other.cars, other.purpose) == (&wanted.cars, wanted.purpose);
            !self.running.iter().any(|running| is_same(&running.experiment))
        };
        let mut experiment = if self.base.red {
            self.rescues().find(is_new)
        } else if self.base.unpublished {
            let caches = if matches!(self.blame.control, Control::RedOnce(_)) { Caches::Wiped } else { Caches::Warm };
            Some(Experiment { caches, ..Experiment::of(Vec::new(), Purpose::Sync) }).filter(is_new)
        } else if self.queue.is_empty() {
            None
        } else if self.blame.doubts_base() {
            self.blame.control_run().filter(is_new)
        } else {
            let control = self.blame.control_run().filter(|_| self.blame.is_control_due()).filter(is_new);
            let last_resort = || self.blame.control_run().filter(|_| self.searching().next().is_none()).filter(is_new);
            control
                .or_else(|| self.blame.retries_due().find(is_new))
                .or_else(|| self.search_step())
                .or_else(last_resort)
        }?;
        if self.blame.slots_poisoned && experiment.caches == Caches::Warm {
            experiment.caches = Caches::Trusted;
        }
        Some(experiment)
    }

    /// On a red base each car gets one try, newest first, since the newest is likeliest to be the fix.
    fn rescues(&self) -> impl Iterator<Item = Experiment> {
        let mut untried = without(&self.queue, &self.parents, |car| self.is_held(*car));
        untried.retain(|car| !self.tried.contains(car));
        untried.sort();
        let rescue = |car| Experiment::of(with_ancestors(car, &self.queue, &self.parents), Purpose::Rescue);
        untried.into_iter().rev().map(rescue)
    }

    fn searching(&self) -> impl Iterator<Item = &[EntryId]> {
        let is_search = |purpose| !matches!(purpose, Purpose::Retry | Purpose::Control);
        let runs = self.running.iter().filter(move |running| running.on_base && is_search(running.experiment.purpose));
        runs.map(|running| running.experiment.cars.as_slice())
    }

    fn odds(&self) -> Odds {
        self.experience.odds(self.blame.likely_outcomes())
    }

    fn search_step(&self) -> Option<Experiment> {
        let mut line = without(&self.queue, &self.parents, |car| self.is_held(*car) || self.blame.is_suspect(car));
        line.truncate(self.settings.max_cars.saturating_mul(self.settings.slots + 1));
        let (odds, max_cars) = (self.odds(), self.settings.max_cars);
        let pointed_at = if odds.follow_hints { self.pointed_at.clone() } else { Vec::new() };
        let search = Search { line, reds: self.reds.clone(), pointed_at, parents: &self.parents, odds, max_cars };
        most_needed(search, &self.searching().collect::<Vec<_>>())
            .filter(|experiment| !self.is_winding_down || experiment.purpose != Purpose::Train)
    }

    /// Starts no new train, but sees the search and its suspects through, so that the base can then be replaced.
    pub fn wind_down(&mut self) {
        self.is_winding_down = true;
    }

    pub fn is_winding_down(&self) -> bool {
        self.is_winding_down
    }

    pub fn started(&mut self, run: RunId, experiment: Experiment) {
        self.events += 1;
        self.running.push(Running { run, experiment, started: self.events, on_base: true });
    }

    /// Every check of these cars has passed before, so no run is needed.
    pub fn known_green(&mut self, cars: Vec<EntryId>) {
        self.greens.push(cars);
    }

    /// The cars could not be published as they were gated.
    pub fn forget_green(&mut self, cars: &[EntryId]) {
        self.greens.retain(|green| green != cars);
    }

    /// Takes out the runs that no longer matter, for the caller to end.
    pub fn take_obsolete(&mut self) -> Vec<RunId> {
        let matters = |Running { experiment: Experiment { cars, purpose, .. }, on_base, .. }: &Running| match purpose {
            // Red alone on an earlier green base is evidence all the same.
            Purpose::Retry => cars.iter().all(|car| self.blame.is_suspect(car)),
            Purpose::Control => *on_base && self.blame.control_run().is_some(),
            _ => {
                *on_base
                    && is_train(cars, &self.parents)
                    && !cars.iter().any(|car| self.blame.is_suspect(car))
                    && !self.reds.iter().any(|red| includes(cars, &red.cars))
            }
        };
        let obsolete: Vec<RunId> =
            self.running.iter().filter(|running| !matters(running)).map(|running| running.run).collect();
        self.running.retain(|running| !obsolete.contains(&running.run));
        obsolete
    }

    /// The run ended without a verdict.
    pub fn abandoned(&mut self, run: RunId) {
        self.running.retain(|running| running.run != run);
    }

    /// `passed` are the checks that really ran and passed; `failure` is absent if the run was green.
    pub fn finished(&mut self, run: RunId, passed: &[String], failure: Option<Failure>) {
        let Some(position) = self.running.iter().position(|running| running.run == run) else { return };
        let Running { experiment: Experiment { cars, purpose, fresh, .. }, started, on_base, .. } =
            self.running.remove(position);
        self.events += 1;
        self.blame.note_passes(passed, started, failure.is_none());
        match (purpose, failure) {
            (Purpose::Retry, None) => {
                cars.iter().for_each(|&car| self.blame.acquit(car));
                self.greens.extend(on_base.then_some(cars));
            }
            (Purpose::Retry, Some(failure)) => {
                if !cars.iter().all(|&car| self.blame.retry_was_red(car, &failure.check, run)) && on_base {
                    self.add_red(cars, run, failure);
                }
            }
            _ if !on_base => {}
            (Purpose::Control, None) => {
                self.base.green_checks.extend(passed.iter().cloned().chain(fresh));
                self.blame.control_was_green(&self.base.green_checks);
            }
            (Purpose::Control | Purpose::Sync, Some(failure)) => self.blame.control_was_red(failure.check, run),
            (Purpose::Rescue, Some(_)) => self.tried.extend(cars.last()),
            (_, None) => self.greens.push(cars),
            (_, Some(failure)) => self.add_red(cars, run, failure),
        }
        self.forget_invalid();
    }

    fn add_red(&mut self, cars: Vec<EntryId>, run: RunId, Failure { check, hint }: Failure) {
        self.hinted.extend(hint);
        if !cars.iter().any(|car| self.blame.is_suspect(car) || self.is_held(*car)) {
            if let Some(hint) = hint.filter(|hint| cars.contains(hint) && self.odds().follow_hints) {
                self.pointed_at.retain(|car| *car != hint);
                self.pointed_at.push(hint);
            }
            self.reds.push(Red { cars, run, check: Some(check), ended: self.events, inferred: false });
            self.name_suspects();
        }
    }

    /// A car that was red alone is set aside, and explains every red that it was in.
    fn name_suspects(&mut self) {
        while let Some(red) = self.reds.iter().find(|red| red.cars.len() == 1 && !red.inferred).cloned() {
            let (car, check) = (red.cars[0], red.check.unwrap_or_default());
            self.reds.retain(|red| !red.cars.contains(&car));
            self.pointed_at.retain(|pointed_at| *pointed_at != car);
            self.blame.suspects.push(Suspect {
                car,
                run: red.run,
                first_red_ended: red.ended,
                base_was_green: self.base.green_checks.contains(&check),
                reds_since_clearing: 0,
                hinted: self.hinted.contains(&car),
                check,
            });
        }
    }

    /// Answers `Decision::Compare`.
    pub fn compared(&mut self, run: RunId, is_same_tree: bool) {
        self.reds.retain(|red| is_same_tree || red.run != run);
        self.reds.iter_mut().filter(|red| red.run == run).for_each(|red| red.inferred = false);
        self.name_suspects();
    }

    /// The cars are the base now. `green_checks` are those known to pass on it.
    pub fn landed(&mut self, cars: &[EntryId], green_checks: BTreeSet<String>) {
        self.base = Base { green_checks, ..Base::default() };
        self.blame.base_moved();
        self.tried.clear();
        carry_over(&mut self.reds, cars);
        let shorten = |list: &mut Vec<EntryId>| {
            let goes_on = list.len() > cars.len() && list.starts_with(cars);
            list.drain(..if goes_on { cars.len() } else { 0 });
            goes_on
        };
        self.greens.retain_mut(shorten);
        for running in &mut self.running {
            running.on_base = running.on_base
                && running.experiment.purpose != Purpose::Rescue
                && shorten(&mut running.experiment.cars);
        }
        self.remove(cars, false);
    }

    /// The gate has rejected the car.
    pub fn rejected(&mut self, car: EntryId) {
        self.remove(&[car], true);
    }

    fn remove(&mut self, cars: &[EntryId], bad: bool) {
        if !bad && cars.iter().any(|car| self.pointed_at.contains(car)) {
            // The other open hints are likely to be as wrong as this one.
            self.pointed_at.clear();
        }
        for car in cars {
            let hinted = self.hinted.remove(car);
            self.experience.add(Outcome { bad, hinted });
        }
        if !bad {
            self.parents.values_mut().for_each(|parents| parents.retain(|parent| !cars.contains(parent)));
        }
        self.queue = without(&self.queue, &self.parents, |car| cars.contains(car));
        let remaining: HashSet<&EntryId> = self.queue.iter().collect();
        self.parents.retain(|car, _| remaining.contains(car));
        self.forget_invalid();
    }
}

/// Whether each car is in the queue, and behind its parents.
fn is_train(cars: &[EntryId], parents: &Parents) -> bool {
    let is_placed = |(position, car)| parents.get(car).is_some_and(|parents| includes(&cars[..position], parents));
    cars.iter().enumerate().all(is_placed)
}
