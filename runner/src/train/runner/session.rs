//! The effects that work on one base: assembling cars, starting gates, landing and rejecting.

mod guarded_paths;

use land_core::engine::{
    BaseReport, Evidence, Input, Look, MainState, Obstacle, PauseInForce, Queue, Settings, Standing, Unpromoted,
};
use land_core::experiment::{self, Experiment, Failure, PAST_ENTRIES_USED};
use land_core::name::CheckName;

use std::collections::{BTreeSet, HashMap};

use super::Runner;
use super::tasks::{GateRun, Tasks};
use crate::config::{Loaded, Policy};
use crate::error::{BugError, Error, GateError, Result};
use crate::failpoint;
use crate::gate::{Green, Report, Verdict};
use crate::model::{CommitId, EntryId, EntryState, Pause, Purpose, Reason, Rejection, RunId, RunResult, State};
use crate::project::Project;
use crate::queue;
use crate::store::Tx;
use crate::train::assemble::{Assembler, NotAssembled, Problem, Train};
use crate::train::base::Base;
use crate::train::lineup::Lineup;
use crate::train::lost_tests::TestChanges;
use crate::train::publish::{self, Published};
use crate::train::regenerate::{Regenerated, Regeneration};
use crate::train::upstream::{self, MainWatch};
use crate::train::{affected, flakes, flaky_tests, jobs, pauses, rewrite, staging};

/// After a train of this many cars has landed, the assembler's memory of it is worth giving back.
const LONG_TRAIN: usize = 32;
/// How many of the latest runs are searched for a control of this base.
const RUNS_SEARCHED_FOR_CONTROL: u32 = 200;

pub(super) struct Session<'a> {
    runner: &'a Runner<'a>,
    loaded: Loaded,
    base: Base,
    main_watch: MainWatch,
    lineup: Lineup,
    /// The store's revision that the lineup was read at. It is `None` when the lineup has to be read again.
    lineup_revision: Option<i64>,
    assembler: Assembler<'a>,
    /// Why the car that was reported last could not be assembled, for the effect that answers the report.
    last_problem: Option<(EntryId, Problem)>,
    /// The files that each car changed when it last rode, for a control that is about that car.
    changed_files: HashMap<EntryId, BTreeSet<String>>,
    /// The files that were settled by rule for a car in a run, for a rejection that rests on that run.
    resolved_files: HashMap<(EntryId, RunId), Vec<String>>,
}

/// Finding out how things stand.
impl<'a> Session<'a> {
    pub(super) fn load(runner: &'a Runner<'a>, loaded: Loaded) -> Result<(Self, BaseReport)> {
        let project = runner.project;
        let base = Base::find(project, &loaded, &|| runner.poll())?;
        let session = Self {
            runner,
            main_watch: MainWatch::since(&base.upstreams),
            assembler: Assembler::new(project, &loaded.policy),
            loaded,
            base,
            lineup: Lineup::default(),
            lineup_revision: None,
            last_problem: None,
            changed_files: HashMap::new(),
            resolved_files: HashMap::new(),
        };
        session.note_what_staging_has_taken_in()?;
        for (entry, hold) in guarded_paths::outdated_holds(&project.store, session.policy())? {
            runner.write(|tx| queue::lift_hold(tx, entry, &hold))?;
        }
        let report = session.report()?;
        tracing::info!(staging = %session.base.staging, base = %session.base.commit, main = ?report.main, "loaded the base");
        Ok((session, report))
    }

    fn report(&self) -> Result<BaseReport> {
        let Project { repo, store } = self.runner.project;
        let policy = self.policy();
        let main = match &self.base {
            Base { divergence: Some(_), .. } => MainState::Diverged,
            base if base.commit != base.staging => MainState::Ahead,
            _ => MainState::Included,
        };
        let mut runs = store.recent_runs(RUNS_SEARCHED_FOR_CONTROL)?.into_iter();
        let last_control = runs
            .find(|run| run.purpose == Purpose::Control && matches!(run.result(), RunResult::Green | RunResult::Red));
        let last_control = last_control.filter(|run| run.commit == self.base.commit);
        let context = pauses::base_context(repo, &self.loaded)?;
        Ok(BaseReport {
            settings: Settings {
                max_cars: policy.train.max_cars.get(),
                retries: policy.gate.retries,
                slots: policy.gate.slots.get(),
            },
            past: store.past_entries(PAST_ENTRIES_USED)?,
            main,
            green_checks: self.green_checks_of(&self.base.commit)?,
            failed_in_last_control: last_control.and_then(|run| Some(run.failure()?.check.clone())),
            pause: store
                .pause()?
                .map(|pause| PauseInForce { reason: pause.reason, is_about_this_base: pause.context == context }),
            auto_promote: if policy.promote.auto { Some(self.unpromoted()?) } else { None },
        })
    }

