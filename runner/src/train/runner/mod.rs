//! The runner: takes the lease, carries out the engine's effects until nothing more can be done, and lets go.
//!
//! It decides nothing about the queue. That is all in `land_core::engine`.

mod effects;
mod session;
mod tasks;

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::effects::Driver;
use super::{housekeeping, pauses};
use crate::clock::{Timestamp, WallClock};
use crate::error::{Advise, Error, LeaseError, Result};
use crate::failpoint;
use crate::lease::Lease;
use crate::model::{RunEnd, RunOutcome};
use crate::process::{Stop, wait_until};
use crate::project::Project;
use crate::store::Tx;

/// Agents that finish together may join the same train: the runner waits until none has arrived for this long.
const QUIET_BEFORE_START: Duration = Duration::from_millis(200);
/// However many keep arriving, it waits no longer than this.
const LONGEST_WAIT_FOR_ARRIVALS: Duration = Duration::from_secs(3);
/// How often an idle runner under `--watch` looks for work.
const WATCH_TICK: Duration = Duration::from_millis(100);
/// How often it tries a fault again, and asks the remote for news.
const WATCH_RETRY: Duration = Duration::from_secs(30);
const HEARTBEAT: Duration = Duration::from_secs(1);

/// How a runner was started.
pub struct Options<'a> {
    /// Who starts it.
    pub agent: &'a str,
    /// Stay when there is nothing to do.
    pub watch: bool,
    /// Replace a runner that is alive.
    pub takeover: bool,
    /// Another command has started it, rather than somebody typing `land run`.
    pub detached: bool,
    pub stop: Stop,
    /// Called often while it works, to draw progress.
    pub on_tick: &'a dyn Fn(),
    /// Gives the code and the hint that are stored with a pause or a failed promote.
    pub advise: Advise,
}

struct Runner<'a> {
    project: &'a Project,
    lease: Arc<Lease>,
    options: Options<'a>,
    last_heartbeat: Cell<Instant>,
}

/// Works the queue in this process. When this returns, the store says whether the queue is paused.
pub fn run(project: &Project, options: Options<'_>) -> Result<()> {
    let lease = Arc::new(Lease::acquire(project, options.agent, options.takeover)?);
    let _span = tracing::info_span!("runner", epoch = lease.epoch()).entered();
    let runner = Runner { project, lease, options, last_heartbeat: Cell::new(Instant::now()) };
    let ended = runner.recover().and_then(|()| runner.serve());
    match ended {
        Err(_) if runner.has_lost_lease() => Err(crate::lease::lost()),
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
        if self.last_heartbeat.get().elapsed() >= HEARTBEAT {
            self.lease.beat();
            self.last_heartbeat.set(Instant::now());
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

    fn serve(&self) -> Result<()> {
        let store = &self.project.store;
        let mut driver = Driver::new(self);
        let mut by_hand = !self.options.detached;
        loop {
            if self.options.detached || self.options.watch {
                self.wait_for_arrivals()?;
            }
            let revision = store.revision()?;
            let base = self.fingerprint_of_base();
            driver.work(std::mem::take(&mut by_hand))?;
            housekeeping::sweep_if_due(self.project, &self.lease);
            // One transaction with the check, so that an enqueue either is seen here or sees the lease free.
            let has_let_go = self.write(|tx| {
                tx.mark_handled(revision)?;
                let is_done = !self.options.watch && tx.revision()? == revision;
                if is_done {
                    tx.release_lease()?;
                }
                Ok(is_done)
            })?;
            store.checkpoint();
            if has_let_go {
                return Ok(());
            }
            self.wait_for_change(revision, base.as_deref())?;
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

    fn fingerprint_of_base(&self) -> Option<String> {
        self.project.policy().and_then(|loaded| pauses::base_context(&self.project.repo, &loaded)).ok()
    }

    fn wait_for_change(&self, revision: i64, base: Option<&str>) -> Result<()> {
        let started = Instant::now();
        while self.project.store.revision()? == revision
            && self.fingerprint_of_base().as_deref() == base
            && started.elapsed() < WATCH_RETRY
        {
            if self.poll() {
                return Err(Error::Interrupted);
            }
            std::thread::sleep(WATCH_TICK);
        }
        Ok(())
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
