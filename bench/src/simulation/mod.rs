//! A simulation: the real engine and three other queues, on the same imagined days.
//!
//! Time is counted in gate runs. Assembling, launching and publishing take none of it.

mod baselines;

use anyhow::{Result, ensure};
use land_core::cars::Car;
use land_core::engine::Settings;
use land_core::simulation::{Judgement, Scenario, simulate};
use land_runner::config::Policy;
use land_runner::model::EntryId;

use crate::support::{Table, percentile};

const MINUTES_IN_A_DAY: f64 = 24.0 * 60.0;

#[derive(clap::Args)]
pub struct Options {
    /// Branches in a day, arriving at random
    #[arg(long, default_value = "1000")]
    branches: std::num::NonZeroUsize,
    /// How long a gate run takes
    #[arg(long, default_value = "10")]
    gate_minutes: std::num::NonZeroU32,
    /// Branches in a hundred that are bad
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u8).range(0..100))]
    bad_percent: u8,
    #[arg(long, value_delimiter = ',', default_value = "1,4,16,64")]
    slots: Vec<std::num::NonZeroUsize>,
    /// Days to simulate, each from an empty queue until it is empty again
    #[arg(long, default_value = "5")]
    days: std::num::NonZeroU64,
}

#[derive(Clone, Copy)]
struct Branch {
    arrives: f64,
    is_bad: bool,
}

/// How a queue got through one day's branches.
struct Day {
    /// When each branch landed or was rejected.
    settled: Vec<f64>,
    /// Those that were cut short count too.
    runs: usize,
}

fn imagine_day(options: &Options, seed: u64) -> Vec<Branch> {
    let (mut random, length) =
        (fastrand::Rng::with_seed(seed), MINUTES_IN_A_DAY / f64::from(options.gate_minutes.get()));
    let mut branch = || Branch { arrives: random.f64() * length, is_bad: random.u8(..100) < options.bad_percent };
    let mut branches: Vec<Branch> = (0..options.branches.get()).map(|_| branch()).collect();
    branches.sort_by(|a, b| a.arrives.total_cmp(&b.arrives));
    branches
}

/// With `hints`, each red log points at the first bad car of its train.
fn land(branches: &[Branch], slots: usize, hints: bool) -> Result<Day> {
    let defaults = Policy::default();
    let settings = Settings { max_cars: defaults.train.max_cars.get(), retries: defaults.gate.retries, slots };
    let arrivals = (0..).zip(branches).map(|(id, branch)| (branch.arrives, Car::new(EntryId(id)))).collect();
    let scenario = Scenario { base_known_green: true, ..Scenario::new(settings, arrivals) };
    let is_bad = |car: &EntryId| branches[car.0 as usize].is_bad;
    let story = simulate(scenario, |trial| match trial.tree.iter().copied().find(is_bad) {
        Some(culprit) => Judgement::Red { check: 0, hint: hints.then_some(culprit), tests: Vec::new() },
        None => Judgement::Green,
    });
    ensure!(!story.landed.iter().any(|(car, _)| is_bad(car)), "a bad branch landed");
    ensure!(story.rejected.iter().all(|(car, _)| is_bad(car)), "a good branch was rejected");
    let mut fates = [story.landed, story.rejected].concat();
    fates.sort_by_key(|(car, _)| *car);
    ensure!(fates.len() == branches.len(), "{} of {} branches were settled", fates.len(), branches.len());
    Ok(Day { settled: fates.into_iter().map(|(_, at)| at).collect(), runs: story.runs.len() })
}

pub fn run(options: &Options) -> Result<()> {
    let Options { branches, gate_minutes, bad_percent, slots, days } = options;
    let imagined: Vec<Vec<Branch>> = (0..days.get()).map(|seed| imagine_day(options, seed)).collect();
    let mut table = Table::new(&["queue", "slots", "median wait", "p95 wait", "gate runs a day"]);
    let mut row = |name: &str, slots: usize, queue: &dyn Fn(&[Branch]) -> Result<Day>| -> Result<()> {
        let (mut waits, mut runs) = (Vec::new(), 0);
        for branches in &imagined {
            let day = queue(branches)?;
            waits.extend(branches.iter().zip(day.settled).map(|(branch, settled)| settled - branch.arrives));
            runs += day.runs;
        }
        let [median, p95] = [50, 95].map(|percent| match percentile(&waits, percent) * f64::from(gate_minutes.get()) {
            minutes if minutes < 120.0 => format!("{minutes:.0} min"),
            minutes => format!("{:.1} h", minutes / 60.0),
        });
        table.row(&[&name, &slots, &median, &p95, &(runs / imagined.len())]);
        Ok(())
    };
    row("serial", 1, &|day| Ok(baselines::serial(day, 1)))?;
    row("batch halving", 1, &|day| Ok(baselines::halving(day, Policy::default().train.max_cars.get())))?;
    for slots in slots.iter().map(|slots| slots.get()) {
        if slots > 1 {
            row("serial, speculating", slots, &|day| Ok(baselines::serial(day, slots)))?;
        }
        row("land", slots, &|day| land(day, slots, false))?;
        row("land, logs name the culprit", slots, &|day| land(day, slots, true))?;
    }
    println!(
        "A simulation: {branches} branches a day, {bad_percent}% bad, a {gate_minutes}-minute gate, {days} days.\n\
         A wait runs from a branch's arrival until it has landed or is rejected.\n\n{table}"
    );
    Ok(())
}
