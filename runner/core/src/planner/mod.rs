//! Plans the work on one base: keeps the queue and the runs under way, and joins the two searches with the rules of blame.

mod news;

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::blame::{BaseHealth, Blame, Moment};
use crate::cars::{Parents, is_train, with_ancestors, without};
use crate::experiment::{Area, Experiment};
use crate::flakes::RedStreak;
use crate::id::{EntryId, RunId};
use crate::name::CheckName;
use crate::probing::Probing;
use crate::search::{Choices, Search};
use crate::word::Purpose;

/// After this many reds that probes have put down to others, a car's train takes no newcomers. Under steady load
/// each would bring the next culprit, and nothing would land.
const REDS_BEFORE_TRAIN_CLOSES: u32 = 2;

/// The numbers of the policy that planning depends on.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub max_cars: usize,
    pub retries: u32,
    pub slots: usize,
}

/// What is known of the commit that trains are built on.
#[derive(Debug, Clone)]
pub(crate) struct Base {
    pub green_checks: BTreeSet<CheckName>,
    /// It takes new commits of main into staging, and has yet to pass the gate and land.
    pub is_unpublished: bool,
}

/// Something to do that needs no gate run.
#[derive(Debug)]
pub(crate) enum Decision {
    Land(Vec<EntryId>),
    /// Find out whether the base plus this car is the very tree that was red in this run.
    Compare {
        car: EntryId,
        run: RunId,
    },
    Reject {
        car: EntryId,
        run: RunId,
    },
    PauseAsRed {
        run: RunId,
    },
}

#[derive(Debug)]
struct Running {
    run: RunId,
    experiment: Experiment,
    began: Moment,
    /// The areas that its cars change; for a control, those of its suspects.
    areas: BTreeSet<Area>,
    /// It is `false` once other cars than its own first ones have landed.
    is_on_current_base: bool,
}

#[derive(Debug)]
pub(crate) struct Planner {
    settings: Settings,
    base: Base,
    /// The cars in riding order.
    queue: Vec<EntryId>,
    parents: Parents,
    /// The areas that each car changes, known once it has been in a run.
    areas: HashMap<EntryId, BTreeSet<Area>>,
    tried_on_red_base: HashSet<EntryId>,
    /// The reds of each car whose try on a red base has been repeated.
    repeated_tries: HashMap<EntryId, RedStreak>,
    /// Cars that conflict with cars ahead, and wait until one of those has left the queue.
    blocked_by: HashMap<EntryId, Vec<EntryId>>,
    running: Vec<Running>,
    /// Trains that have passed the gate on the current base.
    greens: Vec<Vec<EntryId>>,
    search: Search,
    probing: Probing,
    /// Cars that probes have proven bad, each with the probe in which it first failed alone.
    probed_culprits: Vec<(EntryId, RunId)>,
    /// Cars that fail only behind others, and stay out of trains until something has landed.
    riding_later: HashSet<EntryId>,
    /// For each car, the red trains that it was in and that probes have followed.
    probed_reds: HashMap<EntryId, u32>,
    blame: Blame,
    now: Moment,
}

/// What to do next.
impl Planner {
    pub(crate) fn decision(&self) -> Option<Decision> {
        if let Some(longest) = self.greens.iter().max_by_key(|cars| cars.len()) {
            return Some(Decision::Land(longest.clone()));
        }
        if let Some((car, run)) = self.search.last_car_of_a_red() {
            return Some(Decision::Compare { car, run });
        }
        if let BaseHealth::RedTwice(run) = *self.blame.base_health() {
            return Some(Decision::PauseAsRed { run });
        }
        if let Some(&(car, run)) = self.probed_culprits.first() {
            return Some(Decision::Reject { car, run });
        }
        if let Some(culprit) = self.blame.culprit() {
            return Some(Decision::Reject { car: culprit.car, run: culprit.latest_red });
        }
        self.blame.red_without_proof().map(|run| Decision::PauseAsRed { run })
    }

    /// The run to start now, if a slot is free and one is worth it. Ask only when there is no `decision`.
    ///
    /// The cars for which `is_set_aside` holds do not ride. Without `may_start_train`, only the search
    /// and the blame that are under way go on.
    pub(crate) fn next_run(
        &self,
        is_set_aside: impl Fn(&EntryId) -> bool,
        may_start_train: bool,
    ) -> Option<Experiment> {
        if self.running.len() >= self.settings.slots {
            return None;
        }
        let cannot_ride = |car: &EntryId| is_set_aside(car) || self.is_blocked(*car);
        let can_start = |wanted: &Experiment| !self.is_under_way(wanted) && !wanted.cars.iter().any(&is_set_aside);
        let control = || self.blame.control_run().filter(can_start);

        let mut experiment = if self.is_base_red() {
            self.rescue_runs(cannot_ride).find(can_start)?
        } else if self.base.is_unpublished {
            let caches = self.blame.caches_for_base();
            Some(Experiment { caches, ..Experiment::of(Vec::new(), Purpose::Sync) }).filter(can_start)?
        } else if self.queue.is_empty() {
            return None;
        } else if self.probing.is_under_way() {
            // A landing would undo what the probes have shown so far, so nothing else starts.
            self.probing.next().filter(can_start)?
        } else if self.blame.doubts_base() {
            control()?
        } else if self.blame.is_control_due()
            && let Some(control) = control()
        {
            control
        } else if let Some(retry) = self.blame.retry_runs().find(can_start) {
            retry
        } else if let Some(step) = self.search_run(cannot_ride)
            && (may_start_train || step.purpose != Purpose::Train)
        {
            step
        } else if self.searching().is_empty() {
            // No train is left that could rule the machine out for free.
            control()?
        } else {
            return None;
        };
        experiment.caches = self.blame.safe_caches(experiment.caches);
        Some(experiment)
    }

