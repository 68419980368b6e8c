//! The loop between the engine and the world: carry out each effect, and report back.

use std::time::{Duration, Instant};

use land_core::engine::{Effect, Engine, Input, PauseCause};

use super::Runner;
use super::session::Session;
use super::tasks::{Ended, Tasks};
use crate::clock::Timestamp;
use crate::error::{BugError, Error, Result};
use crate::model::{Pause, Standing, State};
use crate::process::wait_until;
use crate::store::Tx;
use crate::train::pull_request::{self, Proposer};
use crate::train::{pauses, promote, publish, rewrite, staging};
use crate::{gate, queue, starter};

/// How soon a cancel or a new entry is noticed while gates run.
const TICK: Duration = Duration::from_millis(40);
/// How soon a changed policy or a moved branch is.
const LOOK_EVERY: Duration = Duration::from_millis(500);

pub(super) struct Driver<'a> {
    runner: &'a Runner<'a>,
    engine: Engine,
    /// The base that was loaded last, until the engine drops it.
    session: Option<Session<'a>>,
    /// How main conflicts with staging, from when loading the base found that until the engine asks for the pause.
    divergence_pause: Option<Pause>,
    /// The rewrite of main that was last reported to the engine.
    rewrite: Option<rewrite::Rewrite>,
    /// The store's revision when the engine last heard of the queue.
    known_revision: i64,
    /// When the pause began that this round of work found. Until an entry is settled, a new pause is that one going on.
    paused_since: Option<Timestamp>,
    tasks: Tasks,
}

impl<'a> Driver<'a> {
    pub(super) fn new(runner: &'a Runner<'a>) -> Self {
        let tasks = Tasks::new(&runner.options.stop);
        Self {
            runner,
            engine: Engine::default(),
            session: None,
            divergence_pause: None,
            rewrite: None,
            known_revision: 0,
            paused_since: None,
            tasks,
        }
    }

    /// Works until the queue is idle or paused. No gate outlives this call, and no entry stays `testing`.
    pub(super) fn work(&mut self, mut input: Input) -> Result<()> {
        let pause = self.runner.project.store.pause()?;
        self.paused_since = pause.filter(|pause| !pause.reason.needs_a_person()).map(|pause| pause.since);
        loop {
            self.runner.start_due_duties();
            if !matches!(input, Input::Looked(_) | Input::TimePassed) {
                tracing::debug!(?input);
            }
            let has_landed = matches!(input, Input::Landed { .. });
            let effects = self.engine.step(input);
            if has_landed || effects.iter().any(|effect| matches!(effect, Effect::Reject { .. })) {
                self.paused_since = None;
            }
            let fault = effects.iter().find_map(|effect| match effect {
                Effect::Pause(PauseCause::Fault(fault)) => Some(fault.clone()),
                _ => None,
            });
            input = match (self.carry_out_all(effects), fault) {
                (Ok(Some(answer)), _) => answer,
                (Ok(None), _) => return Ok(()),
                (Err(_), _) if self.runner.must_stop() => {
                    self.drop_base()?;
                    return Err(Error::Interrupted);
                }
                // Not even the pause can be written, so the first fault is the one to tell.
                (Err(error), Some(fault)) => {
                    return Err(Error::PauseNotRecorded { first_fault: fault.message, source: Box::new(error) });
                }
                (Err(error), None) => {
                    tracing::warn!(%error, "an effect has failed");
                    Input::Failed(self.runner.fault_of(&error))
                }
            };
        }
    }

    /// Gives the answer to the last effect, which `Finish` does not have.
    fn carry_out_all(&mut self, effects: Vec<Effect>) -> Result<Option<Input>> {
        let mut answer = None;
        for effect in effects {
            if self.runner.poll() {
                return Err(Error::Interrupted);
            }
            if !matches!(effect, Effect::Look | Effect::Wait | Effect::ShowStandings(_)) {
                tracing::info!(?effect);
            }
            answer = self.carry_out(effect)?;
        }
        Ok(answer)
    }

    fn carry_out(&mut self, effect: Effect) -> Result<Option<Input>> {
        let runner = self.runner;
        match effect {
            Effect::LoadBase => return self.load_base().map(Some),
            Effect::Look => {
                let (look, revision) = self.session()?.look()?;
                self.known_revision = revision;
                return Ok(Some(Input::Looked(look)));
            }
            Effect::StartRun(experiment) => {
                // The run would find this too, but its start would end the pause.
                gate::make_room(&runner.project.repo)?;
                let session = self.session.as_mut().ok_or_else(no_base)?;
                return session.start_run(experiment, &mut self.tasks).map(Some);
            }
            Effect::StartOwnHeadRun { car, red } => {
                let session = self.session.as_mut().ok_or_else(no_base)?;
                return session.start_own_head_run(car, red, &mut self.tasks).map(Some);
            }
            Effect::Assemble(cars) => return self.session()?.try_assembling(cars).map(Some),
            Effect::CompareTrees { car, run } => {
                return Ok(Some(Input::TreesCompared { run, is_same: self.session()?.is_tree_of_run(car, run)? }));
            }
            Effect::LookForMainCommits { car, run } => {
                let found = self.session()?.has_new_commits_of_main(car)?;
                return Ok(Some(Input::MainCommitsSought { car, run, found }));
            }
            Effect::Land(cars) => return self.session()?.land(cars).map(Some),
            Effect::Wait => return self.wait().map(Some),
            Effect::Finish => {}

            Effect::Reject { car, evidence } => self.session()?.reject(car, evidence)?,
            Effect::MarkLanded(cars) => self.session()?.mark_landed(&cars)?,
            Effect::MarkProbed(car) => runner.write(|tx| tx.set_probed(car))?,
            Effect::MarkTried(car) => runner.write(|tx| tx.set_tried(car, true))?,
            Effect::ShowStandings(standings) => self.session()?.show_standings(standings)?,
            Effect::Pause(cause) => self.pause(cause)?,
            Effect::EndPause => drop(runner.write(|tx| queue::end_pause(tx, None))?),
            Effect::Fetch => staging::fetch(runner.project, self.session()?.policy(), &|| runner.poll())?,
            Effect::BackOff { setbacks } => {
                let longest = 40 << setbacks.min(7);
                wait_until(Duration::from_millis(fastrand::u64(longest / 4..longest)), || runner.poll());
            }

            Effect::StartRegeneration(car) => {
                self.session.as_mut().ok_or_else(no_base)?.start_regeneration(car, &mut self.tasks)?;
            }
            Effect::StartPromote => self.tasks.start_promote(runner),
            Effect::StopRun(run) => self.tasks.stop_run(run),
            Effect::StopRegeneration(car) => self.tasks.stop_regeneration(car),
            Effect::DropBase => self.drop_base()?,
        }
        Ok(None)
    }

