//! The runner: takes the lease, carries out the engine's effects until nothing more can be done, and lets go.
//! While a retry or a duty is due later, it sleeps without the lease, and then does the same again.
//!
//! It decides nothing about the queue. That is all in `land_core::engine`.

mod duties;
mod effects;
mod session;
mod sleep;
mod tasks;

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use land_core::engine::Input;

use self::duties::Duties;
pub use self::duties::{Duty, OnDuty};
use self::effects::Driver;
use self::sleep::{Waking, fingerprint_of_base, next_due};
pub use self::sleep::{next_retry, soonest_retry};
use super::{housekeeping, pauses};
use crate::clock::{Timestamp, WallClock};
use crate::error::{Advise, Error, LeaseError, Result};
use crate::failpoint;
use crate::git::Repo;
use crate::lease::{self, Lease};
use crate::model::{RunEnd, RunOutcome};
use crate::process::{Stop, wait_until};
use crate::project::Project;
use crate::sleeper::Sleeper;
use crate::store::Tx;

/// Agents that finish together may join the same train: the runner waits until none has arrived for this long.
const QUIET_BEFORE_START: Duration = Duration::from_millis(200);
/// However many keep arriving, it waits no longer than this.
const LONGEST_WAIT_FOR_ARRIVALS: Duration = Duration::from_secs(3);
/// How often an idle runner that keeps the lease looks for work: under `--watch`, and while a duty is under way.
const WATCH_TICK: Duration = Duration::from_millis(250);
const DUTY_TICK: Duration = Duration::from_millis(100);
/// How often, under `--watch`, it tries a fault again, and asks the remote for news.
const WATCH_RETRY: Duration = Duration::from_secs(30);
const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often a runner that has the lease asks what is due, and whether the base has changed while it is idle.
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// How often it asks what is due while it is idle and nothing happens.
const IDLE_LOOK_AT_DUTIES: Duration = Duration::from_secs(5);
/// A sleeper that could not do its work, as on a full disk, waits this long.
const WAIT_AFTER_FAILED_WAKING: Duration = Duration::from_secs(30);

/// Who wants a runner, and so how it begins and ends.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Start {
    /// Somebody has typed `land run`. It never sleeps.
    ByHand,
    /// Another command has work for it.
    Detached,
    /// `land run` has ended while something is due later.
    Asleep,
}

/// How a runner was started.
pub struct Options<'a> {
    /// Who starts it.
    pub agent: &'a str,
    /// Stay when there is nothing to do.
    pub watch: bool,
    /// Replace a runner that is alive.
    pub takeover: bool,
    pub start: Start,
    pub duties: &'a [Duty],
    pub stop: Stop,
    /// Called often while it works, to draw progress.
    pub on_tick: &'a dyn Fn(),
    /// Gives the code and the hint that are stored with a pause or a failed promote.
    pub advise: Advise,
}

struct Runner<'a> {
    project: &'a Project,
    lease: Arc<Lease>,
    options: &'a Options<'a>,
    duties: &'a RefCell<Duties>,
    /// By the time of day, as its readers see it, so that one is due as soon as the machine wakes from sleep.
    last_heartbeat: Cell<SystemTime>,
    last_look_at_duties: Cell<Instant>,
}

/// Works the queue in this process. When this returns, the store says whether the queue is paused.
pub fn run(project: &Project, options: &Options<'_>) -> Result<()> {
    let duties = RefCell::new(Duties::new(options.duties));
    let mut asleep = match options.start {
        Start::ByHand | Start::Detached => hold_lease(project, options, &duties, true)?,
        // A sleeper's note belongs to a lease, and there has been none.
        Start::Asleep if project.store.holder()?.is_none() => hold_lease(project, options, &duties, false)?,
        Start::Asleep => sleep_after_last_holder(project, &duties.borrow())?,
    };
    while let Some(sleeper) = asleep.take() {
        let has_work = match sleep::sleep(project, &sleeper, &duties.borrow(), &options.stop)? {
            Waking::NotNeeded => break,
            Waking::Work => true,
            Waking::Due => project.store.has_unhandled_work()?,
        };
        // Opened afresh, since git's configuration may be what was mended.
        let woken = Repo::at_common_dir(project.repo.common_dir())
            .and_then(|repo| Project::open_for(repo, project.store.target()))
            .and_then(|project| hold_lease(&project, options, &duties, has_work));
        drop(sleeper);
        asleep = match woken {
            Err(error) if !error.is_interrupted() && !matches!(error, Error::Lease(_)) => {
                tracing::warn!(%error, "woke, and could not work");
                wait_until(WAIT_AFTER_FAILED_WAKING, || options.stop.is_requested());
                sleep_after_last_holder(project, &duties.borrow())?
            }
            woken => woken?,
        };
    }
    Ok(())
}

