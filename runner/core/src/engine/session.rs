//! The work on one base: asks the planner what is next, and deals with cars that cannot be assembled.

use std::collections::{BTreeMap, HashSet};

use super::effect::{Effect, Evidence, PauseCause};
use super::input::{BaseReport, Fault, Input, Look, MainState, Obstacle, Queue};
use super::resolutions::Resolutions;
use crate::blame::BaseHealth;
use crate::cars::Car;
use crate::entry::Standing;
use crate::id::{EntryId, RunId};
use crate::planner::{Base, Decision, Planner};
use crate::word::{PauseReason, Purpose, WaitingFor};

/// How the session goes on after an input.
pub(super) enum Next {
    /// With the answer to this effect.
    Ask(Effect),
    /// It ends, because its base is outdated.
    Reload,
    /// It ends, because somebody else moved staging first.
    LostRace,
    /// It ends in a fault.
    Fail(Fault),
    /// It ends, because nothing more can be done.
    Idle { is_paused: bool },
}

/// A regeneration under way.
#[derive(Debug)]
struct Regeneration {
    /// The train that needs it, which ends in the car that conflicts.
    cars: Vec<EntryId>,
    /// The other cars have stopped waiting for it.
    is_overtaken: bool,
}

/// A car that conflicted in a train, while it is being tried without the cars that it does not depend on.
#[derive(Debug)]
struct ConflictInTrain {
    car: EntryId,
    /// The cars ahead of it that it would wait for.
    blockers: Vec<EntryId>,
}

#[derive(Debug)]
pub(super) struct Session {
    planner: Planner,
    queue: Queue,
    main: MainState,
    has_main_moved: bool,
    /// A pause is in force, which ends as soon as the queue gets on.
    is_paused: bool,
    /// Until a train has run, a main that moves faster than the gate must not keep all trains from running.
    has_run_a_train: bool,
    conflict_in_train: Option<ConflictInTrain>,
    resolutions: Resolutions,
    regenerations: BTreeMap<EntryId, Regeneration>,
    /// Cars that were overtaken once while they regenerated. The others wait for them next time, so they cannot starve.
    overtaken_before: HashSet<EntryId>,
    /// Cars that need a tool that is out of order. They are tried again after each landing.
    faults: BTreeMap<EntryId, Fault>,
}

impl Session {
    pub(super) fn new(report: BaseReport) -> Self {
        let health = match (report.pause, report.failed_in_last_control) {
            (Some(pause), _) if pause.reason == PauseReason::BaseRed => BaseHealth::PausedAsRed,
            (_, Some(check)) => BaseHealth::Doubted(check),
            (_, None) => BaseHealth::Trusted,
        };
        let base = Base { green_checks: report.green_checks, is_unpublished: report.main == MainState::Ahead };
        Self {
            planner: Planner::new(report.settings, report.past, base, health),
            queue: Queue::default(),
            main: report.main,
            has_main_moved: false,
            is_paused: report.pause.is_some(),
            has_run_a_train: false,
            conflict_in_train: None,
            resolutions: Resolutions::default(),
            regenerations: BTreeMap::new(),
            overtaken_before: HashSet::new(),
            faults: BTreeMap::new(),
        }
    }

