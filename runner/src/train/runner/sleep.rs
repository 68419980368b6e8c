//! When a pause is tried again, and how a runner sleeps until then or until a duty is due.

use std::time::{Duration, Instant};

use land_core::pause::{SOONEST_RETRY, next_try};

use super::duties::Duties;
use crate::clock::{Timestamp, WallClock};
use crate::error::Result;
use crate::failpoint;
use crate::model::PauseReason;
use crate::process::Stop;
use crate::project::Project;
use crate::queue;
use crate::sleeper::Sleeper;
use crate::train::pauses;

/// How soon a sleeper notices a signal, its time, and a new runner.
const TICK: Duration = Duration::from_millis(200);
/// How soon it notices what makes no event: an edited policy, or a moved branch.
const LOOK_EVERY: Duration = Duration::from_secs(5);

/// Why a sleep has ended.
pub(super) enum Waking {
    /// A retry or a duty is due.
    Due,
    /// A starter that cannot gate has called, or the queue is paused and staging, main or the policy has changed.
    Work,
    /// Nothing is due any more, another runner has taken over, or this one was told to stop.
    NotNeeded,
}

/// The least time before a pause is tried again, or a runner that has died is replaced.
pub fn soonest_retry() -> Duration {
    failpoint::first_retry().unwrap_or(SOONEST_RETRY)
}

/// When the queue is next tried, if it is in a pause that may pass.
pub fn next_retry(project: &Project) -> Result<Option<Timestamp>> {
    let store = &project.store;
    let Some(pause) = store.pause()?.filter(|pause| !pause.reason.needs_a_person()) else { return Ok(None) };
    // No gate is spent on a red base that nobody waits for. The next entry gets its try.
    // Nor is a target tried again that the policy has dropped.
    let is_fixer_awaited = || project.policy().map_or(Ok(false), |now| queue::is_fixer_awaited(store, &now.policy.fix));
    if (pause.reason == PauseReason::BaseRed || project.is_target_dropped())
        && store.open_entries()?.is_empty()
        && !is_fixer_awaited()?
    {
        return Ok(None);
    }
    let first_wait = match failpoint::first_retry() {
        Some(wait) => wait,
        None => SOONEST_RETRY.max(store.usual_gate_time()?.unwrap_or_default()),
    };
    Ok(Some(next_try(pause.since, store.retried_at()?, first_wait)))
}

pub(super) fn next_due(project: &Project, duties: &Duties) -> Result<Option<Timestamp>> {
    Ok(next_retry(project)?.into_iter().chain(duties.next_due(project)).min())
}

/// Changes with staging, main and the policy.
pub(super) fn fingerprint_of_base(project: &Project) -> Option<String> {
    project.policy().and_then(|loaded| pauses::base_context(&project.repo, &loaded)).ok()
}

/// New entries do not wake it: whoever enqueues starts a runner, and that one takes over or calls.
pub(super) fn sleep(project: &Project, sleeper: &Sleeper, duties: &Duties, stop: &Stop) -> Result<Waking> {
    let base = fingerprint_of_base(project);
    let (fell_asleep, shortest_sleep) = (Instant::now(), failpoint::first_retry().unwrap_or_default());
    loop {
        let (looked, last_event) = (Instant::now(), project.store.last_event_id()?);
        let Some(due) = next_due(project, duties)? else { return Ok(Waking::NotNeeded) };
        sleeper.announce(due)?;
        while looked.elapsed() < LOOK_EVERY && project.store.last_event_id()? == last_event {
            if stop.is_requested() || !sleeper.is_still_wanted(project)? {
                return Ok(Waking::NotNeeded);
            }
            if sleeper.is_called() {
                return Ok(Waking::Work);
            }
            if due <= Timestamp::now() {
                return Ok(Waking::Due);
            }
            std::thread::sleep(TICK.min(due.since(Timestamp::now())));
        }
        if fell_asleep.elapsed() >= shortest_sleep
            && next_retry(project)?.is_some()
            && fingerprint_of_base(project) != base
            && sleeper.is_still_wanted(project)?
        {
            return Ok(Waking::Work);
        }
    }
}