/// Whether a runner would have reason to stay.
pub fn is_anything_due(project: &Project, duties: &[Duty]) -> Result<bool> {
    Ok(next_due(project, &Duties::new(duties))?.is_some())
}

fn sleep_after_last_holder(project: &Project, duties: &Duties) -> Result<Option<Sleeper>> {
    match (project.store.holder()?, lease::live_runner(project)?, next_due(project, duties)?) {
        (Some(holder), None, Some(due)) => Sleeper::after(project, holder.epoch, due),
        _ => Ok(None),
    }
}

/// One stretch of work, from taking the lease to letting it go. It gives a sleeper if more is due later.
fn hold_lease(
    project: &Project,
    options: &Options<'_>,
    duties: &RefCell<Duties>,
    has_work: bool,
) -> Result<Option<Sleeper>> {
    let lease = Arc::new(Lease::acquire(project, options.agent, options.takeover)?);
    let _span = tracing::info_span!("runner", epoch = lease.epoch()).entered();
    let (last_heartbeat, last_look_at_duties) = (Cell::new(SystemTime::now()), Cell::new(Instant::now()));
    let runner = Runner { project, lease, options, duties, last_heartbeat, last_look_at_duties };
    let ended = runner.recover().and_then(|()| runner.serve(has_work));
    duties.borrow_mut().stop();
    match ended {
        Err(_) if runner.has_lost_lease() => Err(lease::lost()),
        Err(error) if error.is_interrupted() => {
            runner.write(|tx| tx.announce_work().and_then(|()| tx.release_lease()))?;
            Err(error)
        }
        ended => ended,
    }
}

