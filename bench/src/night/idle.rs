//! What a runner costs while it has nothing to do. Linux only.

use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use land_runner::process::wait_until;

use super::{status, work};
use crate::support::{Run, Sandbox};

const WATCHED_FOR: Duration = Duration::from_secs(30);
/// `/proc` counts time in hundredths of a second.
const TICKS_PER_SECOND: f64 = 100.0;

/// In percent of a core: a runner that sleeps until a fixer is due, and then `land run --watch`.
pub fn measure(sandbox: &Sandbox) -> Result<[f64; 2]> {
    std::fs::write(sandbox.repo.join(".git/land/config.toml"), "[fix]\nafter = '1h'\n")?;
    work::add_late_bug(sandbox, "late")?;
    sandbox.land(["enqueue", "--wait", "late"]).output()?;
    let mut sleeper = None;
    wait_until(Duration::from_secs(60), || {
        let runner = status(sandbox).map(|mut status| status["runner"].take()).unwrap_or_default();
        sleeper = runner["pid"].as_u64().filter(|_| runner["wakes_at"].is_string());
        sleeper.is_some()
    });
    let asleep = percent_of_a_core(sleeper.context("no runner has fallen asleep")?)?;

    let mut watcher = sandbox.land(["run", "--watch"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    std::thread::sleep(Duration::from_secs(2));
    let watching = percent_of_a_core(watcher.id().into());
    ensure!(watcher.try_wait()?.is_none(), "land run --watch has ended: {}", sandbox.land(["status"]).run()?);
    watcher.kill()?;
    watcher.wait()?;
    Ok([asleep, watching?])
}

fn percent_of_a_core(pid: u64) -> Result<f64> {
    let (began, before) = (Instant::now(), ticks(pid)?);
    std::thread::sleep(WATCHED_FOR);
    Ok(100.0 * (ticks(pid)? - before) / TICKS_PER_SECOND / began.elapsed().as_secs_f64())
}

/// The time that the process and its ended children have run, in the kernel too.
fn ticks(pid: u64) -> Result<f64> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).context("the runner has ended")?;
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    after_name.split_whitespace().skip(11).take(4).map(|field| Ok(field.parse::<f64>()?)).sum()
}
