//! Figures on the queue.

use std::collections::BTreeMap;
use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::{EntryId, Purpose, Reason, State};
use land_runner::store::stats::{FlakyCheck, Settled};
use land_runner::train;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply};
use crate::error::Result;

const HOUR: Duration = Duration::from_secs(3600);
const BUCKETS: u32 = 24;
/// How far back the figures reach unless the caller says otherwise.
pub const USUAL_PERIOD: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Serialize, JsonSchema)]
pub struct Stats {
    /// The figures cover the entries settled, and the gate runs ended, from this time on.
    pub since: Timestamp,
    pub landed: usize,
    pub rejected: usize,
    /// Over the time since the first of these entries was enqueued, counted as an hour at least.
    pub landings_per_hour: f64,
    /// From enqueue to landing.
    pub wait_p50_seconds: Option<f64>,
    pub wait_p95_seconds: Option<f64>,
    /// The queue's own whole runs, without those of `try`, `show --why`, `promote` and `doctor`.
    pub gate_runs: u32,
    /// For each entry landed or rejected.
    pub gate_runs_per_entry: Option<f64>,
    pub gate_runs_by_purpose: BTreeMap<Purpose, u32>,
    /// The runs of a few tests alone. They are not among `gate_runs`.
    pub probes: u32,
    pub rejections: BTreeMap<Reason, usize>,
    pub flaky_checks: Vec<FlakyCheck>,
    /// The costliest first.
    pub flaky_tests: Vec<FlakyTest>,
    pub hints: Hints,
    /// The time that `landings_per_hour` covers, in equal parts, oldest first.
    pub series: Vec<Bucket>,
}

#[derive(Serialize, JsonSchema)]
pub struct Bucket {
    pub start: Timestamp,
    pub landed: usize,
    pub rejected: usize,
    pub wait_p50_seconds: Option<f64>,
    pub wait_p95_seconds: Option<f64>,
}

/// A test that has failed on trees that are good.
#[derive(Serialize, JsonSchema)]
pub struct FlakyTest {
    pub name: String,
    pub check: String,
    pub flakes: u32,
    /// The chance that it fails, from 0 to 1. It is set high while there are few runs to go by.
    pub rate: f64,
    /// The time of the runs that it failed, and of the probes that it passed since.
    pub cost_seconds: f64,
    /// The entry that added it, if that is known.
    pub entry: Option<EntryId>,
}

impl From<train::FlakyTest> for FlakyTest {
    fn from(train::FlakyTest { check, name, flake, brought_by }: train::FlakyTest) -> Self {
        Self {
            name: name.to_string(),
            check: check.name,
            flakes: flake.failures,
            rate: rounded(flake.rate),
            cost_seconds: rounded(flake.cost.as_secs_f64()),
            entry: brought_by.map(|entry| entry.id),
        }
    }
}

/// How the entries fared that a red log pointed at.
#[derive(Serialize, JsonSchema)]
pub struct Hints {
    /// The gate rejected them.
    pub right: usize,
    /// They landed.
    pub wrong: usize,
    pub hit_rate: Option<f64>,
}

impl Reply for Stats {}

/// The figures of the last `period`.
pub fn stats(caller: &Caller, period: Duration) -> Result<Stats> {
    let now = Timestamp::now();
    let since = now.minus(period);
    let (settled, mut gate_runs_by_purpose, flaky_checks) = caller.project.store.read(|store| {
        Ok((store.settled_since(since)?, store.gate_runs_since(since)?, store.flaky_checks_since(since)?))
    })?;
    // The other figures do not depend on the policy, so a broken one does not withhold them.
    let flaky_tests = match caller.project.policy() {
        Ok(loaded) => train::flaky_tests(&caller.project.store, &loaded.policy, since)?,
        Err(_) => Vec::new(),
    };
    let Bucket { landed, rejected, wait_p50_seconds, wait_p95_seconds, .. } = Bucket::of(since, &settled);
    let mut rejections = BTreeMap::new();
    settled.iter().filter_map(|entry| entry.reason).for_each(|reason| *rejections.entry(reason).or_default() += 1);
    let probes = gate_runs_by_purpose.remove(&Purpose::Probe).unwrap_or(0);
    let gate_runs = gate_runs_by_purpose.values().sum();
    let hinted = || settled.iter().filter(|entry| entry.hinted);
    let right = hinted().filter(|entry| entry.reason == Some(Reason::Gate)).count();
    let wrong = hinted().filter(|entry| entry.state == State::Landed).count();
    let in_use = settled.iter().map(|entry| now.since(entry.enqueued_at)).max().unwrap_or(period).max(HOUR).min(period);
    Ok(Stats {
        since,
        landed,
        rejected,
        landings_per_hour: ratio(landed as f64, in_use.div_duration_f64(HOUR)).unwrap_or(0.0),
        wait_p50_seconds,
        wait_p95_seconds,
        gate_runs,
        gate_runs_per_entry: ratio(f64::from(gate_runs), (landed + rejected) as f64),
        gate_runs_by_purpose,
        probes,
        rejections,
        flaky_checks,
        flaky_tests: flaky_tests.into_iter().map(FlakyTest::from).collect(),
        hints: Hints { right, wrong, hit_rate: ratio(right as f64, (right + wrong) as f64) },
        series: series(&settled, now.minus(in_use), in_use / BUCKETS),
    })
}

fn series(mut settled: &[Settled], start: Timestamp, width: Duration) -> Vec<Bucket> {
    let bucket = |number: u32| {
        let end = start.plus(width * (number + 1));
        let size = settled.partition_point(|entry| entry.settled_at < end || number + 1 == BUCKETS);
        Bucket::of(start.plus(width * number), settled.split_off(..size).unwrap_or_default())
    };
    (0..BUCKETS).map(bucket).collect()
}

impl Bucket {
    fn of(start: Timestamp, settled: &[Settled]) -> Self {
        let in_state = |state| settled.iter().filter(move |entry| entry.state == state);
        let mut waits = Vec::from_iter(in_state(State::Landed).map(|entry| entry.settled_at.since(entry.enqueued_at)));
        waits.sort();
        Self {
            start,
            landed: waits.len(),
            rejected: in_state(State::Rejected).count(),
            wait_p50_seconds: percentile(&waits, 50),
            wait_p95_seconds: percentile(&waits, 95),
        }
    }
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| rounded(part / whole))
}

fn rounded(number: f64) -> f64 {
    (number * 1000.0).round() / 1000.0
}

/// By nearest rank, in seconds.
fn percentile(sorted: &[Duration], percent: usize) -> Option<f64> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).map(Duration::as_secs_f64)
}
