//! How the planner takes news: of the queue, of runs that start and end, and of landings.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::{Base, Planner, Running, Settings};
use crate::blame::{BaseHealth, Blame, Moment, Suspect};
use crate::cars::{Car, Parents, is_train, without};
use crate::experiment::{Area, Experiment, Failure, PastEntry, Verdict};
use crate::flakes::RedStreak;
use crate::id::{EntryId, RunId};
use crate::name::CheckName;
use crate::probing::{Finding, Probing, WholeRed};
use crate::search::{RedAlone, Search};
use crate::test_result::TestResults;
use crate::word::Purpose;

impl Planner {
    pub(crate) fn new(settings: Settings, past: Vec<PastEntry>, base: Base, health: BaseHealth) -> Self {
        Self {
            settings,
            base,
            queue: Vec::new(),
            parents: Parents::new(),
            areas: HashMap::new(),
            tried_on_red_base: HashSet::new(),
            repeated_tries: HashMap::new(),
            blocked_by: HashMap::new(),
            running: Vec::new(),
            greens: Vec::new(),
            search: Search::new(past),
            probing: Probing::new(settings.retries),
            probed_culprits: Vec::new(),
            riding_later: HashSet::new(),
            probed_reds: HashMap::new(),
            blame: Blame::new(settings.retries, health),
            now: Moment::default(),
        }
    }

    /// Replaces the queue. What was known of cars that are no longer in it is forgotten.
    pub(crate) fn set_queue(&mut self, cars: Vec<Car>) {
        self.queue = cars.iter().map(|car| car.id).collect();
        self.parents.clear();
        for Car { id, mut parents, was_tried_on_red_base } in cars {
            if was_tried_on_red_base {
                self.tried_on_red_base.insert(id);
            }
            // No train could hold a car behind a parent that is not ahead, so no verdict on it would count.
            parents.retain(|parent| self.parents.contains_key(parent));
            parents.sort();
            parents.dedup();
            self.parents.insert(id, parents);
        }
        self.forget_departed_cars();
    }

    fn forget_departed_cars(&mut self) {
        let parents = &self.parents;
        let is_queued = |car: &EntryId| parents.contains_key(car);
        self.blocked_by.retain(|car, blockers| is_queued(car) && blockers.iter().all(is_queued));
        self.areas.retain(|car, _| is_queued(car));
        self.probed_reds.retain(|car, _| is_queued(car));
        self.greens.retain(|cars| is_train(cars, parents));
        self.search.keep_only(parents);
        self.probing.leave_out(|car| !is_queued(car), parents);
        self.probed_culprits.retain(|(car, _)| is_queued(car));
        self.blame.clear_suspects(|car| !is_train(&[car], parents));
    }

    /// `car` cannot be replayed behind `blockers`, and waits to see whether they land.
    pub(crate) fn note_conflict(&mut self, car: EntryId, blockers: Vec<EntryId>) {
        // With nobody to wait for, it would wait for ever.
        if !blockers.is_empty() {
            self.blocked_by.insert(car, blockers);
        }
        self.forget_verdicts_with(car);
    }

    /// The car cannot ride for now, so the trains that it was in cannot be built again.
    pub(crate) fn forget_verdicts_with(&mut self, car: EntryId) {
        self.greens.retain(|cars| !cars.contains(&car));
        self.search.forget_reds_with(car);
        self.probing.leave_out(|other| *other == car, &self.parents);
    }

    pub(crate) fn note_started(&mut self, run: RunId, experiment: Experiment, areas: Vec<(EntryId, BTreeSet<Area>)>) {
        self.areas.extend(areas);
        if experiment.cars.iter().any(|car| self.riding_later.contains(car)) {
            // Nothing else was left to ride.
            self.riding_later.clear();
        }
        let covered = experiment.cars.iter().chain(&experiment.suspects);
        let areas = covered.filter_map(|car| self.areas.get(car)).flatten().cloned().collect();
        self.running.push(Running { run, experiment, began: self.now.advance(), areas, is_on_current_base: true });
    }

    /// Every check of these cars has passed on their tree before.
    pub(crate) fn note_known_green(&mut self, cars: Vec<EntryId>) {
        self.greens.push(cars);
    }