    /// Takes one input. Anything but a look only adds to what is known, and is followed by a look.
    pub(super) fn step(&mut self, input: Input, effects: &mut Vec<Effect>) -> Next {
        match input {
            Input::Looked(look) => return self.decide(look, effects),
            Input::RunStarted { run, experiment, areas, resolved } => {
                self.resolutions.note_rides(run, resolved);
                if !self.planner.is_base_red() {
                    self.end_pause(effects);
                }
                self.has_run_a_train |= experiment.purpose == Purpose::Train;
                self.planner.note_started(run, experiment, areas);
            }
            Input::OwnHeadRunStarted { car, run } => self.resolutions.note_own_head_started(car, run),
            Input::PassedBefore(cars) => self.planner.note_known_green(cars),
            Input::AlreadyOnStaging(cars) => effects.push(Effect::MarkLanded(cars)),
            Input::NotAssembled { cars, car, obstacle } => return self.meet_obstacle(cars, car, obstacle, effects),
            Input::Assembled => {
                if let Some(ConflictInTrain { car, blockers }) = self.conflict_in_train.take() {
                    self.planner.note_conflict(car, blockers);
                }
            }
            Input::TreesCompared { run, is_same } => self.planner.note_comparison(run, is_same),
            // The red may be the doing of main's new commits, so the car is judged again on a base that has them.
            Input::MainCommitsSought { found: true, .. } => return Next::Reload,
            Input::MainCommitsSought { car, run, found: false } => {
                return Next::Ask(self.reject_for_gate(car, run, effects));
            }
            Input::Landed { cars, green_checks } => {
                let was_stuck = self.planner.is_base_red() || self.main == MainState::Diverged;
                self.end_pause(effects);
                if was_stuck {
                    return Next::Reload;
                }
                self.main = MainState::Included;
                self.faults.clear();
                self.planner.note_landed(&cars, green_checks);
                effects.extend(self.planner.take_useless_runs().into_iter().map(Effect::StopRun));
                if self.planner.has_queue() {
                    effects.push(Effect::Fetch);
                }
            }
            Input::LostRace => return Next::LostRace,
            Input::RunEnded { run, verdict } => {
                self.resolutions.note_verdict(run, verdict.failure.is_none());
                if let Some(car) = self.planner.note_verdict(run, verdict) {
                    effects.push(Effect::MarkTried(car));
                }
            }
            Input::ProbeEnded { run, results, took } => self.planner.note_probe(run, results.as_ref(), took),
            Input::RunAborted { run, fault } => {
                let was_needed = self.planner.note_no_verdict(run).is_some() || self.resolutions.note_no_verdict(run);
                if was_needed && let Some(fault) = fault {
                    return Next::Fail(fault);
                }
            }
            Input::RegenerationEnded(car) => drop(self.regenerations.remove(&car)),
            Input::RegenerationSlow(car) => {
                if let Some(regeneration) = self.regenerations.get_mut(&car)
                    && self.overtaken_before.insert(car)
                {
                    regeneration.is_overtaken = true;
                    self.planner.forget_verdicts_with(car);
                }
            }
            // If these cars are still green and open, the planner asks for them again.
            Input::NotLanded | Input::PromoteEnded | Input::QueueChanged | Input::TimePassed => {}
            Input::Wake { .. }
            | Input::Retry
            | Input::Failed(_)
            | Input::BaseLoaded(_)
            | Input::PausedForPerson
            | Input::MainRewritten => return Next::Reload,
        }
        Next::Ask(Effect::Look)
    }

    fn decide(&mut self, look: Look, effects: &mut Vec<Effect>) -> Next {
        if look.is_base_outdated {
            return Next::Reload;
        }
        self.has_main_moved = look.has_main_moved;
        if let Some(queue) = look.queue {
            self.set_queue(queue, effects);
        }
        if let Some(decision) = self.planner.decision() {
            return self.carry_out(decision, effects);
        }
        effects.extend(self.planner.take_useless_runs().into_iter().map(Effect::StopRun));

        // Once main has moved, the search that is under way is finished before the base is replaced.
        let may_start_train = !(self.has_main_moved && self.has_run_a_train);
        let is_set_aside = |car: &EntryId| self.faults.contains_key(car) || self.regenerations.contains_key(car);
        let waits_for_regeneration = self.regenerations.values().any(|regeneration| !regeneration.is_overtaken);
        if !waits_for_regeneration && let Some(experiment) = self.planner.next_run(is_set_aside, may_start_train) {
            return Next::Ask(Effect::StartRun(experiment));
        }

        let is_busy = self.planner.has_runs() || waits_for_regeneration;
        if self.has_main_moved && !is_busy {
            return Next::Reload;
        }
        effects.push(Effect::ShowStandings(self.standings()));
        if is_busy || !self.regenerations.is_empty() { Next::Ask(Effect::Wait) } else { self.come_to_rest(effects) }
    }

    fn set_queue(&mut self, queue: Queue, effects: &mut Vec<Effect>) {
        let mut cars = queue.cars.clone();
        if self.main == MainState::Diverged {
            cars.retain(|car| Some(car.id) == queue.merge_of_main);
            // The merge lands as it is, with whatever it contains.
            cars = cars.into_iter().map(|car| Car { parents: Vec::new(), ..car }).collect();
        }
        self.planner.set_queue(cars);
        self.queue = queue;

        self.resolutions.keep_only(|car| self.planner.is_queued(car), effects);
        self.faults.retain(|car, _| self.planner.is_queued(*car));
        self.regenerations.retain(|car, regeneration| {
            let needed = if regeneration.is_overtaken { std::slice::from_ref(car) } else { &regeneration.cars };
            let is_needed = needed.iter().all(|car| self.planner.is_queued(*car));
            if !is_needed {
                effects.push(Effect::StopRegeneration(*car));
            }
            is_needed
        });
    }

