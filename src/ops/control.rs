//! Cancelling entries, and pausing the queue.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::{CommitId, FixState, Pause, PauseReason, State};
use land_runner::process::wait_until;
use land_runner::store::MoveKind;
use land_runner::{queue, train};
use schemars::JsonSchema;
use serde::Serialize;

use super::dismiss::dismiss_entry;
use super::{Caller, Outcome, Reply, check_length, find_entry, runner};
use crate::error::{QueueError, Result};
use crate::json;

#[derive(Serialize, JsonSchema)]
pub struct Cancelled {
    /// The cancelled entries, then those that were rejected because they depend on one.
    pub entries: Vec<Outcome>,
}

impl Reply for Cancelled {}

#[derive(Serialize, JsonSchema)]
pub struct Paused {
    pub paused: Option<json::Pause>,
    /// The pause that `resume` ended.
    pub ended: Option<json::Pause>,
    /// What `resume --rebuild` did.
    pub rebuilt: Option<Rebuilt>,
    /// Whether `resume` has let the fixer go on, after its failures to run had stopped it.
    pub fixer_resumed: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Rebuilt {
    /// Where staging starts again.
    pub start: CommitId,
    /// The ref that keeps staging's old tip, dropped commits and all.
    pub old_tip_ref: String,
    /// A new entry for each that had landed and was not promoted.
    pub entries: Vec<Outcome>,
}

/// The ways out of the pause `main_rewritten`.
#[derive(Debug, Clone, Copy)]
pub enum AfterRewrite {
    /// Staging starts again from the new main.
    Rebuild,
    /// Staging keeps what main dropped.
    Keep,
}

/// How long `resume --rebuild` waits for a live runner to move staging.
const REBUILD_PATIENCE: Duration = Duration::from_secs(10);

impl Reply for Paused {}

/// All of them, or none. A rejected entry stands for its repair, and for the fixer's work on it.
pub fn cancel(caller: &Caller, names: &[String]) -> Result<Cancelled> {
    let named = names.iter().map(|name| find_entry(caller, name)).collect::<Result<Vec<_>>>()?;
    let fix = caller.project.policy().map(|loaded| loaded.policy.fix).unwrap_or_default();
    let mut dismissed = Vec::new();
    let entries = caller.project.store.write_unless_refused(|tx| {
        let (mut ids, mut by_target) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for named in &named {
            let entry = tx.last_successor_of(named.id)?;
            if entry.state.is_open() || entry.state == State::Cancelled {
                ids.push(entry.id);
                by_target.entry(entry.target).or_default().push(entry.id);
            } else if matches!(
                queue::fix_state(&tx.for_target(entry.target), &fix, &entry)?,
                FixState::Idle | FixState::GaveUp
            ) {
                return Err(QueueError::AlreadySettled { entry: entry.reference(), state: entry.state.word() }.into());
            } else {
                dismissed.push(dismiss_entry(caller, tx, entry)?);
            }
        }
        let dependents = tx.dependencies()?;
        for (&target, ids) in &by_target {
            tx.in_target(target, |tx| queue::cancel(tx, ids, &caller.agent))?;
        }
        for &id in &ids {
            for other in tx.for_target(tx.entry(id)?.target).open_entries_sharing_commits(id)? {
                let (label, other) = (other.label(), other.id);
                caller.warn(format!(
                    "{label} shares commits with #{id} and will land them; to stop it: land cancel {other}"
                ));
            }
        }
        let mut others: Vec<_> = dependents.into_keys().filter(|id| !ids.contains(id)).collect();
        others.sort();
        ids.extend(others);
        ids.iter().map(|&id| Ok(tx.entry(id)?)).collect::<Result<Vec<_>>>()
    })?;
    for target in BTreeSet::from_iter(named.iter().map(|entry| entry.target)) {
        runner::leave_a_sleeper(&caller.for_target(target));
    }
    let settled = entries.into_iter().filter(|entry| !entry.state.is_open());
    Ok(Cancelled { entries: dismissed.into_iter().chain(settled.map(Outcome::without_log)).collect() })
}

pub fn pause(caller: &Caller, reason: Option<&str>) -> Result<Paused> {
    check_length("reason", reason.unwrap_or_default())?;
    let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
    let pause =
        Pause::new(PauseReason::Manual, format!("{} paused it{reason}", caller.agent), "land resume", Timestamp::now());
    let paused = caller.project.store.write(|tx| {
        queue::set_pause(tx, &pause, Some(&caller.agent))?;
        tx.announce_work()?;
        tx.pause()
    })?;
    runner::leave_a_sleeper(caller);
    Ok(Paused { paused: paused.map(Into::into), ended: None, rebuilt: None, fixer_resumed: false })
}

/// Ends a pause of any kind. If its cause is still there, the runner pauses again.
pub fn resume(caller: &Caller, way_out: Option<AfterRewrite>, no_run: bool) -> Result<Paused> {
    let store = &caller.project.store;
    let (ended, rebuilt) = match way_out {
        Some(way_out) => (store.pause()?, resume_after_rewrite(caller, way_out)?),
        None => (end_pause(caller)?, None),
    };
    let was_a_fault = way_out.is_some() || ended.as_ref().is_some_and(|pause| pause.reason != PauseReason::Manual);
    let fix = caller.project.policy().map(|loaded| loaded.policy.fix).unwrap_or_default();
    let fixer_resumed = store.write(|tx| queue::resume_fixing(tx, &fix, Some(&caller.agent)))?;
    if !no_run && (was_a_fault || !store.open_entries()?.is_empty()) {
        runner::start_unless_alive(caller)?;
    }
    if !no_run {
        // The fixer may have work, at any target.
        for project in caller.project.every_target()? {
            runner::leave_a_sleeper(&caller.for_target(project.store.target()));
        }
    }
    Ok(Paused { paused: None, ended: ended.map(Into::into), rebuilt, fixer_resumed })
}

/// Any pause gives way to `main_rewritten` if main has been rewritten meanwhile.
fn end_pause(caller: &Caller) -> Result<Option<Pause>> {
    let project = &caller.project;
    // A broken policy is for the runner to report.
    let rewrite = project.policy().ok().map(|loaded| train::find_rewrite(project, &loaded)).transpose()?.flatten();
    let rewrite = rewrite.filter(train::Rewrite::would_come_back);
    let ended = project.store.write(|tx| {
        tx.announce_work()?;
        let Some(rewrite) = &rewrite else { return queue::end_pause(tx, Some(&caller.agent)) };
        if tx.pause()?.is_some_and(|pause| pause.reason == PauseReason::Manual) {
            queue::end_pause(tx, Some(&caller.agent))?;
        }
        rewrite.pause_queue(tx).map(|()| None)
    })?;
    rewrite.map_or(Ok(ended), |rewrite| Err(rewrite.refusal().into()))
}

fn resume_after_rewrite(caller: &Caller, way_out: AfterRewrite) -> Result<Option<Rebuilt>> {
    let project = &caller.project;
    train::fetch(project, &caller.policy()?.policy, &|| false)?;
    let loaded = caller.policy()?;
    let Some(rewrite) = train::find_rewrite(project, &loaded)? else {
        return Err(QueueError::NotRewritten { main: loaded.policy.target.main }.into());
    };
    if matches!(way_out, AfterRewrite::Keep) {
        train::keep(project, &loaded, &rewrite, &caller.agent)?;
        return Ok(None);
    }
    let train::Rebuilt { start, old_tip_ref, entries, left_behind } =
        train::rebuild(project, &loaded, &rewrite, &caller.agent)?;
    crate::coordination::notices::tell_of_rebuild(project, &loaded, &entries)?;
    if !left_behind.is_empty() {
        let commits = Vec::from_iter(left_behind.iter().map(CommitId::short)).join(" ");
        caller.warn(format!(
            "staging had commits that no entry of this clone brought, and they are left behind\n  \
             to land them, on a new branch from staging: git cherry-pick {commits}, then land enqueue"
        ));
    }
    if !wait_until(REBUILD_PATIENCE, || {
        project.store.pending_move(MoveKind::Rebuild).is_ok_and(|pending| pending.is_none())
    }) {
        caller.warn(format!("the runner has yet to move {}\n  next: land status", loaded.policy.target.staging));
    }
    Ok(Some(Rebuilt { start, old_tip_ref, entries: entries.into_iter().map(Outcome::without_log).collect() }))
}
