//! Works the queue on one policy and one line of staging: asks the planner, and does as it says.
//!
//! Nothing here is kept anywhere but in the store and the refs. When either has changed under
//! us, the session ends and the next one reads the truth afresh.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::assemble::{Assembler, Derailment, Train};
use super::jobs::{Flight, Flights, job_for, required_checks};
use super::lineup::Lineup;
use super::publish::{Published, may_land, publish};
use super::runner::Runner;
use super::upstream::{self, Footing};
use super::{interrupted, pauses};
use crate::config::Loaded;
use crate::error::{Error, Result};
use crate::failpoint;
use crate::gate::{Green, Report, Verdict};
use crate::model::{EntryId, PauseReason, Purpose, Reason, Rejection, RunId, RunResult, State, WaitingFor};
use crate::plan::{Base, Decision, Experiment, Failure, Planner, Settings, WINDOW};
use crate::store::Tx;

/// How soon a cancel or a new entry is noticed while gates run.
const TICK: Duration = Duration::from_millis(40);
/// How soon a changed policy or a moved staging is.
const LOOK_AROUND: Duration = Duration::from_millis(500);

/// Why a session ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum End {
    /// Nothing more can be done.
    Idle,
    Outdated,
    /// Another clone published first.
    LostRace,
}

pub(super) struct Session<'a> {
    runner: &'a Runner<'a>,
    loaded: &'a Loaded,
    should_stop: &'a dyn Fn() -> bool,
    digest: String,
    footing: Footing,
    base_is_red: bool,
    /// `None` when the lineup has to be read again.
    revision: Option<i64>,
    lineup: Lineup,
    planner: Planner,
    assembler: Assembler<'a>,
    flights: Flights,
}

impl<'a> Session<'a> {
    pub(super) fn new(runner: &'a Runner<'a>, loaded: &'a Loaded, should_stop: &'a dyn Fn() -> bool) -> Result<Self> {
        let (project, policy) = (runner.project, &loaded.policy);
        let (footing, digest) = (upstream::footing(project, loaded)?, policy.gate_digest());
        let red_pause = project.store.pause()?.filter(|pause| pause.reason == PauseReason::BaseRed);
        let base_is_red =
            red_pause.as_ref().map(|pause| &pause.context) == Some(&pauses::base_context(&project.repo, loaded)?);
        if red_pause.is_some() && !base_is_red {
            runner.write(|tx| tx.end_pause(None))?;
        }
        let controls = project.store.recent_runs(200)?.into_iter().filter(|run| run.purpose == Purpose::Control);
        let last_control = controls.into_iter().find(|run| matches!(run.result, RunResult::Green | RunResult::Red));
        let base = Base {
            green_checks: project.store.green_checks(&project.repo.tree_of(&footing.base)?, &digest)?,
            unpublished: footing.base != footing.staging,
            red: base_is_red,
            doubted: last_control.filter(|run| run.commit == footing.base).and_then(|run| run.failed_check),
        };
        let settings = Settings {
            max_cars: policy.train.max_cars.get(),
            retries: policy.gate.retries,
            slots: policy.gate.slots.get(),
        };
        Ok(Self {
            runner,
            loaded,
            should_stop,
            digest,
            footing,
            base_is_red,
            revision: None,
            lineup: Lineup::default(),
            planner: Planner::new(settings, project.store.recent_outcomes(WINDOW)?, base),
            assembler: Assembler::new(project, policy, should_stop),
            flights: Flights::new(),
        })
    }

    /// No gate outlives this call, and no entry stays `testing`.
    pub(super) fn run(mut self) -> Result<End> {
        let end = self.drive();
        self.flights.stop_all();
        while !self.flights.is_empty() {
            if let Some((flight, report)) = self.flights.next_ended(TICK) {
                self.runner.write(|tx| report.record(tx, &flight.run, &self.digest, None))?;
            }
        }
        let end = self.show_standings().and(end)?;
        match &self.footing.divergence {
            Some(divergence) if end == End::Idle => Err(divergence.as_error(&self.loaded.policy)),
            _ => Ok(end),
        }
    }

