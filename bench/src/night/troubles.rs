//! Outages and kills, aimed only at the sandbox's own processes.

use std::time::{Duration, Instant};

use anyhow::Result;
use land_runner::os::ProcessId;
use land_runner::process::wait_until;
use nix::sys::signal::Signal;

use super::{sleep_until, status};
use crate::support::Sandbox;

const OUTAGE: Duration = Duration::from_secs(20);
/// When each begins, as a part of the time in which branches arrive. The last of each comes too late for an
/// agent's `enqueue` to mend it.
const OUTAGES: [f64; 2] = [0.35, 0.97];
const RUNNER_KILLS: [f64; 6] = [0.1, 0.25, 0.5, 0.65, 0.8, 1.05];
const FIXER_KILLS: [f64; 4] = [0.2, 0.55, 0.7, 0.85];
/// How long a kill waits for its victim to appear.
const PATIENCE: Duration = Duration::from_secs(15);

/// The time in which branches arrive.
#[derive(Clone, Copy)]
pub struct Evening {
    pub began: Instant,
    pub length: Duration,
}

impl Evening {
    pub fn at(self, part: f64) -> Instant {
        self.began + self.length.mul_f64(part)
    }
}

pub fn cause_outages(sandbox: &Sandbox, evening: Evening) -> Result<usize> {
    let flag = sandbox.root.join("outage");
    for part in OUTAGES {
        sleep_until(evening.at(part));
        std::fs::write(&flag, "")?;
        std::thread::sleep(OUTAGE);
        std::fs::remove_file(&flag)?;
    }
    Ok(OUTAGES.len())
}

/// Gives how many it found to kill.
pub fn kill_runners(sandbox: &Sandbox, evening: Evening) -> usize {
    kill_at(sandbox, evening, &RUNNER_KILLS, &|| status(sandbox).ok()?["runner"]["pid"].as_u64()?.try_into().ok())
}

pub fn kill_fixers(sandbox: &Sandbox, evening: Evening) -> usize {
    let noted = || std::fs::read_to_string(sandbox.root.join("fixer.pid")).ok()?.trim().parse().ok();
    kill_at(sandbox, evening, &FIXER_KILLS, &noted)
}

fn kill_at(sandbox: &Sandbox, evening: Evening, parts: &[f64], find: &dyn Fn() -> Option<u32>) -> usize {
    let kill = || {
        std::thread::sleep(Duration::from_millis(200));
        let victim = find().filter(|pid| sandbox.processes().contains(pid));
        victim.inspect(|&pid| ProcessId::of(pid).signal(Signal::SIGKILL)).is_some()
    };
    let mut killed = 0;
    for &part in parts {
        sleep_until(evening.at(part));
        killed += usize::from(wait_until(PATIENCE, kill));
    }
    killed
}