    fn is_under_way(&self, wanted: &Experiment) -> bool {
        let mut experiments = self.running.iter().map(|running| &running.experiment);
        experiments.any(|other| other.cars == wanted.cars && other.purpose == wanted.purpose)
    }

    /// On a red base each car gets one try, newest first, since the newest is likeliest to be the fix.
    fn rescue_runs(&self, cannot_ride: impl Fn(&EntryId) -> bool) -> impl Iterator<Item = Experiment> {
        let mut untried = without(&self.queue, &self.parents, cannot_ride);
        untried.retain(|car| !self.tried_on_red_base.contains(car));
        untried.sort();
        untried.into_iter().rev().map(|car| Experiment::of(self.stack_of(car), Purpose::Rescue))
    }

    fn search_run(&self, cannot_ride: impl Fn(&EntryId) -> bool) -> Option<Experiment> {
        let Settings { max_cars, slots, .. } = self.settings;
        let mut line = without(&self.queue, &self.parents, |car| cannot_ride(car) || self.blame.is_suspect(car));
        let riding_now = without(&line, &self.parents, |car| self.riding_later.contains(car));
        if !riding_now.is_empty() {
            line = riding_now;
        }
        line.truncate(max_cars.saturating_mul(slots + 1));
        let has_waited_long = |car| self.probed_reds.get(car).is_some_and(|reds| *reds >= REDS_BEFORE_TRAIN_CLOSES);
        if self.searching().is_empty() && line.iter().any(has_waited_long) {
            line = without(&line, &self.parents, |car| !self.probed_reds.contains_key(car));
        }
        let suspects = self.blame.suspects();
        self.search.next(Choices { line, parents: &self.parents, suspects, running: self.searching(), max_cars })
    }

    /// The cars of each run that the search is waiting for.
    fn searching(&self) -> Vec<&[EntryId]> {
        let is_for_search = |running: &&Running| {
            running.is_on_current_base
                && !matches!(running.experiment.purpose, Purpose::Retry | Purpose::Control | Purpose::Probe)
        };
        self.running.iter().filter(is_for_search).map(|running| running.experiment.cars.as_slice()).collect()
    }

    /// Takes out the runs whose verdicts no longer matter, for the caller to stop.
    pub(crate) fn take_useless_runs(&mut self) -> Vec<RunId> {
        let useless = self.running.iter().filter(|running| !self.still_matters(running));
        let useless: Vec<RunId> = useless.map(|running| running.run).collect();
        self.running.retain(|running| !useless.contains(&running.run));
        useless
    }

    fn still_matters(&self, running: &Running) -> bool {
        let cars = &running.experiment.cars;
        match running.experiment.purpose {
            // Red alone on an earlier green base is evidence all the same.
            Purpose::Retry => cars.iter().all(|car| self.blame.is_suspect(car)),
            Purpose::Control => running.is_on_current_base && self.blame.control_run().is_some(),
            Purpose::Probe => running.is_on_current_base && self.probing.is_waiting_for(&running.experiment),
            _ => {
                running.is_on_current_base
                    && is_train(cars, &self.parents)
                    && !cars.iter().any(|car| self.blame.is_suspect(car))
                    && !self.search.is_known_red(cars)
                    && !self.probing.is_known_red(cars)
            }
        }
    }
}

/// How things stand.
impl Planner {
    pub(crate) fn is_base_red(&self) -> bool {
        *self.blame.base_health() == BaseHealth::PausedAsRed
    }

    pub(crate) fn is_blocked(&self, car: EntryId) -> bool {
        self.blocked_by.contains_key(&car)
    }

    pub(crate) fn is_queued(&self, car: EntryId) -> bool {
        self.parents.contains_key(&car)
    }

    pub(crate) fn was_found_by_probes(&self, car: EntryId) -> bool {
        self.probed_culprits.iter().any(|(culprit, _)| *culprit == car)
            || self.blame.suspects().iter().any(|suspect| suspect.car == car && suspect.was_probed)
    }

    pub(crate) fn has_queue(&self) -> bool {
        !self.queue.is_empty()
    }

    pub(crate) fn has_runs(&self) -> bool {
        !self.running.is_empty()
    }

    pub(crate) fn cars_under_test(&self) -> impl Iterator<Item = EntryId> {
        self.running.iter().flat_map(|running| &running.experiment.cars).chain(self.probing.cars()).copied()
    }

    /// The car, behind all that it depends on.
    pub(crate) fn stack_of(&self, car: EntryId) -> Vec<EntryId> {
        with_ancestors(car, &self.queue, &self.parents)
    }
}