    pub(crate) fn forget_green(&mut self, cars: &[EntryId]) {
        self.greens.retain(|green| green != cars);
    }

    /// Forgets a run that has ended, and gives its experiment if it was still waited for.
    pub(crate) fn note_no_verdict(&mut self, run: RunId) -> Option<Experiment> {
        self.take_run(run).map(|running| running.experiment)
    }

    fn take_run(&mut self, run: RunId) -> Option<Running> {
        let position = self.running.iter().position(|running| running.run == run)?;
        Some(self.running.remove(position))
    }

    /// Takes a run's verdict. If that used up a car's try on a red base, this gives the car.
    pub(crate) fn note_verdict(&mut self, run: RunId, Verdict { passed, failure }: Verdict) -> Option<EntryId> {
        let Running { experiment, began, areas, is_on_current_base, .. } = self.take_run(run)?;
        let Experiment { cars, purpose, forced, .. } = experiment;
        self.now.advance();
        self.blame.note_passes(&passed, &areas, began);
        if failure.is_none() {
            self.blame.note_green(began);
        }
        match (purpose, failure) {
            (Purpose::Retry, None) => {
                self.blame.clear_suspects(|car| cars.contains(&car));
                if is_on_current_base {
                    self.greens.push(cars);
                }
            }
            (Purpose::Retry, Some(failure)) => {
                let failed_as_before = cars.iter().all(|&car| self.blame.note_red_retry(car, &failure, run));
                if !failed_as_before && is_on_current_base {
                    self.note_red(cars, run, failure);
                }
            }
            _ if !is_on_current_base => {}
            (Purpose::Control, None) => {
                self.base.green_checks.extend(passed.into_iter().chain(forced));
                self.blame.note_green_base(&self.base.green_checks);
            }
            (Purpose::Control | Purpose::Sync, Some(failure)) => self.blame.note_red_base(failure, run),
            (Purpose::Rescue, Some(failure)) => {
                let tried = *cars.last()?;
                if self.is_try_worth_repeating(tried, &failure) {
                    return None;
                }
                self.tried_on_red_base.insert(tried);
                return Some(tried);
            }
            (_, None) => self.greens.push(cars),
            (_, Some(failure)) => self.note_red(cars, run, failure),
        }
        self.forget_departed_cars();
        None
    }

    /// A known flake does not use up a car's try on a red base. But that test may be the very one that the base has
    /// broken, so once repeats have been in vain for one car, the others get none.
    fn is_try_worth_repeating(&mut self, car: EntryId, failure: &Failure) -> bool {
        let was_in_vain = self.repeated_tries.keys().any(|other| self.tried_on_red_base.contains(other));
        let mut reds = self.repeated_tries.get(&car).cloned().unwrap_or_default();
        reds.add(&failure.tests, &failure.flakes);
        let is_worth_it = reds.is_worth_repeating() && !was_in_vain && !failure.flakes.is_out_of_order();
        if is_worth_it {
            self.repeated_tries.insert(car, reds);
        }
        is_worth_it
    }

    fn note_red(&mut self, cars: Vec<EntryId>, run: RunId, failure: Failure) {
        if let Some(hint) = failure.hint {
            self.search.note_hint(hint);
        }
        let is_explained = cars.iter().any(|car| self.blame.is_suspect(car) || self.is_blocked(*car));
        if !is_explained {
            let findings = self.probing.note_red(WholeRed { cars, run, failure, ended: self.now }, &self.parents);
            for &car in self.probing.cars() {
                *self.probed_reds.entry(car).or_default() += 1;
            }
            self.take_findings(findings);
        }
    }

    /// Takes a probe's results. There are none if it left no report.
    pub(crate) fn note_probe(&mut self, run: RunId, results: Option<&TestResults>, took: Duration) {
        if !self.take_run(run).is_some_and(|running| self.still_matters(&running)) {
            return;
        }
        self.now.advance();
        let findings = self.probing.note_probe(run, results, took, &self.parents);
        self.take_findings(findings);
    }