    fn drive(&mut self) -> Result<End> {
        loop {
            if let Some(end) = self.tick()? {
                return Ok(end);
            }
            if self.flights.is_empty() {
                return Ok(End::Idle);
            }
            self.show_standings()?;
            self.wait_for_news()?;
        }
    }

    /// Does all that can be done without waiting for a gate.
    fn tick(&mut self) -> Result<Option<End>> {
        loop {
            if (self.should_stop)() {
                return Err(interrupted());
            }
            if self.runner.project.store.is_paused_by_hand()? || self.is_outdated()? {
                return Ok(Some(End::Outdated));
            }
            self.read_lineup()?;
            if let Some(decision) = self.planner.decide() {
                match self.carry_out(decision)? {
                    None => continue,
                    end => return Ok(end),
                }
            }
            self.planner.take_obsolete().into_iter().for_each(|run| self.flights.stop(run));
            match self.planner.next() {
                Some(experiment) => self.start(experiment)?,
                None => return Ok(None),
            }
        }
    }

    fn is_outdated(&self) -> Result<bool> {
        let project = self.runner.project;
        Ok(project.policy()?.fingerprint != self.loaded.fingerprint
            || project.repo.branch_tip(&self.loaded.policy.staging)?.as_ref() != Some(&self.footing.staging))
    }