impl Runner<'_> {
    /// A store write that happens only while the lease is ours.
    fn write<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        self.lease.write(&self.project.store, change)
    }

    fn fault_of(&self, error: &Error) -> land_core::engine::Fault {
        pauses::fault_of(error, self.project, self.options.advise)
    }

    fn has_lost_lease(&self) -> bool {
        self.lease.check(&self.project.store).is_err_and(|error| matches!(error, Error::Lease(LeaseError::Lost)))
    }

    fn must_stop(&self) -> bool {
        self.options.stop.is_requested() || self.has_lost_lease()
    }

    /// Tells `land status` and the terminal that the runner is not stuck.
    fn show_life(&self) {
        if self.last_heartbeat.get().elapsed().unwrap_or(HEARTBEAT) >= HEARTBEAT {
            self.lease.beat();
            self.last_heartbeat.set(SystemTime::now());
        }
        (self.options.on_tick)();
    }

    /// What every wait of the runner's own thread polls. It shows life, and gives `true` when the wait has to end.
    fn poll(&self) -> bool {
        self.show_life();
        self.must_stop()
    }

    /// Clears up after a runner that died. Its unfinished move is completed when the base is loaded.
    fn recover(&self) -> Result<()> {
        self.write(|tx| {
            abandon_dead_runs(tx)?;
            effects::put_tested_entries_back(tx)
        })?;
        failpoint::reach("recovered");
        Ok(())
    }

    fn serve(&self, mut has_work: bool) -> Result<Option<Sleeper>> {
        let store = &self.project.store;
        let mut driver = Driver::new(self);
        let mut by_hand = self.options.start == Start::ByHand;
        let (mut revision, mut base) = (store.handled_revision()?, fingerprint_of_base(self.project));
        loop {
            let is_retry = self.is_retry_due()?;
            if has_work || is_retry {
                if has_work && (self.options.start != Start::ByHand || self.options.watch) {
                    self.wait_for_arrivals()?;
                }
                (revision, base) = (store.revision()?, fingerprint_of_base(self.project));
                let by_hand = std::mem::take(&mut by_hand);
                driver.work(if is_retry && !by_hand { Input::Retry } else { Input::Wake { by_hand } })?;
                if is_retry || by_hand && store.pause()?.is_some() {
                    self.write(|tx| tx.mark_retried())?;
                }
                housekeeping::sweep_if_due(self.project, &self.lease);
            }
            self.duties.borrow_mut().start_due(self);
            let may_let_go = !self.options.watch && !self.duties.borrow().are_under_way();
            let sleeper = if may_let_go { self.prepare_to_sleep()? } else { None };
            // One transaction with the check, so that an enqueue either is seen here or sees the lease free.
            let has_let_go = self.write(|tx| {
                tx.mark_handled(revision)?;
                let is_done = may_let_go && tx.revision()? == revision;
                if is_done {
                    tx.release_lease()?;
                }
                Ok(is_done)
            })?;
            store.checkpoint();
            if has_let_go {
                return Ok(sleeper);
            }
            drop(sleeper);
            has_work = self.wait_for_change(revision, base.as_deref())?;
        }
    }

    /// `land run` does not stay for a retry, unless it watches. The sleeper that it leaves behind does.
    fn is_retry_due(&self) -> Result<bool> {
        let retries = self.options.start != Start::ByHand || self.options.watch;
        Ok(retries && next_retry(self.project)?.is_some_and(|due| due <= Timestamp::now()))
    }

    fn prepare_to_sleep(&self) -> Result<Option<Sleeper>> {
        if self.options.start == Start::ByHand {
            return Ok(None);
        }
        let due = next_due(self.project, &self.duties.borrow())?;
        due.map_or(Ok(None), |due| Sleeper::after(self.project, self.lease.epoch(), due))
    }

    /// Keeps the duties going while the queue is busy. It may be called often.
    fn start_due_duties(&self) {
        if self.last_look_at_duties.get().elapsed() >= LOOK_EVERY {
            self.duties.borrow_mut().start_due(self);
            self.last_look_at_duties.set(Instant::now());
        }
    }

    fn wait_for_arrivals(&self) -> Result<()> {
        let store = &self.project.store;
        let arrivals = self.project.arrivals_lock()?;
        let mut revision = store.revision()?;
        let mut last_arrival = Instant::now();
        wait_until(LONGEST_WAIT_FOR_ARRIVALS, || {
            let is_arriving = arrivals.try_lock().is_err() || arrivals.unlock().is_err();
            let latest = store.revision().unwrap_or(revision);
            if is_arriving || latest != revision {
                revision = latest;
                last_arrival = Instant::now();
            }
            last_arrival.elapsed() >= QUIET_BEFORE_START
        });
        Ok(())
    }

    /// Idles with the lease. It gives `true` when the queue may have work, and `false` when a duty has ended or a
    /// retry is due.
    fn wait_for_change(&self, revision: i64, base: Option<&str>) -> Result<bool> {
        // What the last round of work did is told now, not at the first look.
        self.show_life();
        let (started, mut looked) = (Instant::now(), Instant::now());
        let mut last_event = None;
        while self.project.store.revision()? == revision {
            if self.options.stop.is_requested() {
                return Err(Error::Interrupted);
            }
            if looked.elapsed() >= LOOK_EVERY {
                looked = Instant::now();
                if self.poll() {
                    return Err(Error::Interrupted);
                }
                if fingerprint_of_base(self.project).as_deref() != base
                    || self.options.watch && started.elapsed() >= WATCH_RETRY
                {
                    break;
                }
                let newest = Some(self.project.store.last_event_id()?);
                let has_news = std::mem::replace(&mut last_event, newest) != newest;
                if has_news || self.last_look_at_duties.get().elapsed() >= IDLE_LOOK_AT_DUTIES {
                    self.duties.borrow_mut().start_due(self);
                    self.last_look_at_duties.set(Instant::now());
                }
                if self.is_retry_due()? {
                    return Ok(false);
                }
            }
            let duties = self.duties.borrow();
            if duties.has_one_ended() || !self.options.watch && !duties.are_under_way() {
                return Ok(false);
            }
            std::thread::sleep(if duties.are_under_way() { DUTY_TICK } else { WATCH_TICK });
        }
        Ok(true)
    }
}

/// Ends the runs that were cut off with their process. They are no verdict.
fn abandon_dead_runs(tx: &Tx<'_>) -> Result<()> {
    for (run, is_live) in tx.unfinished_runs()? {
        if !is_live {
            let outcome = RunOutcome::Abandoned { cause: Some("its process ended first".into()) };
            tx.end_run(run.id, &RunEnd { at: Timestamp::now(), host: None, outcome }, &[])?;
        }
    }
    Ok(())
}