    fn unpromoted(&self) -> Result<Unpromoted> {
        let Project { repo, store } = self.runner.project;
        if self.base.staging == self.loaded.main_tip && !upstream::remote_main_differs(repo, self.policy())? {
            return Ok(Unpromoted::Nothing);
        }
        let last = store.last_promote_run()?;
        let was_red = last.is_some_and(|run| run.result() == RunResult::Red && run.commit == self.base.staging);
        Ok(if was_red { Unpromoted::RedCommit } else { Unpromoted::Commit })
    }

    fn green_checks_of(&self, commit: &CommitId) -> Result<BTreeSet<CheckName>> {
        let Project { repo, store } = self.runner.project;
        store.green_checks(&repo.tree_of(commit)?, &self.policy().gate_digest())
    }

    /// If main drops any of these commits later, that is a rewrite.
    fn note_what_staging_has_taken_in(&self) -> Result<()> {
        let runner = self.runner;
        rewrite::note_taken_in(runner.project, self.policy(), &self.base, &runner.lease, &|| runner.poll())
    }

    pub(super) fn policy(&self) -> &Policy {
        &self.loaded.policy
    }

    /// Also gives the store's revision that the look is of.
    pub(super) fn look(&mut self) -> Result<(Look, i64)> {
        let project = self.runner.project;
        let now = project.policy()?;
        let mut revision = project.store.revision()?;
        let is_base_outdated = project.store.is_paused_for_person()?
            || now.fingerprint != self.loaded.fingerprint
            || project.repo.branch_tip(&self.policy().target.staging)?.as_ref() != Some(&self.base.staging);
        let mut queue = None;
        if !is_base_outdated && self.lineup_revision != Some(revision) {
            let approvals = self.policy().review.required;
            (revision, self.lineup) =
                project.store.read(|store| Ok((store.revision()?, Lineup::read(store, approvals)?)))?;
            self.lineup_revision = Some(revision);
            self.changed_files.retain(|car, _| self.lineup.entries.contains_key(car));
            self.resolved_files.retain(|(car, _), _| self.lineup.entries.contains_key(car));
            queue = Some(Queue {
                merge_of_main: self.find_merge_of_main()?,
                cars: self.lineup.cars.clone(),
                held_back: self.lineup.waiting.iter().map(|(&entry, &cause)| (entry, cause)).collect(),
            });
        }
        let has_main_moved = self.main_watch.has_moved(&project.repo, &now, &self.base.commit)?;
        Ok((Look { queue, is_base_outdated, has_main_moved }, revision))
    }

    /// While main has diverged: the first car that has both main and staging, and so can land as it is.
    fn find_merge_of_main(&mut self) -> Result<Option<EntryId>> {
        let project = self.runner.project;
        let Some(divergence) = &self.base.divergence else { return Ok(None) };
        // Without the shared staging it would lose every race.
        let shared = staging::shared_tip(&project.repo, &self.loaded.policy)?;
        let needed: Vec<&CommitId> = [&divergence.upstream.tip, &self.base.commit].into_iter().chain(&shared).collect();
        for entry in self.lineup.cars.iter().filter_map(|car| self.lineup.entries.get(&car.id)) {
            if needed.iter().all(|tip| project.repo.is_ancestor(tip, &entry.head).unwrap_or(false))
                && !rewrite::has_removed_commits(project, &entry.head, &needed)?
            {
                self.assembler.keep_as_it_is(&self.base.commit, &divergence.upstream.tip, entry)?;
                return Ok(Some(entry.id));
            }
        }
        Ok(None)
    }

    pub(super) fn is_tree_of_run(&mut self, car: EntryId, run: RunId) -> Result<bool> {
        let Project { repo, store } = self.runner.project;
        match self.assemble(&[car])? {
            Ok(train) => Ok(repo.tree_of(train.tip())? == store.run(run)?.tree),
            Err(_) => Ok(false),
        }
    }