    /// Whether main or the remote has something that the base lacks.
    fn is_behind(&self) -> Result<bool> {
        let project = self.runner.project;
        for (_, tip) in upstream::upstreams(&project.repo, &project.policy()?)? {
            if tip != self.loaded.main_tip && !project.repo.is_ancestor(&tip, &self.footing.base)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn read_lineup(&mut self) -> Result<()> {
        let (project, policy) = (self.runner.project, &self.loaded.policy);
        if self.revision == Some(project.store.revision()?) {
            return Ok(());
        }
        (self.revision, self.lineup) =
            project.store.read(|store| Ok((Some(store.revision()?), Lineup::read(store, policy.review.required)?)))?;
        let mut cars = self.lineup.cars.clone();
        if let Some(divergence) = &self.footing.divergence {
            // Only a branch that merges the two can land.
            let mut merges = Vec::new();
            for entry in self.lineup.entries_of(&cars.iter().map(|car| car.id).collect::<Vec<_>>()) {
                let holds = |tip| project.repo.is_ancestor(tip, &entry.head).unwrap_or(false);
                if merges.is_empty() && holds(&divergence.tip) && holds(&self.footing.base) {
                    self.assembler.keep_as_it_is(&self.footing.base, entry)?;
                    merges.push(crate::plan::Car { id: entry.id, parents: Vec::new(), tried: entry.tried });
                }
            }
            cars = merges;
        }
        self.planner.set_queue(cars);
        Ok(())
    }

    fn build(&mut self, cars: &[EntryId]) -> Result<Result<Train, Derailment>> {
        self.assembler.build(&self.footing.base, &self.lineup.entries_of(cars))
    }

    /// A store write that changes which entries are open.
    fn settle(&mut self, change: impl FnOnce(&Tx<'_>) -> Result<()>) -> Result<()> {
        self.revision = None;
        self.runner.write(change)?;
        self.runner.note_progress();
        failpoint::reach("settled");
        Ok(())
    }

    fn carry_out(&mut self, decision: Decision) -> Result<Option<End>> {
        let project = self.runner.project;
        tracing::info!(?decision);
        match decision {
            Decision::Land(cars) => return self.land(&cars),
            Decision::Compare { car, run } => {
                let built = self.build(&[car])?.ok().map(|train| project.repo.tree_of(train.tip())).transpose()?;
                self.planner.compared(run, built == Some(project.store.run(run)?.tree));
            }
            Decision::Reject { car, run } => {
                let run = project.store.run(run)?;
                let rejection = Rejection {
                    log: Some(run.log.clone()),
                    ..Rejection::new(Reason::Gate, pauses::how_it_failed(&run))
                };
                self.settle(|tx| tx.reject(car, &rejection))?;
                self.planner.rejected(car);
            }
            Decision::BaseRed { run } => {
                let run = project.store.run(run)?;
                let pause = pauses::base_red(&project.repo, self.loaded, &self.footing, &run, self.runner.starter())?;
                self.runner.write(|tx| tx.set_pause(&pause, None))?;
                return Ok(Some(End::Outdated));
            }
        }
        Ok(None)
    }

    fn land(&mut self, cars: &[EntryId]) -> Result<Option<End>> {
        let (runner, policy) = (self.runner, &self.loaded.policy);
        let project = runner.project;
        self.planner.forget_green(cars);
        let Ok(train) = self.build(cars)? else { return Ok(None) };
        let required = required_checks(&project.repo, policy, &self.footing.staging, train.tip())?;
        let Some(green) = Green::prove(project, train.tip(), &required, &self.digest)? else { return Ok(None) };

        self.revision = None;
        match publish((project, &runner.lease), policy, &self.footing, &green, &train.landings(), self.should_stop)? {
            Published::Withdrawn => return Ok(None),
            Published::LostRace => return Ok(Some(End::LostRace)),
            Published::Done => runner.note_progress(),
        }
        runner.end_pause()?;
        let must_start_afresh = self.base_is_red || self.footing.divergence.is_some();
        self.footing = Footing { staging: green.commit().clone(), base: green.commit().clone(), divergence: None };
        self.base_is_red = false;
        self.planner.landed(cars, project.store.green_checks(&project.repo.tree_of(green.commit())?, &self.digest)?);
        self.planner.take_obsolete().into_iter().for_each(|run| self.flights.stop(run));
        runner.promote_if_automatic(policy)?;
        if self.lineup.entries.len() > cars.len() {
            upstream::fetch(&project.repo, policy, self.should_stop)?;
        }
        Ok((must_start_afresh || self.is_behind()?).then_some(End::Outdated))
    }

    fn start(&mut self, experiment: Experiment) -> Result<()> {
        let (runner, policy) = (self.runner, &self.loaded.policy);
        let project = runner.project;
        let train = match self.build(&experiment.cars)? {
            Ok(train) => train,
            Err(derailment) => return self.derail(&experiment.cars, derailment),
        };
        // A car that staging already holds needs no gate.
        let landings = train.landings();
        let in_place =
            &landings[..landings.iter().take_while(|landing| landing.commit == self.footing.staging).count()];
        if !in_place.is_empty() {
            return self.settle(|tx| match may_land(tx, policy, in_place)? {
                true => in_place.iter().try_for_each(|landing| tx.land(landing, &[])),
                false => Ok(()),
            });
        }
        let Some(job) = job_for(project, policy, &self.footing.staging, &train, &experiment)? else {
            self.planner.known_green(experiment.cars);
            return Ok(());
        };
        let epoch = runner.lease.epoch();
        let run = runner.write(|tx| {
            if !self.base_is_red {
                tx.end_pause(None)?;
            }
            self.lineup
                .entries_of(&experiment.cars)
                .iter()
                .try_for_each(|entry| tx.set_standing(entry, State::Testing, None))?;
            tx.start_run(&job.as_run(experiment.purpose, &experiment.cars, Some(epoch)), &project.repo.logs_dir())
        })?;
        failpoint::reach("run-recorded");
        tracing::info!(run = run.id.0, ?experiment);
        self.planner.started(run.id, experiment);
        self.flights.start((&project.repo, policy, epoch), run, train, job);
        Ok(())
    }

    /// A car that cannot go on staging is rejected. One that only cannot go behind others waits for their fate.
    fn derail(&mut self, cars: &[EntryId], Derailment { car, rejection }: Derailment) -> Result<()> {
        let stack = self.lineup.stack_of(car);
        let ahead = match self.build(&stack)? {
            Err(alone) if alone.car != car => return self.derail(&stack, alone),
            Err(alone) if stack.len() == 1 || alone.rejection.reason == Reason::Unreplayable => {
                let entry = self.runner.project.store.entry(car)?;
                let rejection = self.assembler.explain_conflict(&self.footing.base, &entry, alone.rejection)?;
                return self.settle(|tx| tx.reject(car, &rejection));
            }
            Err(_) => stack.into_iter().filter(|ahead| *ahead != car).collect(),
            Ok(_) if rejection.with.is_empty() => cars.iter().copied().take_while(|ahead| *ahead != car).collect(),
            Ok(_) => rejection.with,
        };
        self.planner.conflict(car, ahead);
        Ok(())
    }

    /// Brings each open entry's `state` and `waiting_for` up to date.
    fn show_standings(&mut self) -> Result<()> {
        let testing: HashSet<EntryId> = self
            .flights
            .iter()
            .filter(|flight| flight.is_wanted())
            .flat_map(|flight| flight.run.entries.clone())
            .collect();
        let has_parents: HashSet<EntryId> =
            self.lineup.cars.iter().filter(|car| !car.parents.is_empty()).map(|car| car.id).collect();
        let mut changed = Vec::new();
        for entry in self.lineup.entries.values_mut() {
            let standing = match entry.id {
                id if testing.contains(&id) => (State::Testing, None),
                id if self.planner.is_held(id) => (State::Queued, Some(WaitingFor::Conflict)),
                id => (
                    State::Queued,
                    self.lineup
                        .waiting
                        .get(&id)
                        .copied()
                        .or(has_parents.contains(&id).then_some(WaitingFor::Dependency)),
                ),
            };
            if standing != (entry.state, entry.waiting_for) {
                (entry.state, entry.waiting_for) = standing;
                changed.push(&*entry);
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        changed.sort_by_key(|entry| entry.id);
        self.runner
            .write(|tx| changed.iter().try_for_each(|entry| tx.set_standing(entry, entry.state, entry.waiting_for)))
    }

    fn wait_for_news(&mut self) -> Result<()> {
        let started = Instant::now();
        while started.elapsed() < LOOK_AROUND
            && !(self.should_stop)()
            && self.revision == Some(self.runner.project.store.revision()?)
        {
            if let Some((flight, report)) = self.flights.next_ended(TICK) {
                return self.conclude(&flight, report);
            }
        }
        Ok(())
    }

    fn conclude(&mut self, flight: &Flight, report: Report) -> Result<()> {
        let (run, hint): (RunId, _) = (flight.run.id, flight.hinted_car(&report));
        let is_red = matches!(report.verdict, Verdict::Red { .. });
        let has_had_its_try = flight.run.entries.last().filter(|_| is_red && flight.run.purpose == Purpose::Rescue);
        failpoint::reach("gate-ended");
        self.runner.write(|tx| {
            has_had_its_try.into_iter().try_for_each(|&entry| tx.mark_tried(entry))?;
            report.record(tx, &flight.run, &self.digest, hint)
        })?;
        failpoint::reach("verdict-recorded");
        match report.verdict {
            Verdict::Green => self.planner.finished(run, &report.passed, None),
            Verdict::Red { check, .. } => self.planner.finished(run, &report.passed, Some(Failure { check, hint })),
            Verdict::Unavailable(cause) if flight.is_wanted() => {
                return Err(Error::pending(
                    "gate_unavailable",
                    format!("the gate could not run: {cause}"),
                    "land doctor",
                ));
            }
            Verdict::Stopped | Verdict::Unavailable(_) => self.planner.abandoned(run),
        }
        Ok(())
    }
}
