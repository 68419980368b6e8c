//! Each thing that needs a person, and from when. `notify.command` is told of each once.

use std::cell::LazyCell;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::config::Loaded;
use land_runner::model::{EntryId, FixState, PauseReason, WaitingFor};
use land_runner::store::EventFilter;
use land_runner::train::{Lineup, newest_main, soonest_retry, unshipped_commits};
use land_runner::{Project, Result, queue, starter};

use super::attention::{self, Attention};
use super::{serves_the_queue, with_last_output};

/// However short `fix.after` is, a pause gets this many times its first wait to heal.
const FIRST_WAITS_TO_HEAL: u32 = 6;

pub struct Need {
    /// The same for as long as it is the same need.
    pub key: String,
    /// Until then it may still mend itself.
    pub due: Timestamp,
    pub entry: Option<EntryId>,
    pub attention: Attention,
}

/// What needs a person now, or will unless it mends itself. It leaves out the known, and those due before `since`.
pub fn needs(
    project: &Project,
    loaded: &Loaded,
    since: Timestamp,
    is_known: &dyn Fn(&str) -> bool,
) -> Result<Vec<Need>> {
    let (store, policy, now) = (&project.store, &loaded.policy, Timestamp::now());
    let chance = policy.fix.after;
    let mut needs = Vec::new();
    let mut add = |key, due, entry, attention| needs.push(Need { key, due, entry, attention });

    let pause = store.pause()?;
    let is_paused_by_hand = pause.as_ref().is_some_and(|pause| pause.reason == PauseReason::Manual);
    if let Some(pause) = pause {
        let due = match pause.reason {
            PauseReason::MainRewritten => Some(pause.since),
            // Whoever paused it knows, but may have forgotten.
            PauseReason::Manual => {
                store.open_entries()?.first().map(|first| first.enqueued_at.max(pause.since).plus(chance))
            }
            _ => Some(pause.since.plus(chance.max(soonest_retry() * FIRST_WAITS_TO_HEAL))),
        };
        if let Some(due) = due {
            add(format!("pause {}", pause.since.0), due, None, attention::paused(&pause.into()));
        }
    }
    for live in store.live_runs()?.into_iter().map(|run| with_last_output(run.into())) {
        if serves_the_queue(&live.run)
            && let Some(silent) = attention::silent_gate(store, &live, store.usual_gate_time()?)?
        {
            add(format!("run {}", live.run.id), now, None, silent);
        }
    }
    // One message until main moves, however many promotes fail meanwhile.
    let promote = format!("promote from {}", newest_main(project, policy)?.as_ref().unwrap_or(&loaded.main_tip));
    if !is_known(&promote)
        && let Some(staging) = project.repo.branch_tip(&policy.target.staging)?
        && let Some(failed) = attention::failed_promote(store, &staging)?
        && !unshipped_commits(project, policy, &staging)?.is_empty()
    {
        add(promote, now, None, failed);
    }
    if let Some(((due, attention), request)) =
        attention::pull_request(store, policy)?.zip(store.open_pull_requests()?.first())
    {
        add(format!("pull request {} {:?}", request.id, attention.code), due, None, attention);
    }
    if let Some(stopped) = attention::fixing_stopped(store, &policy.fix)? {
        let stops = EventFilter { kind: Some("fixing_stopped".into()), limit: Some(1), ..EventFilter::default() };
        let stop = store.latest_events(&stops)?.first().map_or(0, |event| event.id);
        add(format!("fixing stop {stop}"), queue::outage(store, &policy.fix)?.last_at, None, stopped);
    }
    let Lineup { entries, waiting, .. } = Lineup::read(store, policy.review.required)?;
    for (id, entry) in entries.into_iter().filter(|(id, _)| waiting.get(id) == Some(&WaitingFor::Review)) {
        add(format!("review {id}"), entry.enqueued_at, Some(id), attention::review_needed(&entry.into(), 0));
    }
    let is_fixer_held_up = LazyCell::new(|| is_paused_by_hand || starter::obstacle(project).is_some());
    for entry in store.unanswered_rejections_since(since.minus(chance))? {
        let (id, rejected_at) = (entry.id, entry.state.settled_at().unwrap_or(now));
        let fixer = queue::fix_state(store, &policy.fix, &entry)?;
        let (key, due) = match fixer {
            FixState::Due(at) if *is_fixer_held_up => (format!("rejection {id}"), at.plus(chance)),
            FixState::Due(_) | FixState::AtWork => continue,
            FixState::GaveUp => (format!("given up {id}"), rejected_at),
            FixState::Idle | FixState::Stopped => (format!("rejection {id}"), rejected_at.plus(chance)),
        };
        if !is_known(&key) {
            add(key, due, Some(id), attention::unanswered(store, entry, fixer)?);
        }
    }
    needs.retain(|need| need.due >= since && !is_known(&need.key));
    Ok(needs)
}
