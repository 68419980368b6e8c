//! Works the queue on one policy and one line of staging: asks the planner, and does as it says.
//!
//! Nothing here is kept anywhere but in the store and the refs. When either has changed under
//! us, the session ends and the next one reads the truth afresh.

mod decisions;
mod experiments;

use std::collections::HashSet;
use std::time::{Duration, Instant};

use super::assemble::{Assembler, Derailment, Train};
use super::jobs::Flights;
use super::lineup::Lineup;
use super::runner::Runner;
use super::upstream::{self, Footing, Lookout};
use super::{interrupted, pauses};
use crate::config::Loaded;
use crate::error::Result;
use crate::failpoint;
use crate::model::{EntryId, PauseReason, Purpose, RunResult, State, WaitingFor};
use crate::plan::{Base, Car, Planner, Settings, WINDOW};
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
    lookout: Lookout,
    /// Until a train has run, a main that moves faster than the gate could keep all trains from running.
    has_run_a_train: bool,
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
        let lookout = Lookout::new(&project.repo, loaded)?;
        let (footing, digest) = (upstream::footing(project, loaded, should_stop)?, policy.gate_digest());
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
            lookout,
            has_run_a_train: false,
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
                Some(next) if next.purpose == Purpose::Train && self.has_run_a_train && self.is_behind()? => {
                    self.planner.wind_down();
                }
                Some(experiment) => self.start(experiment)?,
                None if self.flights.is_empty() && (self.planner.is_winding_down() || self.is_behind()?) => {
                    return Ok(Some(End::Outdated));
                }
                None => return Ok(None),
            }
        }
    }

    fn is_outdated(&self) -> Result<bool> {
        let project = self.runner.project;
        Ok(project.policy()?.fingerprint != self.loaded.fingerprint
            || project.repo.branch_tip(&self.loaded.policy.staging)?.as_ref() != Some(&self.footing.staging))
    }

    /// Whether main or the remote has gained something that the base lacks.
    fn is_behind(&mut self) -> Result<bool> {
        self.lookout.has_news(self.runner.project, &self.footing.base)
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
            // Only a branch that merges the two can land; and without the shared staging it would lose every race.
            let shared = upstream::shared_staging(&project.repo, policy)?;
            let mut merges = Vec::new();
            for entry in self.lineup.entries_of(&cars.iter().map(|car| car.id).collect::<Vec<_>>()) {
                let holds = |tip| project.repo.is_ancestor(tip, &entry.head).unwrap_or(false);
                if merges.is_empty() && [&divergence.tip, &self.footing.base].into_iter().chain(&shared).all(holds) {
                    self.assembler.keep_as_it_is(&self.footing.base, entry)?;
                    merges.push(Car { id: entry.id, parents: Vec::new(), tried: entry.tried });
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
}
