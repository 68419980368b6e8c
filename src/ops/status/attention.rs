//! The one thing that needs a person. It is only ever told, never acted on.

use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::config::{Fix, Policy};
use land_runner::error::MoveError;
use land_runner::model::{
    CommitId, Doubt, Entry, EntryId, FailedCheck, FixState, OVERDUE_AFTER, Opening, PauseReason, QueueEvent, WaitingFor,
};
use land_runner::store::Queries;
use land_runner::text::{count, quote, some_of};
use land_runner::{Error, Result, queue};
use schemars::JsonSchema;
use serde::Serialize;

use super::{LiveRun, Status, serves_the_queue};
use crate::json;
use crate::ops::{Outcome, notifications};
use crate::problem::{Problem, SAY_WHAT_BECAME_OF_IT};

/// A gate may be silent for twice its usual time, and in any case for this long.
const SILENT: Duration = Duration::from_secs(5 * 60);

#[derive(Clone, Serialize, JsonSchema)]
pub struct Attention {
    /// `runner_stuck`, `bad_policy`, `paused`, `no_runner`, `gate_silent`, `promote_failed`,
    /// `pull_request_unclear`, `pull_request_overdue`, `fixing_stopped`, `review_needed`,
    /// `notify_failed` or `unanswered`. The list is open.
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
    PullRequestUnclear,
    PullRequestOverdue,
    FixingStopped,
    ReviewNeeded,
    NotifyFailed,
    Unanswered,
    /// Only `notify.command` hears of it by this name. In the status it is one of the unanswered.
    FixGaveUp,
}

impl Concern {
    /// Whether it may be why an open entry is not moving.
    pub fn may_delay_entries(self) -> bool {
        matches!(
            self,
            Self::RunnerStuck | Self::BadPolicy | Self::Paused | Self::NoRunner | Self::GateSilent | Self::ReviewNeeded
        )
    }
}

impl Attention {
    fn of_error(code: Concern, error: &land_runner::Error) -> Self {
        let problem = Problem::from(error);
        Self::new(code, problem.message, problem.hint)
    }

    fn new(code: Concern, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), stops_the_queue: false }
    }

    /// For all of these rejections at once, naming the newest first.
    pub fn of_unanswered(ids: &[EntryId]) -> Option<Self> {
        let id = ids.last()?;
        let list = some_of(&ids.iter().rev().map(|id| format!("#{id}")).collect::<Vec<_>>());
        let message = format!("nobody is taking up {}: {list}", count(ids.len(), "rejection"));
        Some(Self::new(Concern::Unanswered, message, ways_to_answer(*id)))
    }
}

pub(super) fn most_pressing(
    store: &Queries,
    policy: &Policy,
    status: &Status,
    stuck_runner: Option<Error>,
    bad_policy: Option<Error>,
) -> Result<Option<Attention>> {
    let standstill = stuck_runner
        .map(|fault| Attention::of_error(Concern::RunnerStuck, &fault))
        .or(bad_policy.map(|fault| Attention::of_error(Concern::BadPolicy, &fault)))
        .or_else(|| status.paused.as_ref().map(paused))
        .or_else(|| no_runner(status));
    if let Some(standstill) = standstill {
        return Ok(Some(Attention { stops_the_queue: true, ..standstill }));
    }
    let usual = status.usual_gate_seconds.map(Duration::from_secs_f64);
    let unpromoted = status.staging.commit.as_ref().filter(|_| status.ahead.commits > 0);
    let concerns = [
        status.runs.iter().map(|live| silent_gate(store, live, usual)).find_map(Result::transpose).transpose()?,
        unpromoted.map(|staging| failed_promote(store, staging)).transpose()?.flatten(),
        pull_request(store, policy)?.filter(|(due, _)| *due <= Timestamp::now()).map(|(_, attention)| attention),
        fixing_stopped(store, &policy.fix)?.filter(|_| !status.unanswered.is_empty()),
        reviews_needed(status),
        notify_failed(store, policy)?,
        Attention::of_unanswered(&status.unanswered),
    ];
    Ok(concerns.into_iter().flatten().next())
}

