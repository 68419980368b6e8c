//! Gate runs, which do not depend on the machine.

use std::thread::ScopedJoinHandle;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::backlog::{Backlog, Log, bad_cars};
use super::chart::Bar;
use super::queues::{Drained, Queues};
use super::report::Row;
use super::{compiler, cores, side_by_side};
use crate::support::Run;

const NO_RETRY: &str = "retries = 0";
const FLAKE_RATE: f64 = 0.05;

fn backlogs(rate: f64, seeds: usize, log: Log) -> Vec<Backlog> {
    bad_cars(rate, seeds).iter().map(|bad| Backlog::with_bad(bad, log)).collect()
}

fn flaky(seeds: usize) -> Vec<Backlog> {
    let steady = backlogs(0.1, seeds, Log::Silent).into_iter().enumerate();
    steady.map(|(seed, backlog)| backlog.flaky(FLAKE_RATE, seed)).collect()
}

fn mean_runs(drained: Vec<Drained>) -> Result<f64> {
    let backlogs = drained.len() as f64;
    Ok(drained.into_iter().map(|one| Ok(one.in_full()?.runs)).sum::<Result<usize>>()? as f64 / backlogs)
}

/// The percentage, and the words for it.
fn good_rejected(drained: &[Drained]) -> (f64, String) {
    let (rejected, good) = drained.iter().fold((0, 0), |sum, one| (sum.0 + one.good_rejected, sum.1 + one.good));
    let percent = 100.0 * rejected as f64 / good as f64;
    (percent, format!("{percent:.2}% ({rejected} of {good})"))
}

impl Queues {
    fn with_land(&self, backlogs: &[Backlog], settings: &str) -> Result<Vec<Drained>> {
        // Each spends much of its time waiting for the disk.
        side_by_side(2 * cores(), backlogs, |backlog| self.prepare(backlog, settings, 0)?.drain_with_land())
    }

    fn serially(&self, backlogs: &[Backlog]) -> Result<Vec<Drained>> {
        side_by_side(cores(), backlogs, |backlog| self.prepare(backlog, "", 0)?.drain_serially())
    }

    fn with_mergetrain(&self, backlogs: &[Backlog]) -> Result<Vec<Drained>> {
        side_by_side(cores(), backlogs, |backlog| {
            let yard = self.prepare(backlog, "", 0)?;
            yard.furnish().and_then(|()| yard.drain_with_mergetrain())
        })
    }
}

/// The slow measurements have few backlogs to share among the cores, so they run beside the rest.
pub fn measure(queues: &Queues, seeds: usize, slow_seeds: usize) -> Result<(Vec<Row>, Vec<Bar>)> {
    std::thread::scope(|scope| {
        let rival = scope.spawn(|| queues.with_mergetrain(&backlogs(0.1, slow_seeds, Log::Silent)));
        let flaked_rival = scope.spawn(|| queues.with_mergetrain(&flaky(slow_seeds)));
        let compiler = scope.spawn(|| real_compiler(queues, slow_seeds));
        let (mut rows, bars) = compare(queues, (seeds, slow_seeds), || Ok((joined(rival)?, joined(flaked_rival)?)))?;
        rows.extend(joined(compiler)?);
        Ok((rows, bars))
    })
}

fn joined<T>(thread: ScopedJoinHandle<'_, Result<T>>) -> Result<T> {
    thread.join().map_err(|_| anyhow!("a measurement panicked"))?
}

