//! Benchmarks that drive a built `land` on real repositories. Each prints a Markdown table.

mod chaos;
mod conflicts;
mod coordination;
mod flakes;
mod history;
mod hook;
mod launcher;
mod locks;
mod night;
mod queue;
mod reports;
mod serve;
mod simulation;
mod support;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(about)]
struct Cli {
    /// The binary to measure [default: a fresh release build]
    #[arg(long, global = true)]
    land: Option<PathBuf>,
    #[command(subcommand)]
    benchmark: Benchmark,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Gate runs and our own time, beside mergetrain and a serial queue
    Queue(queue::Options),
    /// Gate seconds on a backlog made from a real project's history
    History(history::Options),
    #[command(hide = true)]
    TimeGate {
        file: PathBuf,
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        command: Vec<String>,
    },
    /// Good branches rejected because of a flaky test
    Flakes(flakes::Options),
    /// The time and memory that a report of 100,000 tests takes
    Reports(reports::Options),
    /// Claims, radar, and scripted agents with and without coordination
    Coordination(coordination::Options),
    /// Conflicts that settle themselves, with `conflicts.auto` off and on
    Conflicts(conflicts::Options),
    /// The write-time hook beside a bare git command
    Hook(hook::Options),
    /// The server's memory, and its cost to a drain
    Serve(serve::Options),
    /// What a launched gate adds to its launcher's round trip
    Launcher(launcher::Options),
    /// Waits at scale, from the real planner and an imagined gate
    Simulation(simulation::Options),
    /// The build lock's hand-over, and the runner under a flood of output
    Locks(locks::Options),
    /// Agents at work while runners, gates and git are killed and stopped
    Chaos(chaos::Options),
    /// A night of outages, flakes and kills, in which nobody types a command
    Night(night::Options),
}

fn main() -> Result<()> {
    let Cli { land, benchmark } = Cli::parse();
    let land = || support::find_land(land);
    match benchmark {
        Benchmark::Queue(options) => queue::run(&land()?, &options),
        Benchmark::History(options) => history::run(&land()?, &options),
        Benchmark::TimeGate { file, command } => history::time_gate(&file, &command),
        Benchmark::Flakes(options) => flakes::run(&land()?, &options),
        Benchmark::Reports(options) => reports::run(&land()?, &options),
        Benchmark::Coordination(options) => coordination::run(&land()?, &options),
        Benchmark::Conflicts(options) => conflicts::run(&land()?, &options),
        Benchmark::Hook(options) => hook::run(&land()?, &options),
        Benchmark::Serve(options) => serve::run(&land()?, &options),
        Benchmark::Launcher(options) => launcher::run(&land()?, &options),
        Benchmark::Simulation(options) => simulation::run(&options),
        Benchmark::Locks(options) => locks::run(&land()?, &options),
        Benchmark::Night(options) => night::run(&land()?, &options),
        Benchmark::Chaos(options) => chaos::run(&land()?, &options),
    }
}