    pub(super) fn has_new_commits_of_main(&self, car: EntryId) -> Result<bool> {
        let project = self.runner.project;
        let head = project.store.entry(car)?.head;
        for upstream in upstream::all(&project.repo, &project.policy()?)? {
            if let Some(fork) = project.repo.merge_base(&head, &upstream.tip)?
                && !project.repo.is_ancestor(&fork, &self.base.commit)?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub(super) fn has_entries_under_test(&self) -> bool {
        self.lineup.entries.values().any(|entry| entry.state == State::Testing)
    }

    pub(super) fn divergence_pause(&self) -> Option<Pause> {
        self.base.divergence.as_ref().map(|divergence| pauses::diverged(divergence, self.policy()))
    }

    pub(super) fn base_red_pause(&self, run: RunId) -> Result<Pause> {
        let Project { repo, store } = self.runner.project;
        let run = store.run(run)?;
        let pause = pauses::base_red(repo, &self.loaded, &self.base, &run, self.runner.options.agent)?;
        flakes::name_tests(store, &run, pause)
    }
}

/// Assembling and gating.
impl Session<'_> {
    fn assemble(&mut self, cars: &[EntryId]) -> Result<Result<Train, NotAssembled>> {
        self.assembler.build(&self.base.commit, &self.lineup.entries_of(cars), &|| self.runner.poll())
    }

    pub(super) fn try_assembling(&mut self, cars: Vec<EntryId>) -> Result<Input> {
        Ok(match self.assemble(&cars)? {
            Ok(_) => Input::Assembled,
            Err(failure) => self.report_problem(cars, failure),
        })
    }

    fn report_problem(&mut self, cars: Vec<EntryId>, NotAssembled { car, problem }: NotAssembled) -> Input {
        let obstacle = match &problem {
            Problem::Rejected(Rejection { reason: Reason::Conflict, with, .. }) => {
                Obstacle::Conflict { with: with.clone() }
            }
            Problem::Rejected(_) => Obstacle::Unreplayable,
            Problem::NeedsRegeneration(_) => Obstacle::NeedsRegeneration,
            Problem::OutOfOrder(error) => Obstacle::Fault(self.runner.fault_of(error)),
        };
        tracing::info!(%car, ?obstacle, "cannot assemble");
        self.last_problem = Some((car, problem));
        Input::NotAssembled { cars, car, obstacle }
    }

    pub(super) fn start_run(&mut self, experiment: Experiment, tasks: &mut Tasks) -> Result<Input> {
        let runner = self.runner;
        let project = runner.project;
        let train = match self.assemble(&experiment.cars)? {
            Ok(train) => train,
            Err(failure) => return Ok(self.report_problem(experiment.cars, failure)),
        };
        if self.hold_for_guarded_paths(&train)? {
            return Ok(Input::QueueChanged);
        }
        let in_place = train.cars.iter().take_while(|car| car.landing.commit == self.base.staging).count();
        if in_place > 0 {
            return Ok(Input::AlreadyOnStaging(experiment.cars[..in_place].to_vec()));
        }
        let policy = &self.loaded.policy;
        let Some(mut job) = jobs::job_for(project, policy, &self.base.staging, &train, &experiment)? else {
            return Ok(Input::PassedBefore(experiment.cars));
        };
        let run = runner.write(|tx| {
            for entry in self.lineup.entries_of(&experiment.cars) {
                queue::set_standing(tx, entry, Standing::Testing)?;
            }
            let new_run = job.as_run(experiment.purpose, &experiment.cars, Some(runner.lease.epoch()));
            tx.start_run(&new_run, &project.repo.logs_dir())
        })?;
        failpoint::reach("run-recorded");
        let suspects_files = experiment.suspects.iter().filter_map(|car| self.changed_files.get(car)).flatten();
        if let Err(error) = affected::show_as_changed(&project.repo, &mut job, suspects_files) {
            runner.write(|tx| Report::without_verdict(Verdict::Stopped).record(tx, &run, &job.digest, None))?;
            return Err(error);
        }

        let mut areas = Vec::new();
        let mut resolved = Vec::new();
        for car in &train.cars {
            let id = car.landing.entry;
            areas.push((id, affected::areas_of(policy, &car.changed)));
            if !car.landing.resolved.is_empty() {
                resolved.push(id);
                self.resolved_files.insert((id, run.id), car.landing.resolved.clone());
            }
            self.changed_files.insert(id, car.changed.clone());
            if let Some(entry) = self.lineup.entries.get_mut(&id) {
                entry.state = EntryState::Open(Standing::Testing);
            }
        }
        let id = run.id;
        tasks.start_run(runner, policy, GateRun { run, digest: job.digest.clone(), train }, job);
        Ok(Input::RunStarted { run: id, experiment, areas, resolved })
    }

    pub(super) fn start_own_head_run(&mut self, car: EntryId, red: RunId, tasks: &mut Tasks) -> Result<Input> {
        let runner = self.runner;
        let Project { repo, store } = runner.project;
        let head = store.entry(car)?.head;
        let job = jobs::job_for_own_head(repo, self.policy(), &self.base.commit, &head, &store.run(red)?)?;
        let cars = [car];
        let new_run = job.as_run(Purpose::OwnHead, &cars, Some(runner.lease.epoch()));
        let run = runner.write(|tx| tx.start_run(&new_run, &repo.logs_dir()))?;
        let started = Input::OwnHeadRunStarted { car, run: run.id };
        let train = Train { base: head, cars: Vec::new() };
        tasks.start_run(runner, self.policy(), GateRun { run, digest: job.digest.clone(), train }, job);
        Ok(started)
    }

    /// Records how a run has ended, and puts that in the engine's terms.
    pub(super) fn conclude(&self, GateRun { run, digest, train }: &GateRun, report: Report) -> Result<Input> {
        let is_probe = run.purpose == Purpose::Probe;
        let is_red = matches!(report.verdict, Verdict::Red { .. });
        let hint = if is_red && !is_probe { jobs::hinted_car(train, run) } else { None };
        failpoint::reach("gate-ended");
        self.runner.write(|tx| report.record(tx, run, digest, hint))?;
        failpoint::reach("verdict-recorded");
        tracing::info!(run = %run.id, verdict = ?report.verdict, ?hint, "the gate has ended");
        let failure = match &report.verdict {
            Verdict::Green | Verdict::Red { .. } if is_probe => {
                let took = report.checks.iter().map(|check| check.took).sum();
                return Ok(Input::ProbeEnded { run: run.id, results: jobs::results_of_probe(&report), took });
            }
            Verdict::Green => None,
            Verdict::Red { check, .. } => {
                Some(Failure { hint, ..flakes::failure_of(&self.runner.project.store, self.policy(), check, &report)? })
            }
            Verdict::Stopped => return Ok(Input::RunAborted { run: run.id, fault: None }),
            Verdict::Unavailable(cause) => {
                let error = Error::from(GateError::Unavailable { cause: cause.clone() });
                return Ok(Input::RunAborted { run: run.id, fault: Some(self.runner.fault_of(&error)) });
            }
        };
        let passed = report.passed.into_iter().map(CheckName::from).collect();
        Ok(Input::RunEnded { run: run.id, verdict: experiment::Verdict { passed, failure } })
    }

    pub(super) fn start_regeneration(&mut self, car: EntryId, tasks: &mut Tasks) -> Result<()> {
        let Some((_, Problem::NeedsRegeneration(regeneration))) = self.last_problem.take() else {
            return Err(unreported(car));
        };
        tasks.start_regeneration(self.runner, self.policy(), car, regeneration);
        Ok(())
    }

    pub(super) fn keep_regenerated(&mut self, regeneration: Regeneration, result: Regenerated) {
        self.assembler.keep_regenerated(regeneration, result);
    }
}

/// Settling entries.
impl Session<'_> {
    /// Each `NotLanded` leaves the engine to ask for these cars again. That cannot go round in a circle:
    /// a car that does not assemble is then dealt with, a check that has not passed is then run, and
    /// a withdrawn car is not in the next lineup.
    pub(super) fn land(&mut self, cars: Vec<EntryId>) -> Result<Input> {
        let runner = self.runner;
        let project = runner.project;
        let Ok(train) = self.assemble(&cars)? else { return Ok(Input::NotLanded) };
        if self.hold_for_guarded_paths(&train)? {
            return Ok(Input::NotLanded);
        }
        let policy = &self.loaded.policy;
        let Some(green) = Green::for_staging(project, policy, &self.base.staging, train.tip())? else {
            return Ok(Input::NotLanded);
        };
        self.lineup_revision = None;
        let tests = TestChanges::of(project, policy, &train, runner.lease.epoch(), &|| runner.poll())?;
        if let Some(tests) = &tests
            && runner.write(|tx| tests.record(tx, policy))?
        {
            return Ok(Input::NotLanded);
        }
        for (car, flaky) in flaky_tests::beside(&project.store, policy, &cars)? {
            runner.write(|tx| tx.add_flaky_tests(car, &flaky))?;
        }
        let landings = tests.as_ref().map_or_else(|| train.landings(), TestChanges::landings);
        match publish::move_staging(project, &runner.lease, policy, &green, &landings, &|| runner.poll())? {
            Published::Withdrawn => return Ok(Input::NotLanded),
            Published::LostRace => return Ok(Input::LostRace),
            Published::Done => tests.iter().for_each(TestChanges::save_rosters),
        }
        for flaky in flaky_tests::untold(&project.store, policy)? {
            runner.write(|tx| flaky_tests::tell_author(tx, &flaky))?;
        }
        self.base.advance_to(green.commit());
        self.note_what_staging_has_taken_in()?;
        if cars.len() >= LONG_TRAIN && cars.len() == self.lineup.cars.len() {
            // What it remembers of landed cars is small, but lies between large freed buffers and pins the heap.
            self.assembler = Assembler::new(project, self.policy());
        }
        Ok(Input::Landed { cars, green_checks: self.green_checks_of(green.commit())? })
    }