/// `mergetrain` gives its results under a steady gate and a flaky one.
fn compare(
    queues: &Queues,
    (seeds, slow_seeds): (usize, usize),
    mergetrain: impl FnOnce() -> Result<(Vec<Drained>, Vec<Drained>)>,
) -> Result<(Vec<Row>, Vec<Bar>)> {
    let land = |rate, seeds, log, settings| mean_runs(queues.with_land(&backlogs(rate, seeds, log), settings)?);
    let serial = |rate| mean_runs(queues.serially(&backlogs(rate, slow_seeds, Log::Silent))?);
    let (silent, hinted) = (land(0.1, seeds, Log::Silent, NO_RETRY)?, land(0.1, seeds, Log::Culprit, "")?);
    let (misled, mostly_bad) = (land(0.1, seeds, Log::Innocent, NO_RETRY)?, land(0.4, seeds, Log::Silent, NO_RETRY)?);
    let (serial, serial_mostly_bad) = (serial(0.1)?, serial(0.4)?);
    let (flaked, flaked_words) = good_rejected(&queues.with_land(&flaky(seeds), "")?);
    let flaked_serial = queues.serially(&flaky(seeds))?;
    let beside_rival = land(0.1, slow_seeds, Log::Silent, NO_RETRY)?;
    let (rival, flaked_rival) = mergetrain()?;
    let rival = mean_runs(rival)?;
    let one = |runs: f64| format!("{runs:.1}");
    let rows = vec![
        Row::new("gate runs, 64 branches, 10% bad, silent gate, `retries = 0`", one(silent))
            .target("at most 35", silent <= 35.0),
        Row::new(format!("the same, on the {slow_seeds} backlogs that all three ran"), one(beside_rival))
            .mergetrain(one(rival))
            .baseline(one(serial)),
        Row::new("the log names a file of the culprit, default retry", one(hinted))
            .target("at most 25", hinted <= 25.0),
        Row::new(
            "the log always names an innocent car's file, `retries = 0`",
            format!("{misled:.1} ({:.2} ×)", misled / silent),
        )
        .target("at most 1.15 × the silent gate", misled <= 1.15 * silent),
        Row::new(
            "40% bad, silent gate, `retries = 0`",
            format!("{mostly_bad:.1} ({:.2} ×)", mostly_bad / serial_mostly_bad),
        )
        .baseline(one(serial_mostly_bad))
        .target("at most 1.3 × serial", mostly_bad <= 1.3 * serial_mostly_bad),
        Row::new(
            format!("good branches rejected when 5% of gate runs flake ({slow_seeds} backlogs for mergetrain)"),
            flaked_words,
        )
        .mergetrain(good_rejected(&flaked_rival).1)
        .baseline(good_rejected(&flaked_serial).1)
        .target("under 0.5%", flaked < 0.5),
    ];
    let bars = vec![
        Bar { label: "serial queue", runs: serial, is_land: false },
        Bar { label: "mergetrain", runs: rival, is_land: false },
        Bar { label: "land, misleading log", runs: misled, is_land: true },
        Bar { label: "land, silent gate", runs: silent, is_land: true },
        Bar { label: "land, telling log, with retries", runs: hinted, is_land: true },
    ];
    Ok((rows, bars))
}

fn real_compiler(queues: &Queues, seeds: usize) -> Result<[Row; 2]> {
    let silent = mean_runs(queues.with_land(&backlogs(0.1, seeds, Log::Silent), "")?)?;
    let crates = compiler::backlogs(&bad_cars(0.1, seeds));
    let results = side_by_side(cores(), &crates, |backlog| {
        let yard = queues.prepare(backlog, "", 0)?;
        let drained = yard.drain_with_land()?;
        Ok((drained, serde_json::from_str::<Value>(&yard.sandbox.land(["stats", "--json"]).run()?)?))
    })?;
    let (drained, stats): (Vec<_>, Vec<_>) = results.into_iter().unzip();
    let [right, wrong] =
        ["right", "wrong"].map(|kind| stats.iter().filter_map(|one| one["hints"][kind].as_u64()).sum::<u64>());
    let (runs, bad) = (mean_runs(drained)?, crates.iter().map(|backlog| backlog.bad.len()).sum::<usize>());
    Ok([
        Row::new(
            format!("gate runs with `cargo test`, 10% bad, default retry, {seeds} backlogs"),
            format!("{runs:.1} (silent gate: {silent:.1})"),
        ),
        Row::new("its hints", format!("{right} of {} right; {right} of {bad} bad cars named", right + wrong)),
    ])
}