    /// If these are the cars of the next probe, which cannot be assembled, leaves the red to whole runs and gives `true`.
    pub(crate) fn give_up_probing(&mut self, cars: &[EntryId]) -> bool {
        let is_for_probe = self.probing.next().is_some_and(|probe| probe.cars == cars);
        if is_for_probe {
            let findings = self.probing.give_up(&self.parents);
            self.take_findings(findings);
        }
        is_for_probe
    }

    fn take_findings(&mut self, findings: Vec<Finding>) {
        for finding in findings {
            match finding {
                Finding::Culprit { car, run } => self.probed_culprits.push((car, run)),
                Finding::Suspect { car, run, failure } => {
                    self.search.forget_reds_with(car);
                    self.add_suspect(RedAlone { car, run, failure, ended: self.now, hinted: false }, true);
                }
                Finding::RidesLater(car) => {
                    self.search.forget_reds_with(car);
                    self.riding_later.insert(car);
                }
                Finding::FailsOnBase(check) => self.blame.doubt_base(check),
                Finding::Unexplained(WholeRed { cars, run, failure, ended }) => {
                    self.probed_reds.clear();
                    self.search.note_red(cars, run, failure, ended, self.blame.suspects());
                    self.collect_suspects();
                }
            }
        }
    }

    /// Takes the answer to `Decision::Compare`.
    pub(crate) fn note_comparison(&mut self, run: RunId, is_same_tree: bool) {
        self.search.note_comparison(run, is_same_tree);
        self.collect_suspects();
    }

    /// Hands each car that the search has found red alone over to the rules of blame.
    fn collect_suspects(&mut self) {
        while let Some(red) = self.search.take_red_alone() {
            self.add_suspect(red, false);
        }
    }

    fn add_suspect(&mut self, RedAlone { car, run, failure, ended, hinted }: RedAlone, was_probed: bool) {
        let mut reds = RedStreak::default();
        reds.add(&failure.tests, &failure.flakes);
        self.probing.leave_out(|other| *other == car, &self.parents);
        self.blame.add_suspect(Suspect {
            car,
            areas: self.areas.get(&car).cloned().unwrap_or_default(),
            latest_red: run,
            first_red_ended: ended,
            base_was_green: self.base.green_checks.contains(&failure.check),
            red_retries: 0,
            reds,
            was_probed,
            hinted,
            check: failure.check,
        });
    }

    /// The cars have landed, and their tip is the new base. `green_checks` are known to pass on it.
    pub(crate) fn note_landed(&mut self, cars: &[EntryId], green_checks: BTreeSet<CheckName>) {
        self.base = Base { green_checks, is_unpublished: false };
        self.blame.note_new_base();
        self.search.note_landed(cars);
        self.riding_later.clear();
        self.tried_on_red_base.clear();
        self.repeated_tries.clear();
        self.greens.retain_mut(|green| strip_landed(green, cars));
        for running in &mut self.running {
            running.is_on_current_base = running.is_on_current_base
                && !matches!(running.experiment.purpose, Purpose::Rescue | Purpose::Probe)
                && strip_landed(&mut running.experiment.cars, cars);
        }
        for parents in self.parents.values_mut() {
            parents.retain(|parent| !cars.contains(parent));
        }
        self.probing.note_landed(cars, &self.parents);
        self.remove(cars);
    }

    /// The gate has rejected the car.
    pub(crate) fn note_rejected(&mut self, car: EntryId) {
        if !self.was_found_by_probes(car) {
            self.search.note_rejected(car);
        }
        self.remove(&[car]);
    }

    /// Takes the cars out of the queue, with all that still depend on them.
    fn remove(&mut self, cars: &[EntryId]) {
        self.queue = without(&self.queue, &self.parents, |car| cars.contains(car));
        let remaining: HashSet<&EntryId> = self.queue.iter().collect();
        self.parents.retain(|car, _| remaining.contains(car));
        self.forget_departed_cars();
    }
}

/// If `train` is the landed cars and more, leaves only those more in it, and gives `true`.
fn strip_landed(train: &mut Vec<EntryId>, landed: &[EntryId]) -> bool {
    let goes_further = train.len() > landed.len() && train.starts_with(landed);
    if goes_further {
        train.drain(..landed.len());
    }
    goes_further
}
