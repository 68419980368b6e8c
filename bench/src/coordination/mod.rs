//! Claims, radar, and scripted agents with and without coordination.

mod agents;
mod check;
mod radar;
mod tasks;

use std::path::Path;

use anyhow::Result;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Part {
    Check,
    Radar,
    Agents,
}

#[derive(clap::Args)]
pub struct Options {
    /// Run only this part
    #[arg(long)]
    only: Option<Part>,
    /// Worktrees for radar
    #[arg(long, default_value_t = 32, value_parser = clap::value_parser!(u16).range(2..=100))]
    worktrees: u16,
    /// Files in each of them
    #[arg(long, default_value_t = 10_000, value_parser = clap::value_parser!(u32).range(1000..))]
    files: u32,
    /// Scripted runs for each way of working
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    runs: u64,
}

pub fn run(land: &Path, options: &Options) -> Result<()> {
    let wants = |part| options.only.is_none_or(|only| only == part);
    if wants(Part::Check) {
        check::run(land)?;
    }
    if wants(Part::Radar) {
        radar::run(land, options.worktrees.into(), options.files as usize)?;
    }
    if wants(Part::Agents) {
        agents::run(land, options.runs)?;
    }
    Ok(())
}

fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "missed" }
}

/// Works through the items on two threads. The results come in no particular order.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> Result<R> + Sync) -> Result<Vec<R>> {
    let every_other = |from| items.iter().skip(from).step_by(2).map(&work).collect::<Result<Vec<R>>>();
    std::thread::scope(|scope| {
        let other = scope.spawn(|| every_other(1));
        let mut results = every_other(0)?;
        results.extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
        Ok(results)
    })
}