    pub(super) fn mark_landed(&mut self, cars: &[EntryId]) -> Result<()> {
        let Ok(train) = self.assemble(cars)? else { return Ok(()) };
        let (landings, approvals) = (train.landings(), self.policy().review.required);
        self.settle(|tx| {
            if publish::may_land(tx, approvals, &landings)? {
                for landing in &landings {
                    queue::land(tx, landing, &[])?;
                }
            }
            Ok(())
        })
    }

    pub(super) fn reject(&mut self, car: EntryId, evidence: Evidence) -> Result<()> {
        let store = &self.runner.project.store;
        let rejection = match (evidence, self.last_problem.take()) {
            (Evidence::RedRun(run), _) => self.rejection_for_red(car, run)?,
            (Evidence::RedResolution(run), _) => {
                let red = self.rejection_for_red(car, run)?;
                let detail = format!("it passes by itself, but {}", red.detail);
                let conflict = Rejection { reason: Reason::Conflict, files: red.resolved.clone(), detail, ..red };
                self.assembler.explain_conflict(&self.base.commit, &store.entry(car)?, conflict)?
            }
            (Evidence::NotAssembled, Some((reported, Problem::Rejected(rejection)))) if reported == car => {
                self.assembler.explain_conflict(&self.base.commit, &store.entry(car)?, rejection)?
            }
            (Evidence::NotAssembled, _) => return Err(unreported(car)),
        };
        self.settle(|tx| queue::reject(tx, car, rejection))
    }

