//! The one thing that needs a person. It is only ever told, never acted on.

use std::time::Duration;

use land_runner::clock::{WallClock, brief};
use land_runner::model::{FailedCheck, PauseReason, QueueEvent, WaitingFor};
use land_runner::store::Queries;
use land_runner::text::{count, quote};
use land_runner::{Error, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Status, serves_the_queue};
use crate::problem::Problem;

/// A gate may be silent for twice its usual time, and in any case for this long.
const SILENT: Duration = Duration::from_secs(5 * 60);

#[derive(Serialize, JsonSchema)]
pub struct Attention {
    /// `runner_stuck`, `bad_policy`, `paused`, `no_runner`, `gate_silent`, `promote_failed` or
    /// `review_needed`. The list is open.
    #[schemars(with = "String")]
    pub code: Concern,
    pub message: String,
    /// What to run next.
    pub hint: String,
    /// Nothing lands until it is dealt with.
    pub stops_the_queue: bool,
}

/// What needs a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Concern {
    RunnerStuck,
    BadPolicy,
    Paused,
    NoRunner,
    GateSilent,
    PromoteFailed,
    ReviewNeeded,
}

impl Attention {
    fn of_error(code: Concern, error: &land_runner::Error) -> Self {
        let problem = Problem::from(error);
        Self::new(code, problem.message, problem.hint)
    }

    fn new(code: Concern, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), stops_the_queue: false }
    }
}

pub(super) fn most_pressing(
    store: &Queries,
    status: &Status,
    stuck_runner: Option<Error>,
    bad_policy: Option<Error>,
) -> Result<Option<Attention>> {
    let standstill = stuck_runner
        .map(|fault| Attention::of_error(Concern::RunnerStuck, &fault))
        .or(bad_policy.map(|fault| Attention::of_error(Concern::BadPolicy, &fault)))
        .or_else(|| pause(status))
        .or_else(|| no_runner(status));
    if let Some(standstill) = standstill {
        return Ok(Some(Attention { stops_the_queue: true, ..standstill }));
    }
    Ok(silent_gate(status).or(failed_promote(store, status)?).or_else(|| review_needed(status)))
}

fn pause(status: &Status) -> Option<Attention> {
    let pause = status.paused.as_ref()?;
    let reason = if pause.reason == PauseReason::Manual { String::new() } else { format!(" ({})", pause.reason) };
    let log = pause.log.as_ref().map(|log| format!("\nlog: {}", log.display())).unwrap_or_default();
    Some(Attention::new(Concern::Paused, format!("the queue is paused{reason}: {}{log}", pause.message), &pause.hint))
}

fn no_runner(status: &Status) -> Option<Attention> {
    let is_held = |waiting_for| matches!(waiting_for, Some(WaitingFor::Review | WaitingFor::Dependency));
    let ready = status.queue.iter().filter(|place| !is_held(place.waiting_for)).count();
    (status.runner.as_ref().is_none_or(|runner| runner.wakes_at.is_some()) && ready > 0).then(|| {
        Attention::new(
            Concern::NoRunner,
            format!("no runner is alive, with {} waiting", count(ready, "entry")),
            "land run",
        )
    })
}

fn silent_gate(status: &Status) -> Option<Attention> {
    let usual = status.usual_gate_seconds.map(Duration::from_secs_f64);
    let limit = SILENT.max(usual.unwrap_or_default() * 2);
    let live = status.runs.iter().find(|live| live.last_output_at.elapsed() >= limit)?;
    let of_the_queue = serves_the_queue(&live.run);
    let usual = usual.map(|usual| format!("; a whole run usually takes {}", brief(usual))).unwrap_or_default();
    let silence = brief(live.last_output_at.elapsed());
    let look = match live.run.entries.first().filter(|_| of_the_queue) {
        Some(car) => format!("land show {car} --log"),
        None => format!("tail {}", quote(&live.run.log.to_string_lossy())),
    };
    let (whose, remedy) = match of_the_queue {
        true => (String::new(), "land run --takeover (gate.timeout sets a limit)"),
        false => (format!(" of land {}", live.run.purpose), "interrupt the command that started it"),
    };
    let message = format!("the gate{whose} has printed nothing for {silence}{usual}");
    Some(Attention::new(Concern::GateSilent, message, format!("{look}; if it hangs: {remedy}")))
}

/// A failure counts while staging is still at the commit that failed, and main has not got there.
fn failed_promote(store: &Queries, status: &Status) -> Result<Option<Attention>> {
    let Some(staging) = status.staging.commit.as_ref().filter(|_| status.ahead.commits > 0) else { return Ok(None) };
    if let Some(QueueEvent::PromoteFailed { commit, detail, hint, .. }) =
        store.last_failed_promote()?.and_then(|event| event.read())
        && commit.as_ref() == Some(staging)
    {
        return Ok(Some(Attention::new(
            Concern::PromoteFailed,
            format!("the automatic promote failed: {detail}"),
            hint,
        )));
    }
    let Some(run) = store.last_promote_run()?.filter(|run| run.commit == *staging) else { return Ok(None) };
    Ok(run.failure().map(|FailedCheck { check, cause, .. }| {
        let message = format!("the last promote was red: the check {check:?} {cause}\nlog: {}", run.log.display());
        Attention::new(Concern::PromoteFailed, message, "enqueue a fix, or land revert ID; then land promote")
    }))
}

fn review_needed(status: &Status) -> Option<Attention> {
    let mut held = status.queue.iter().filter(|place| place.waiting_for == Some(WaitingFor::Review));
    let first = status.entry(held.next()?.entry)?;
    let message = match held.count() {
        0 => format!("{} is waiting for a review", first.label()),
        more => format!("{} and {more} more are waiting for a review", first.label()),
    };
    Some(Attention::new(Concern::ReviewNeeded, message, format!("land review {} --checkout", first.id)))
}
