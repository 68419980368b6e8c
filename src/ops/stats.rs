//! Figures on the queue.

use std::collections::BTreeMap;
use std::time::Duration;

use land_runner::Result;
use land_runner::clock::Timestamp;
use land_runner::model::{Purpose, Reason, State};
use land_runner::store::stats::{FlakyCheck, Settled};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply};

const HOUR: Duration = Duration::from_secs(3600);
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
    /// The queue's own runs, without those of `try`, `show --why`, `promote` and `doctor`.
    pub gate_runs: u32,
    /// For each entry landed or rejected.
    pub gate_runs_per_entry: Option<f64>,
    pub gate_runs_by_purpose: BTreeMap<Purpose, u32>,
    pub rejections: BTreeMap<Reason, usize>,
    pub flaky_checks: Vec<FlakyCheck>,
    pub hints: Hints,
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
    let since = Timestamp::now().minus(period);
    let (settled, gate_runs_by_purpose, flaky_checks) = caller.project.store.read(|store| {
        Ok((store.settled_since(since)?, store.gate_runs_since(since)?, store.flaky_checks_since(since)?))
    })?;
    let landings = || settled.iter().filter(|entry| entry.state == State::Landed);
    let mut waits: Vec<Duration> = landings().map(|entry| entry.settled_at.since(entry.enqueued_at)).collect();
    waits.sort();
    let mut rejections = BTreeMap::new();
    settled.iter().filter_map(|entry| entry.reason).for_each(|reason| *rejections.entry(reason).or_default() += 1);
    let (landed, rejected, gate_runs) = (waits.len(), rejections.values().sum(), gate_runs_by_purpose.values().sum());
    let is_hit = |entry: &&Settled| entry.hinted && entry.reason == Some(Reason::Gate);
    let (right, wrong) = (settled.iter().filter(is_hit).count(), landings().filter(|entry| entry.hinted).count());
    let in_use = settled.iter().map(|entry| entry.enqueued_at).min().map_or(period, Timestamp::elapsed);
    let hours = in_use.max(HOUR).min(period).div_duration_f64(HOUR);
    Ok(Stats {
        since,
        landed,
        rejected,
        landings_per_hour: ratio(landed as f64, hours).unwrap_or(0.0),
        wait_p50_seconds: percentile(&waits, 50),
        wait_p95_seconds: percentile(&waits, 95),
        gate_runs,
        gate_runs_per_entry: ratio(f64::from(gate_runs), (landed + rejected) as f64),
        gate_runs_by_purpose,
        rejections,
        flaky_checks,
        hints: Hints { right, wrong, hit_rate: ratio(right as f64, (right + wrong) as f64) },
    })
}

fn ratio(part: f64, whole: f64) -> Option<f64> {
    (whole > 0.0).then(|| (part / whole * 1000.0).round() / 1000.0)
}

/// By nearest rank, in seconds.
fn percentile(sorted: &[Duration], percent: usize) -> Option<f64> {
    sorted.get((sorted.len() * percent).div_ceil(100).checked_sub(1)?).map(Duration::as_secs_f64)
}
