//! What the start and the end of a fixer do to the queue.

use super::holds::hold;
use super::rejections::outage;
use super::review::apply_objections;
use crate::clock::{Timestamp, WallClock};
use crate::config::Fix;
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, FixResult, Hold, Outage, QueueEvent, Reason};
use crate::store::Tx;
use crate::text::count;

/// A fixer's result, ready to be an entry.
pub(crate) struct Repair {
    pub head: CommitId,
    /// Its commits beyond staging and main, parents first, and where they begin.
    pub commits: Vec<CommitId>,
    pub fork: Option<CommitId>,
    /// The commits of the rejected entry that it takes the place of.
    pub stands_for: Vec<CommitId>,
    pub holds: Vec<Hold>,
}

/// Counts the run as an attempt. This comes before the command starts, so that a crash refunds nothing.
pub(crate) fn spend_attempt(tx: &Tx<'_>, entry: &Entry, run: i64, attempt: u32) -> Result<()> {
    tx.set_is_attempt(run, true)?;
    tx.record(Some(entry.id), Some(&entry.agent), &QueueEvent::FixStarted { branch: entry.branch.clone(), attempt })
}

/// Ends a run that has given no repair.
pub(crate) fn end_without_repair(tx: &Tx<'_>, entry: &Entry, run: i64, result: FixResult, detail: &str) -> Result<()> {
    let is_attempt = tx.end_fix_run(run, result, Some(detail))?;
    let event = QueueEvent::FixFailed { branch: entry.branch.clone(), is_attempt, detail: detail.into() };
    tx.record(Some(entry.id), Some(&entry.agent), &event)
}

/// Ends a run that failed before it did anything. It spends no attempt, and may stop the fixing.
pub(crate) fn end_as_not_run(tx: &Tx<'_>, fix: &Fix, entry: &Entry, run: i64, detail: &str) -> Result<()> {
    tx.set_is_attempt(run, false)?;
    end_without_repair(tx, entry, run, FixResult::NotRun, detail)?;
    let before = outage(tx, fix)?;
    let now = Outage { failures: before.failures + 1, last_at: Timestamp::now(), detail: detail.into() };
    fix.command.iter().try_for_each(|command| tx.set_outage(&command.to_string(), &now))?;
    if now.stops_the_fixing() && !before.stops_the_fixing() {
        let detail =
            format!("the fixer has failed to run {} times in a row, so no more are started: {detail}", now.failures);
        let hint = format!("land show {}; mend the fixer's login, quota or command, then land resume", entry.id);
        tx.record(Some(entry.id), None, &QueueEvent::FixingStopped { detail, hint })?;
    }
    Ok(())
}

/// Forgets the failures to run, and says whether they had stopped the fixing.
pub fn resume_fixing(tx: &Tx<'_>, fix: &Fix, agent: Option<&str>) -> Result<bool> {
    let had_stopped = outage(tx, fix)?.stops_the_fixing();
    tx.forget_outages()?;
    if had_stopped {
        tx.record(None, agent, &QueueEvent::FixingResumed {})?;
    }
    Ok(had_stopped)
}

/// Puts on record that the fixer will do no more for this entry.
pub(crate) fn give_up(tx: &Tx<'_>, entry: &Entry) -> Result<()> {
    let runs = tx.fix_runs_up_to(entry.id)?;
    let attempts = count(runs.iter().filter(|run| run.is_attempt).count(), "attempt");
    let last_failure = runs.last().filter(|run| run.entry == entry.id).and_then(|run| run.detail.clone());
    let cause = last_failure
        .unwrap_or_else(|| format!("its repair was rejected: {}", entry.state.detail().unwrap_or_default()));
    let event = QueueEvent::FixGaveUp {
        branch: entry.branch.clone(),
        detail: format!("the fixer gave up on {} after {attempts}: {cause}", entry.label()),
        hint: format!("land show {0}; mend it and enqueue it, or land cancel --dismiss {0}", entry.id),
    };
    tx.mark_given_up(entry.id)?;
    tx.record(Some(entry.id), Some(&entry.agent), &event)
}

/// Enqueues the repair of a rejection that is still unanswered, and behind it the entries that had depended on that.
pub(crate) fn admit_repair(tx: &Tx<'_>, rejected: &Entry, run: i64, repair: &Repair) -> Result<()> {
    let id = tx.insert_repair(rejected.id, &repair.head, repair.fork.as_ref(), &repair.stands_for)?;
    tx.set_commits(id, &repair.commits)?;
    tx.end_fix_run(run, FixResult::Repaired, None)?;
    let event = QueueEvent::Repaired { branch: rejected.branch.clone(), repair: id };
    tx.record(Some(rejected.id), Some(&rejected.agent), &event)?;
    record_arrival(tx, id, format!("it is the fixer's repair of #{}", rejected.id))?;
    for cause in &repair.holds {
        hold(tx, id, cause.clone())?;
    }
    // One that follows may be what another has been waiting for.
    while admit_followers(tx)? {}
    tx.announce_work()
}

fn record_arrival(tx: &Tx<'_>, id: EntryId, detail: String) -> Result<Entry> {
    let entry = tx.entry(id)?;
    let event = QueueEvent::Enqueued { branch: entry.branch.clone(), head: entry.head.clone(), detail: Some(detail) };
    tx.record(Some(id), Some(&entry.agent), &event)?;
    Ok(entry)
}

/// Enqueues again each entry that was rejected only for its parents, once all of those are back or have landed.
fn admit_followers(tx: &Tx<'_>) -> Result<bool> {
    let mut has_admitted = false;
    for orphan in tx.unanswered_rejections_since(Timestamp::now().minus(crate::clock::RETENTION))? {
        let Some(rejection) = orphan.rejection().filter(|rejection| rejection.reason == Reason::Dependency) else {
            continue;
        };
        // A runner of an earlier release recorded only the parent that failed.
        let parents = [rejection.with.clone(), tx.former_parents_of(orphan.id)?].concat();
        let parents = parents.into_iter().map(|id| tx.last_successor_of(id)).collect::<Result<Vec<_>>>()?;
        if !parents.iter().all(|parent| parent.state.is_open() || parent.landed().is_some()) {
            continue;
        }
        let detail = format!("it takes the place of #{}, since what that depends on has been repaired", orphan.id);
        let follower = record_arrival(tx, tx.insert_follower(orphan.id)?, detail)?;
        for parent in parents.iter().filter(|parent| parent.state.is_open()) {
            tx.depend(follower.id, parent.id)?;
        }
        apply_objections(tx, &follower)?;
        has_admitted = true;
    }
    Ok(has_admitted)
}