    fn session(&mut self) -> Result<&mut Session<'a>> {
        self.session.as_mut().ok_or_else(no_base)
    }

    fn load_base(&mut self) -> Result<Input> {
        let runner = self.runner;
        let (project, lease) = (runner.project, &*runner.lease);
        let poll = &|| runner.poll();
        self.known_revision = project.store.revision()?;
        lease.repair_ref(project)?;
        publish::finish_moves_of_staging(project, lease, poll)?;
        promote::finish_if_nobody_else_will(project, lease, runner.options.agent, poll);
        if project.store.is_paused_for_person()? {
            return Ok(Input::PausedForPerson);
        }

        if let Some(obstacle) = starter::note_obstacle(project)
            && !project.store.open_entries()?.is_empty()
        {
            return Err(obstacle);
        }

        staging::fetch(project, &project.policy()?.with_gate()?.policy, poll)?;
        let policy = &project.policy()?.policy;
        pull_request::follow_if_reachable(&Proposer { project, policy, lease: Some(lease), should_stop: poll })?;
        let loaded = project.policy()?.with_gate()?;
        if let Some(rewrite) = rewrite::find(project, &loaded)? {
            if rewrite.would_come_back() {
                self.rewrite = Some(rewrite);
                return Ok(Input::MainRewritten);
            }
            runner.write(|tx| rewrite.accept(tx))?;
        }
        staging::follow_shared(project, &loaded, lease)?;
        pull_request::note_shipped(project, &loaded.policy)?;
        let (session, report) = Session::load(runner, loaded)?;
        self.divergence_pause = session.divergence_pause();
        self.session = Some(session);
        Ok(Input::BaseLoaded(report))
    }

    fn pause(&mut self, cause: PauseCause) -> Result<()> {
        let pause = match cause {
            PauseCause::BaseRed(run) => self.session()?.base_red_pause(run)?,
            PauseCause::MainDiverged => self.divergence_pause.take().ok_or_else(no_base)?,
            PauseCause::Fault(fault) => pauses::for_fault(fault, self.runner.options.agent),
            PauseCause::MainRewritten => {
                let rewrite = self.rewrite.take().ok_or_else(no_base)?;
                return self.runner.write(|tx| rewrite.pause_queue(tx));
            }
        };
        let pause = Pause { since: *self.paused_since.get_or_insert(pause.since), ..pause };
        self.runner.write(|tx| queue::set_pause(tx, &pause, None)).map(drop)
    }

    fn wait(&mut self) -> Result<Input> {
        let started = Instant::now();
        while started.elapsed() < LOOK_EVERY {
            if self.runner.poll() {
                return Err(Error::Interrupted);
            }
            if self.runner.project.store.revision()? != self.known_revision {
                return Ok(Input::QueueChanged);
            }
            if let Some(car) = self.tasks.take_slow_regeneration() {
                return Ok(Input::RegenerationSlow(car));
            }
            match self.tasks.next_ended(TICK) {
                Some(Ended::Run(run, report)) => return self.session()?.conclude(&run, report),
                Some(Ended::Regeneration(car, regeneration, result)) => {
                    self.session()?.keep_regenerated(regeneration, result);
                    return Ok(Input::RegenerationEnded(car));
                }
                Some(Ended::Promote) => return Ok(Input::PromoteEnded),
                None => {}
            }
        }
        Ok(Input::TimePassed)
    }

    fn drop_base(&mut self) -> Result<()> {
        let Some(session) = self.session.take() else { return Ok(()) };
        let runs = self.tasks.stop_all_but_promote(|| self.runner.show_life());
        if runs.is_empty() && !session.has_entries_under_test() {
            return Ok(());
        }
        self.runner.write(|tx| {
            for (run, report) in &runs {
                report.record(tx, &run.run, &run.digest, None)?;
            }
            put_tested_entries_back(tx)
        })
    }
}

/// Makes every entry that is `testing` queued again.
pub(super) fn put_tested_entries_back(tx: &Tx<'_>) -> Result<()> {
    for entry in tx.open_entries()?.iter().filter(|entry| entry.state == State::Testing) {
        queue::set_standing(tx, entry, Standing::Queued)?;
    }
    Ok(())
}

fn no_base() -> Error {
    BugError::BaseNotLoaded.into()
}
