//! Gate seconds on a backlog that is made from a real project's own history, beside an older release and mergetrain.

mod branches;
mod drain;

use std::fs::OpenOptions;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result};

use self::drain::{Drained, Yard};
use crate::support::{Mergetrain, Table, percentile};

#[derive(clap::Args)]
pub struct Options {
    /// A clone of the project. It gets the branches good-N and bad-N, unless it has them from an earlier run
    repo: PathBuf,
    /// The command that runs its tests: one program, after any VARIABLE=value
    #[arg(long)]
    test: String,
    /// The value of `gate.framework`
    #[arg(long)]
    framework: String,
    /// Its test files, as git pathspecs
    #[arg(long, value_delimiter = ',', default_value = "tests")]
    test_files: Vec<String>,
    #[arg(long, default_value_t = 54)]
    good: usize,
    #[arg(long, default_value_t = 10)]
    bad: usize,
    /// Decides the order of the branches
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// Enqueue one branch every so many seconds, instead of all before the queue starts
    #[arg(long, value_name = "SECONDS", conflicts_with = "mergetrain")]
    every: Option<f64>,
    /// A release without probes, to drain the same backlog beside it
    #[arg(long, value_name = "LAND")]
    beside: Option<PathBuf>,
    /// Drain it with mergetrain too
    #[arg(long)]
    mergetrain: bool,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let mut names = branches::find_or_make(land, options)?;
    fastrand::Rng::with_seed(options.seed).shuffle(&mut names);
    let mut table = Table::new(&["queue", "gate seconds", "whole runs", "probes", "median wait", "wrong verdicts"]);
    let mut row = |name: &str, drained: Drained| {
        let Drained { seconds, whole_runs, probes, waits, wrong } = drained;
        let wait = if waits.is_empty() { String::new() } else { format!("{:.0} s", percentile(&waits, 50)) };
        let wrong = if wrong.is_empty() { "none".to_owned() } else { wrong.join(", ") };
        table.row(&[&name, &format!("{seconds:.0}"), &whole_runs, &probes, &wait, &wrong]);
    };
    let framework = format!("framework = {:?}", options.framework);
    row("land", Yard::new(land, options, &names, &framework)?.drain_with_land(options.every)?);
    if let Some(older) = &options.beside {
        row("older land", Yard::new(&older.canonicalize()?, options, &names, "")?.drain_with_land(options.every)?);
    }
    if options.mergetrain {
        row("mergetrain", Yard::new(land, options, &names, "")?.drain_with_mergetrain(&Mergetrain::install()?)?);
    }
    let bad = names.iter().filter(|name| branches::is_bad(name)).count();
    println!("{} branches, {bad} of them bad.\n\n{table}", names.len());
    Ok(())
}

/// Runs a gate's command, adds its seconds to the file as a line, and exits as it did.
pub fn time_gate(file: &Path, command: &[String]) -> Result<()> {
    let began = Instant::now();
    let status = Command::new("env").args(command).status().context("cannot start the tests")?;
    writeln!(OpenOptions::new().create(true).append(true).open(file)?, "{}", began.elapsed().as_secs_f64())?;
    std::process::exit(status.code().unwrap_or(1))
}
