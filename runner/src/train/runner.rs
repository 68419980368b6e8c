//! The runner: takes the lease, recovers, works until nothing more can be done, and lets go.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::promote::Promotion;
use super::publish::Mover;
use super::session::{End, Session};
use super::{housekeeping, interrupted, pauses, upstream};
use crate::config::Policy;
use crate::error::{Error, ErrorKind, Result};
use crate::failpoint;
use crate::lease::Lease;
use crate::model::{PauseReason, State};
use crate::process::{Stop, wait_until};
use crate::project::Project;
use crate::store::{MoveKind, Tx};

/// A fault such as a killed git child is tried this many times more before the queue pauses.
const FAULT_RETRIES: u32 = 3;
/// Agents that finish together get this long to join the same train, and no longer than `LONGEST_GATHERING`.
const GATHERING: Duration = Duration::from_millis(200);
const LONGEST_GATHERING: Duration = Duration::from_secs(3);
const WATCH_TICK: Duration = Duration::from_millis(100);
/// How often a watching runner tries a fault again, and asks the remote for news.
const WATCH_RETRY: Duration = Duration::from_secs(30);

pub struct Options<'a> {
    /// Who starts it.
    pub agent: &'a str,
    /// Stay when there is nothing to do.
    pub watch: bool,
    pub takeover: bool,
    /// Started by another command rather than by hand.
    pub detached: bool,
    pub stop: Stop,
    /// Called often while it works.
    pub on_tick: &'a dyn Fn(),
}

pub(super) struct Runner<'a> {
    pub project: &'a Project,
    pub lease: Lease,
    options: Options<'a>,
    /// Faults and lost races since anything was last settled.
    setbacks: Cell<u32>,
    last_beat: Cell<Instant>,
}

/// Returns when nothing more can be done. The store then says whether the queue is paused.
pub fn run(project: &Project, options: Options<'_>) -> Result<()> {
    let lease = Lease::acquire(project, options.agent, options.takeover)?;
    let runner = Runner { project, lease, options, setbacks: Cell::new(0), last_beat: Cell::new(Instant::now()) };
    let ended = runner.recover().and_then(|()| runner.serve());
    match ended {
        Err(_) if runner.has_lost_lease() => Err(crate::lease::lost()),
        Err(error) if error.code == "interrupted" => {
            runner.write(|tx| tx.announce_work().and_then(|()| tx.release_lease())).and(Err(error))
        }
        ended => ended,
    }
}