    fn rejection_for_red(&self, car: EntryId, run: RunId) -> Result<Rejection> {
        let resolved = self.resolved_files.get(&(car, run)).cloned().unwrap_or_default();
        Ok(pauses::rejection_for_red(&self.runner.project.store.run(run)?, resolved))
    }

    /// Holds the cars that change `review.paths` without an approval, and says whether there were any.
    fn hold_for_guarded_paths(&mut self, train: &Train) -> Result<bool> {
        let holds = guarded_paths::missing_holds(&self.runner.project.store, self.policy(), train)?;
        if holds.is_empty() {
            return Ok(false);
        }
        self.settle(|tx| holds.into_iter().try_for_each(|(car, hold)| queue::hold(tx, car, hold).map(drop)))?;
        Ok(true)
    }

    /// A store write that changes which entries are open.
    fn settle(&mut self, change: impl FnOnce(&Tx<'_>) -> Result<()>) -> Result<()> {
        self.lineup_revision = None;
        self.runner.write(change)?;
        failpoint::reach("settled");
        Ok(())
    }

    /// Writes the standings that differ from what the store has.
    pub(super) fn show_standings(&mut self, standings: Vec<(EntryId, Standing)>) -> Result<()> {
        let mut changed = Vec::new();
        for (id, standing) in standings {
            if let Some(entry) = self.lineup.entries.get_mut(&id)
                && entry.standing() != Some(standing)
            {
                entry.state = EntryState::Open(standing);
                changed.push((entry.clone(), standing));
            }
        }
        if changed.is_empty() {
            return Ok(());
        }
        changed.sort_by_key(|(entry, _)| entry.id);
        self.runner
            .write(|tx| changed.iter().try_for_each(|(entry, standing)| queue::set_standing(tx, entry, *standing)))
    }
}

fn unreported(car: EntryId) -> Error {
    BugError::UnreportedProblem { car }.into()
}
