//! The build lock's hand-over and idle cost, and the runner's memory under a flood of output.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Run, Sandbox, Table, peak_memory_mib, percentile, timed};

const IDLE_WAITERS: usize = 16;
const IDLE_TIME: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 100)]
    rounds: usize,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let sandbox = Sandbox::new(land)?;
    let mut table = Table::new(&["measure", "result", "target", "met"]);
    let met = |is_met| if is_met { "yes" } else { "no" };
    let sample =
        |take: &dyn Fn() -> Result<f64>| (0..options.rounds).map(|_| Ok(take()? * 1000.0)).collect::<Result<Vec<_>>>();
    let spread = |times: &[f64]| format!("p50 {:.1} ms, p95 {:.1} ms", percentile(times, 50), percentile(times, 95));

    let bare = sample(&|| timed(|| sandbox.command("echo").run()))?;
    table.row(&[&"baseline: start `echo` with no lock", &spread(&bare), &"", &""]);
    for (name, kill_wrapper) in [
        ("from a holder's end to the waiter's command", false),
        ("the same, the holder's wrapper killed with -9", true),
    ] {
        let times = sample(&|| hand_over(&sandbox, kill_wrapper))?;
        table.row(&[&name, &spread(&times), &"50 ms", &met(percentile(&times, 95) <= 50.0)]);
    }
    let idle = idle_share(&sandbox)? * 100.0;
    table.row(&[
        &format!("CPU of one idle waiter among {IDLE_WAITERS}"),
        &format!("{idle:.2}% of a core"),
        &"under 1%",
        &met(idle < 1.0),
    ]);
    let memory = flood(&sandbox)?;
    table.row(&[
        &"the runner's peak memory, a gate that prints 1 GB",
        &format!("{memory:.0} MiB"),
        &"50 MiB",
        &met(memory < 50.0),
    ]);
    println!("{table}");
    Ok(())
}

/// Holds the lock until its stdin closes.
fn holder(sandbox: &Sandbox) -> Result<Child> {
    let mut command = sandbox.land(["build-lock", "sh", "-c", "echo held; exec cat"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    BufReader::new(child.stdout.as_mut().context("no pipe")?).read_line(&mut String::new())?;
    Ok(child)
}

/// Returns once it is in line.
fn waiter(sandbox: &Sandbox) -> Result<Child> {
    let mut child = sandbox.land(["build-lock", "echo"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let mut said = String::new();
    BufReader::new(child.stderr.as_mut().context("no pipe")?).read_line(&mut said)?;
    ensure!(said.contains("in line"), "it did not have to wait: {said}");
    Ok(child)
}

fn hand_over(sandbox: &Sandbox, kill_wrapper: bool) -> Result<f64> {
    let (mut holder, mut waiter) = (holder(sandbox)?, waiter(sandbox)?);
    let hold = holder.stdin.take();
    if kill_wrapper {
        holder.kill()?;
    }
    std::thread::sleep(Duration::from_millis(fastrand::u64(20..60)));
    let began = Instant::now();
    drop(hold);
    BufReader::new(waiter.stdout.as_mut().context("no pipe")?).read_line(&mut String::new())?;
    let taken = began.elapsed().as_secs_f64();
    holder.wait().and(waiter.wait())?;
    Ok(taken)
}

fn idle_share(sandbox: &Sandbox) -> Result<f64> {
    let mut holder = holder(sandbox)?;
    let mut waiters = (0..IDLE_WAITERS).map(|_| waiter(sandbox)).collect::<Result<Vec<_>>>()?;
    let cpu_seconds = |waiter: &Child| {
        let schedule = std::fs::read_to_string(format!("/proc/{}/schedstat", waiter.id()))?;
        anyhow::Ok(schedule.split(' ').next().unwrap_or_default().parse::<f64>()? / 1e9)
    };
    let before: f64 = waiters.iter().map(cpu_seconds).sum::<Result<_>>()?;
    std::thread::sleep(IDLE_TIME);
    let after: f64 = waiters.iter().map(cpu_seconds).sum::<Result<_>>()?;
    holder.wait()?;
    waiters.iter_mut().try_for_each(|waiter| waiter.wait().map(drop))?;
    Ok((after - before) / IDLE_TIME.as_secs_f64() / IDLE_WAITERS as f64)
}

fn flood(sandbox: &Sandbox) -> Result<f64> {
    sandbox.create_repo("[gate]\ncommand = 'yes a line of output | head -c 1000000000'", 1)?;
    sandbox.commit([("topic".to_owned(), vec![("a.txt".into(), String::new())])], Some("main"))?;
    let mut runner = sandbox.land(["run", "--watch"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
    sandbox.land(["enqueue", "topic", "--wait", "--no-run"]).run()?;
    let peak = peak_memory_mib(runner.id());
    kill(Pid::from_raw(runner.id().try_into()?), Signal::SIGTERM)?;
    runner.wait()?;
    peak.context("cannot read the runner's memory")
}
