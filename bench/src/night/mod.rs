//! A night with nobody watching. Scripted agents enqueue and leave, among outages, a flaky test, and killed runners
//! and fixers. After that `land` is given no command but `status`, which starts nothing.

mod idle;
mod morning;
mod troubles;
mod work;

use std::path::{Path, PathBuf};
use std::thread::ScopedJoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use land_runner::process::wait_until;
use serde_json::Value;

use self::morning::Morning;
use self::troubles::Evening;
use crate::support::{Run, Sandbox, Table};

const GATE: &str = "[gate]\ncommand = 'sh test.sh'\n";
/// The keys that an older release does not know. A killed fixer has spent an attempt, so there is one more than usual.
const OVERNIGHT: &str = r#"rerun = 'sh test.sh'

[fix]
command = ['sh', '-c', 'exec sh "$SANDBOX/fixer.sh"']
after = '5s'
attempts = 3

[notify]
command = 'cat >>"$SANDBOX/messages"'
"#;
/// The morning comes when no process is left, or at the latest this long after the last trouble.
const LONGEST_NIGHT: Duration = Duration::from_secs(20 * 60);

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 32)]
    agents: usize,
    /// Rounded up to a multiple of 20
    #[arg(long, default_value_t = 300)]
    branches: usize,
    /// The time over which they arrive
    #[arg(long, default_value_t = 300)]
    seconds: u64,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// A release without a fixer, to play the same night beside it
    #[arg(long, value_name = "LAND")]
    beside: Option<PathBuf>,
    /// Copy the repository, with its state and logs, to this new folder in the morning
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

struct Night {
    sandbox: Sandbox,
    outages: usize,
    runners_killed: usize,
    fixers_killed: usize,
    seconds: u64,
    morning: Morning,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let (ours, older) = std::thread::scope(|scope| {
        let older = options.beside.as_ref().map(|older| scope.spawn(|| play(&older.canonicalize()?, GATE, options)));
        (play(land, &format!("{GATE}{OVERNIGHT}"), options), older.map(joined).transpose())
    });
    let nights: Vec<Night> = [Some(ours?), older?.transpose()?].into_iter().flatten().collect();
    let mut table = Table::new(&["measure", "this build", "the release"][..=nights.len()]);
    let mut row = |name: &str, cell: &dyn Fn(&Night, &Morning) -> String| {
        let cells: Vec<String> =
            [name.into()].into_iter().chain(nights.iter().map(|night| cell(night, &night.morning))).collect();
        table.row(&cells.iter().map(|cell| cell as &dyn std::fmt::Display).collect::<Vec<_>>());
    };
    row("good or mendable branches that landed", &|_, it| format!("{} of {}", it.landed, it.could_land));
    row("of those, after a repair", &|_, it| it.repaired.to_string());
    row("landed twice", &|_, it| it.landed_twice.to_string());
    row("broken tips of staging", &|_, it| it.broken_tips.to_string());
    row("good branches that the gate rejected", &|_, it| it.good_rejected.to_string());
    row("still in the queue in the morning", &|_, it| it.still_queued.to_string());
    row("left rejected, and a person was told", &|_, it| format!("{} of {}", it.told, it.left_rejected));
    row("repeated or needless messages", &|_, it| it.needless_messages.to_string());
    row("messages about the queue as a whole", &|_, it| it.other_messages.to_string());
    row("outages, runners killed, fixers killed", &|it, _| {
        format!("{}, {}, {}", it.outages, it.runners_killed, it.fixers_killed)
    });
    row("seconds until no process was left", &|it, _| it.seconds.to_string());
    println!("{table}");

    let Night { sandbox, morning, .. } = &nights[0];
    morning.misses.iter().for_each(|miss| println!("did not land: {miss}"));
    if let Some(folder) = &options.keep {
        sandbox.command("cp").arg("-R").arg(&sandbox.repo).arg(std::path::absolute(folder)?).run()?;
    }
    ensure!(morning.is_good(), "the night needed a person");
    let [asleep, watching] = idle::measure(sandbox)?;
    println!("An idle runner uses {asleep:.2}% of a core asleep, and {watching:.2}% under --watch.");
    Ok(())
}

fn play(land: &Path, policy: &str, options: &Options) -> Result<Night> {
    let (sandbox, mut random) = (Sandbox::new(land)?, fastrand::Rng::with_seed(options.seed));
    let branches = work::prepare(&sandbox, policy, options.branches.next_multiple_of(20), &mut random)?;
    let mut arrivals: Vec<f64> = branches.iter().map(|_| random.f64()).collect();
    arrivals.sort_by(f64::total_cmp);
    let evening = Evening { began: Instant::now(), length: Duration::from_secs(options.seconds) };
    let agent = |number: usize| -> Result<()> {
        for (branch, &arrival) in branches.iter().zip(&arrivals).skip(number).step_by(options.agents) {
            sleep_until(evening.at(arrival));
            sandbox.land(["enqueue", &branch.name, "--agent", &format!("agent{number}")]).run()?;
        }
        Ok(())
    };
    let (outages, runners_killed, fixers_killed) = std::thread::scope(|scope| {
        let agents: Vec<_> = (0..options.agents).map(|number| scope.spawn(move || agent(number))).collect();
        let runners = scope.spawn(|| troubles::kill_runners(&sandbox, evening));
        let fixers = scope.spawn(|| troubles::kill_fixers(&sandbox, evening));
        let outages = troubles::cause_outages(&sandbox, evening)?;
        agents.into_iter().try_for_each(|agent| joined(agent)?)?;
        anyhow::Ok((outages, joined(runners)?, joined(fixers)?))
    })?;
    // Looked for twice, since a process is hard to see while it changes its program.
    let is_quiet = || {
        std::thread::sleep(Duration::from_millis(500));
        sandbox.processes().is_empty()
    };
    wait_until(LONGEST_NIGHT, || is_quiet() && is_quiet());
    let seconds = evening.began.elapsed().as_secs();
    let morning = morning::judge(&sandbox, &branches)?;
    Ok(Night { sandbox, outages, runners_killed, fixers_killed, seconds, morning })
}

fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("a thread has panicked"))
}

fn sleep_until(time: Instant) {
    std::thread::sleep(time.saturating_duration_since(Instant::now()));
}

fn status(sandbox: &Sandbox) -> Result<Value> {
    Ok(serde_json::from_str(&sandbox.land(["status", "--all", "--json"]).run()?)?)
}