pub(super) fn paused(pause: &json::Pause) -> Attention {
    let reason = if pause.reason == PauseReason::Manual { String::new() } else { format!(" ({})", pause.reason) };
    let log = pause.log.as_ref().map(|log| format!("\nlog: {}", log.display())).unwrap_or_default();
    Attention::new(Concern::Paused, format!("the queue is paused{reason}: {}{log}", pause.message), &pause.hint)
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

pub(super) fn silent_gate(store: &Queries, live: &LiveRun, usual: Option<Duration>) -> Result<Option<Attention>> {
    let (run, silence) = (&live.run, live.last_output_at.elapsed());
    if silence < SILENT.max(usual.unwrap_or_default() * 2) {
        return Ok(None);
    }
    let usual = usual.map(|usual| format!("; a whole run usually takes {}", brief(usual))).unwrap_or_default();
    let tail = format!("tail {}", quote(&run.log.to_string_lossy()));
    let cars = run.entries.iter().map(|&id| Ok(store.entry(id)?.label())).collect::<Result<Vec<_>>>()?;
    let on_cars = format!(" on {}", some_of(&cars));
    // A takeover would only start the same gate on the same cars.
    let (whose, hint) = match run.entries.as_slice() {
        _ if !serves_the_queue(run) => {
            (format!(" of land {}", run.purpose), format!("{tail}; if it hangs: interrupt the command that started it"))
        }
        [] => (String::new(), format!("{tail}; if it hangs: land run --takeover (gate.timeout sets a limit)")),
        [car] => {
            (on_cars, format!("land show {car} --log; if it hangs: land cancel {car} (gate.timeout sets a limit)"))
        }
        [car, ..] => (
            on_cars,
            format!(
                "land show {car} --log; if it hangs: land cancel ID, for the car that hangs it (gate.timeout finds that car)"
            ),
        ),
    };
    let message = format!("the gate{whose} has printed nothing for {}{usual}", brief(silence));
    Ok(Some(Attention::new(Concern::GateSilent, message, hint)))
}

/// A failure counts while staging is still at the commit that failed. The caller knows that main has not got there.
pub(super) fn failed_promote(store: &Queries, staging: &CommitId) -> Result<Option<Attention>> {
    if store.open_pull_requests()?.iter().any(|request| request.latest().staging == *staging) {
        return Ok(None);
    }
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

/// What the open pull request needs, and from when.
pub(super) fn pull_request(store: &Queries, policy: &Policy) -> Result<Option<(Timestamp, Attention)>> {
    let Some(request) = store.open_pull_requests()?.into_iter().next() else { return Ok(None) };
    let label = request.label();
    Ok(Some(match (request.seen.doubt, request.opening) {
        (Some(doubt), _) => {
            let message = MoveError::RequestUnclear { request: label, doubt: queue::describe_doubt(doubt) };
            let mut attention = Attention::of_error(Concern::PullRequestUnclear, &message.into());
            if doubt == Doubt::PartlyOnMain {
                attention.hint += "; if it is still open, have it merged";
            }
            (request.looked_at, attention)
        }
        (None, Opening::Failed(failure)) => {
            let error = MoveError::NotOpened { branch: request.branch, failure };
            (request.looked_at, Attention::of_error(Concern::PromoteFailed, &error.into()))
        }
        // A branch that `--branch` pushed need not be meant for review.
        _ if policy.promote.branch.is_none() => return Ok(None),
        _ => {
            let message =
                format!("{label} has been open for more than {}, and nothing ships meanwhile", brief(OVERDUE_AFTER));
            let hint = format!("have it reviewed and merged; {SAY_WHAT_BECAME_OF_IT}");
            (request.proposed_at.plus(OVERDUE_AFTER), Attention::new(Concern::PullRequestOverdue, message, hint))
        }
    }))
}

pub(super) fn fixing_stopped(store: &Queries, fix: &Fix) -> Result<Option<Attention>> {
    let outage = queue::outage(store, fix)?;
    Ok(outage.stops_the_fixing().then(|| {
        let message =
            format!("no more fixers are started, since {} in a row failed to run: {}", outage.failures, outage.detail);
        Attention::new(Concern::FixingStopped, message, "mend fix.command's login or quota, then land resume")
    }))
}

fn reviews_needed(status: &Status) -> Option<Attention> {
    let mut held = status.queue.iter().filter(|place| place.waiting_for == Some(WaitingFor::Review));
    let first = status.entry(held.next()?.entry)?;
    Some(review_needed(first, held.count()))
}

pub(super) fn review_needed(first: &json::Entry, more: usize) -> Attention {
    let message = match more {
        0 => format!("{} is waiting for a review{}", first.label(), first.cause_of_review()),
        more => format!("{} and {more} more are waiting for a review", first.label()),
    };
    Attention::new(Concern::ReviewNeeded, message, format!("land review {} --checkout", first.id))
}

fn notify_failed(store: &Queries, policy: &Policy) -> Result<Option<Attention>> {
    Ok(notifications::last_failure(store)?.filter(|_| policy.notify.command.is_some()).map(|failure| {
        let hint = "mend notify.command; it is tried again by itself, or at once by land run";
        Attention::new(Concern::NotifyFailed, format!("nobody is being told: notify.command {failure}"), hint)
    }))
}

/// For one rejection that is in nobody's hands.
pub(super) fn unanswered(store: &Queries, entry: Entry, fixer: FixState) -> Result<Attention> {
    let id = entry.id;
    let (code, why) = match fixer {
        FixState::GaveUp => {
            let attempts = store.fix_runs_up_to(id)?.iter().filter(|run| run.is_attempt).count();
            (Concern::FixGaveUp, format!("The fixer has given up after {}.", count(attempts, "attempt")))
        }
        FixState::Due(_) => {
            let why = "The fixer cannot start while the queue is paused or its runner cannot gate; see land status.";
            (Concern::Unanswered, why.to_owned())
        }
        _ => (Concern::Unanswered, "Nobody has taken it up.".to_owned()),
    };
    Ok(Attention::new(code, format!("{}\n{why}", Outcome::without_log(entry).message), ways_to_answer(id)))
}

fn ways_to_answer(id: EntryId) -> String {
    format!("land show {id}, and enqueue a fix; or give it up: land cancel --dismiss {id}")
}
