//! Starting a detached runner again after it was killed, when nobody else is there to do so.
//!
//! The standby is a small shell that waits on a pipe from the runner. However the runner dies, the pipe closes, and the
//! shell runs the same command line again. A runner that ends in good order sends the standby away first.

use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use land_runner::error::IoContext;
use land_runner::gate::RESTARTS_VARIABLE;
use land_runner::process::{self, Stop};
use land_runner::train::soonest_retry;
use land_runner::{Project, Result};

use crate::program::own_program;

/// The wait before a restart doubles with each one in a row, up to this many times.
const MOST_DOUBLINGS: u32 = 8;
const TICK: Duration = Duration::from_millis(200);

/// Dropping it without `dismiss`, as a panic does, starts the next runner.
pub struct Standby(Child);

impl Standby {
    /// `restarts` is how many in a row have led to this process.
    pub fn start(restarts: u32) -> Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", r#"read -r line; exec "$0" "$@""#]).arg(own_program()?).args(std::env::args_os().skip(1));
        shell
            .env(RESTARTS_VARIABLE, restarts.saturating_add(1).to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::null());
        process::spawn(&mut shell).doing("start", "/bin/sh").map(Self)
    }

    pub fn dismiss(mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// How many restarts in a row have led to this process. The count begins anew once a runner has settled an entry.
pub fn restarts(project: &Project) -> Result<u32> {
    let restarts = std::env::var(RESTARTS_VARIABLE).ok().and_then(|count| count.parse().ok()).unwrap_or(0);
    if restarts <= 1 {
        return Ok(restarts);
    }
    let last_settled = project.store.recently_settled(1)?.pop().and_then(|entry| entry.state.settled_at());
    Ok(if last_settled > project.store.holder()?.map(|holder| holder.since) { 1 } else { restarts })
}

/// Waits before a restart. It gives `false` if none is needed any more, as when another runner has been started.
pub fn wait_for_turn(project: &Project, restarts: u32, stop: &Stop) -> Result<bool> {
    let wait = soonest_retry() * (1 << restarts.saturating_sub(1).min(MOST_DOUBLINGS));
    tracing::warn!("the last runner died; another starts in {}", land_runner::clock::brief(wait));
    let epoch = || project.store.holder().map(|holder| holder.map(|holder| holder.epoch));
    let (began, last_epoch) = (Instant::now(), epoch()?);
    while !stop.is_requested() && project.repo.state_file().exists() && epoch()? == last_epoch {
        if began.elapsed() >= wait {
            return Ok(true);
        }
        std::thread::sleep(TICK.min(wait));
    }
    Ok(false)
}