impl Runner<'_> {
    pub(super) fn write<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        self.lease.write(&self.project.store, change)
    }

    pub(super) fn starter(&self) -> &str {
        self.options.agent
    }

    pub(super) fn note_progress(&self) {
        self.setbacks.set(0);
    }

    fn has_lost_lease(&self) -> bool {
        self.lease.check(&self.project.store).is_err_and(|error| error.code == "lease_lost")
    }

    /// Also shows life, since everything that waits asks this.
    fn should_stop(&self) -> bool {
        if self.last_beat.get().elapsed() >= Duration::from_secs(1) {
            self.lease.beat();
            self.last_beat.set(Instant::now());
        }
        (self.options.on_tick)();
        self.options.stop.is_requested() || self.has_lost_lease()
    }

    fn recover(&self) -> Result<()> {
        self.write(|tx| {
            tx.abandon_dead_runs()?;
            for entry in tx.open_entries()?.iter().filter(|entry| entry.state == State::Testing) {
                tx.set_standing(entry, State::Queued, None)?;
            }
            if !self.options.detached && tx.pause()?.is_some_and(|pause| pause.reason == PauseReason::BaseRed) {
                tx.end_pause(None)?;
            }
            Ok(())
        })?;
        failpoint::reach("recovered");
        Ok(())
    }

    fn serve(&self) -> Result<()> {
        let store = &self.project.store;
        loop {
            if self.options.detached || self.options.watch {
                self.gather()?;
            }
            let (revision, context) = (store.revision()?, self.context());
            self.work()?;
            housekeeping::sweep_if_due(self.project, &self.lease);
            // One transaction with the check, so an enqueue either is seen here or sees the lease free.
            let is_done = self.write(|tx| {
                tx.mark_handled(revision)?;
                let is_done = !self.options.watch && tx.revision()? == revision;
                if is_done { tx.release_lease().map(|()| true) } else { Ok(false) }
            })?;
            store.checkpoint();
            if is_done {
                return Ok(());
            }
            self.wait_for_change(revision, context.as_deref())?;
        }
    }

    fn gather(&self) -> Result<()> {
        let (store, arrivals) = (&self.project.store, self.project.arrivals_lock()?);
        let (mut revision, mut last_arrival) = (store.revision()?, Instant::now());
        wait_until(LONGEST_GATHERING, || {
            let is_arriving = arrivals.try_lock().is_err() || arrivals.unlock().is_err();
            let latest = store.revision().unwrap_or(revision);
            if is_arriving || latest != revision {
                (revision, last_arrival) = (latest, Instant::now());
            }
            last_arrival.elapsed() >= GATHERING
        });
        Ok(())
    }

    fn context(&self) -> Option<String> {
        self.project.policy().and_then(|loaded| pauses::base_context(&self.project.repo, &loaded)).ok()
    }

    fn wait_for_change(&self, revision: i64, context: Option<&str>) -> Result<()> {
        let started = Instant::now();
        while self.project.store.revision()? == revision
            && self.context().as_deref() == context
            && started.elapsed() < WATCH_RETRY
        {
            if self.should_stop() {
                return Err(interrupted());
            }
            std::thread::sleep(WATCH_TICK);
        }
        Ok(())
    }

    /// Works until idle or paused.
    fn work(&self) -> Result<()> {
        self.note_progress();
        loop {
            match self.session() {
                Ok(End::Idle) => return Ok(()),
                Ok(End::Outdated) => {}
                Ok(End::LostRace) => self.back_off(),
                Err(_) if self.should_stop() => return Err(interrupted()),
                Err(error) if self.setbacks.get() < FAULT_RETRIES && self.may_pass(&error) => {
                    tracing::warn!(%error, "trying again");
                    self.back_off();
                }
                Err(error) => {
                    tracing::warn!(%error, "pausing");
                    let pause = pauses::for_error(&error, self.starter());
                    // If even this cannot be written, the first fault is the one to tell.
                    return self.write(|tx| tx.set_pause(&pause, None)).map_err(|_| error);
                }
            }
        }
    }

    /// Whether the fault may be gone on a second look. A launcher has had its retries already.
    fn may_pass(&self, error: &Error) -> bool {
        match error.code {
            "gate_unavailable" => self.project.policy().is_ok_and(|loaded| loaded.policy.gate.launcher.is_empty()),
            "remote_unreachable" => true,
            "ref_locked" | "signing_failed" => false,
            _ => error.kind == ErrorKind::Internal,
        }
    }

    fn back_off(&self) {
        let setbacks = self.setbacks.replace(self.setbacks.get() + 1);
        let longest = 40 << setbacks.min(7);
        wait_until(Duration::from_millis(fastrand::u64(longest / 4..longest)), || self.should_stop());
    }

    fn session(&self) -> Result<End> {
        let (project, should_stop) = (self.project, &|| self.should_stop());
        self.lease.repair_ref(project)?;
        Mover { project, lease: Some(&self.lease), agent: None, should_stop }.recover(MoveKind::Landing)?;
        self.promotion(should_stop).recover_if_idle();
        if project.store.is_paused_by_hand()? {
            return Ok(End::Idle);
        }
        let loaded = project.policy()?.with_gate()?;
        upstream::fetch(&project.repo, &loaded.policy, should_stop)?;
        upstream::follow_shared_staging(project, &loaded, &self.lease)?;
        let end = Session::new(self, &loaded, should_stop)?.run()?;
        if end == End::Idle && project.store.pause()?.is_none_or(|pause| pause.reason != PauseReason::BaseRed) {
            self.end_pause()?;
            self.promote_if_automatic(&loaded.policy)?;
        }
        Ok(end)
    }

    pub(super) fn end_pause(&self) -> Result<()> {
        match self.project.store.pause()? {
            Some(_) => self.write(|tx| tx.end_pause(None)).map(drop),
            None => Ok(()),
        }
    }

    fn promotion<'a>(&'a self, should_stop: &'a dyn Fn() -> bool) -> Promotion<'a> {
        let epoch = Some(self.lease.epoch());
        Promotion {
            project: self.project,
            agent: self.starter(),
            to: None,
            reuse: true,
            branch: None,
            epoch,
            should_stop,
        }
    }

    /// A promote that fails holds up no landing; `land status` shows it.
    pub(super) fn promote_if_automatic(&self, policy: &Policy) -> Result<()> {
        let Project { repo, store } = self.project;
        let staging = repo.branch_tip(&policy.staging)?;
        if !policy.promote.auto
            || (staging == repo.branch_tip(&policy.main)? && !upstream::remote_main_differs(repo, policy)?)
        {
            return Ok(());
        }
        if store.last_promote_run()?.is_some_and(|run| run.failed_check.is_some() && Some(run.commit) == staging) {
            return Ok(());
        }
        match self.promotion(&|| self.should_stop()).run() {
            Err(_) if self.should_stop() => Err(interrupted()),
            Err(error) if error.code != "main_ahead" => {
                let data = serde_json::json!({"commit": staging, "code": error.code, "detail": error.message, "hint": error.hint});
                self.write(|tx| tx.record("promote_failed", None, None, data))
            }
            _ => Ok(()),
        }
    }
}