    fn carry_out(&mut self, decision: Decision, effects: &mut Vec<Effect>) -> Next {
        Next::Ask(match decision {
            Decision::Land(cars) => {
                self.planner.forget_green(&cars);
                Effect::Land(cars)
            }
            Decision::Compare { car, run } => Effect::CompareTrees { car, run },
            Decision::Reject { car, run } if self.has_main_moved => Effect::LookForMainCommits { car, run },
            Decision::Reject { car, run } => self.reject_for_gate(car, run, effects),
            Decision::PauseAsRed { run } => {
                effects.push(Effect::Pause(PauseCause::BaseRed(run)));
                return Next::Reload;
            }
        })
    }

    /// Rejects the car, unless its own head has yet to be gated. It gives the effect to ask next.
    fn reject_for_gate(&mut self, car: EntryId, run: RunId, effects: &mut Vec<Effect>) -> Effect {
        match self.resolutions.evidence(car, run) {
            Ok(evidence) => {
                effects.extend(self.planner.was_found_by_probes(car).then_some(Effect::MarkProbed(car)));
                effects.push(Effect::Reject { car, evidence });
                self.planner.note_rejected(car);
                Effect::Look
            }
            Err(find_out) => *find_out,
        }
    }

    /// A car that cannot go on the base is rejected. One that only cannot go behind other cars waits to see them land.
    fn meet_obstacle(
        &mut self,
        mut cars: Vec<EntryId>,
        car: EntryId,
        obstacle: Obstacle,
        effects: &mut Vec<Effect>,
    ) -> Next {
        self.conflict_in_train = None;
        // The car did fit in the whole train, so it is not rejected for the cars that a probe leaves out.
        if matches!(obstacle, Obstacle::Conflict { .. } | Obstacle::Unreplayable) && self.planner.give_up_probing(&cars)
        {
            return Next::Ask(Effect::Look);
        }
        let ahead: Vec<EntryId> = cars.iter().copied().take_while(|other| *other != car).collect();
        let stack = self.planner.stack_of(car);
        let is_on_its_own_stack = ahead.iter().all(|other| stack.contains(other));
        match obstacle {
            Obstacle::NeedsRegeneration => {
                cars.truncate(ahead.len() + 1);
                self.regenerations.insert(car, Regeneration { cars, is_overtaken: false });
                effects.push(Effect::StartRegeneration(car));
            }
            Obstacle::Fault(fault) => {
                self.faults.insert(car, fault);
                self.planner.forget_verdicts_with(car);
            }
            Obstacle::Conflict { with } if !is_on_its_own_stack => {
                let blockers = if with.is_empty() { ahead } else { with };
                self.conflict_in_train = Some(ConflictInTrain { car, blockers });
                return Next::Ask(Effect::Assemble(stack));
            }
            Obstacle::Unreplayable if !is_on_its_own_stack => {
                self.conflict_in_train = Some(ConflictInTrain { car, blockers: ahead });
                return Next::Ask(Effect::Assemble(stack));
            }
            // Its parents may yet be rejected, and then the fault is theirs.
            Obstacle::Conflict { .. } if !ahead.is_empty() => self.planner.note_conflict(car, ahead),
            Obstacle::Conflict { .. } | Obstacle::Unreplayable => {
                effects.push(Effect::Reject { car, evidence: Evidence::NotAssembled });
            }
        }
        Next::Ask(Effect::Look)
    }

    /// Nothing runs and nothing can start. What is left in the queue decides whether that is a pause.
    fn come_to_rest(&mut self, effects: &mut Vec<Effect>) -> Next {
        if self.main == MainState::Diverged {
            effects.push(Effect::Pause(PauseCause::MainDiverged));
            return Next::Idle { is_paused: true };
        }
        if self.planner.is_base_red() {
            return Next::Idle { is_paused: true };
        }
        if let Some((_, fault)) = self.faults.pop_first() {
            return Next::Fail(fault);
        }
        self.end_pause(effects);
        Next::Idle { is_paused: false }
    }

    fn end_pause(&mut self, effects: &mut Vec<Effect>) {
        if std::mem::take(&mut self.is_paused) {
            effects.push(Effect::EndPause);
        }
    }

    fn standings(&self) -> Vec<(EntryId, Standing)> {
        let testing: HashSet<EntryId> =
            self.planner.cars_under_test().chain(self.regenerations.keys().copied()).collect();
        let of_car = |car: &Car| {
            if testing.contains(&car.id) {
                Standing::Testing
            } else if self.planner.is_blocked(car.id) {
                Standing::Waiting(WaitingFor::Conflict)
            } else if car.parents.is_empty() {
                Standing::Queued
            } else {
                Standing::Waiting(WaitingFor::Dependency)
            }
        };
        let cars = self.queue.cars.iter().map(|car| (car.id, of_car(car)));
        cars.chain(self.queue.held_back.iter().map(|&(entry, cause)| (entry, Standing::Waiting(cause)))).collect()
    }
}
