//! Who is dealing with a rejection: the fixer, or nobody.

use land_core::repair::{Case, OLDEST_REJECTION, Settings};

use crate::clock::{Timestamp, WallClock};
use crate::config::Fix;
use crate::error::Result;
use crate::model::{AgentName, Entry, FixState, Outage, QueueEvent, Reason, Standing};
use crate::store::{Queries, Tx};

impl Fix {
    pub(crate) fn settings(&self) -> Settings {
        Settings { after: self.after, attempts: self.attempts }
    }
}

/// What the fixer is doing about this entry.
///
/// One that was rejected only for depending on others will follow their repairs, so it is in hand while all of those are.
pub fn fix_state(store: &Queries, fix: &Fix, entry: &Entry) -> Result<FixState> {
    if fix.command.is_none() || !store.is_unanswered(entry.id)? {
        return Ok(FixState::Idle);
    }
    if let Some(case) = case_of(store, entry)? {
        return Ok(case.state(fix.settings(), &outage(store, fix)?, Timestamp::now()));
    }
    let mut state = FixState::Idle;
    for parent in store.former_parents_of(entry.id)? {
        let parent = store.last_successor_of(parent)?;
        if !parent.state.is_open() && parent.landed().is_none() {
            state = fix_state(store, fix, &parent)?;
            if !state.is_in_hand() {
                return Ok(FixState::Idle);
            }
        }
    }
    Ok(state)
}

/// Whether any rejection waits for the fixer.
pub(crate) fn is_fixer_awaited(store: &Queries, fix: &Fix) -> Result<bool> {
    for entry in store.unanswered_rejections_since(Timestamp::now().minus(OLDEST_REJECTION))? {
        if matches!(fix_state(store, fix, &entry)?, FixState::Due(_)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// How often `fix.command` has failed to run since it last ran. A changed command starts afresh.
pub fn outage(store: &Queries, fix: &Fix) -> Result<Outage> {
    fix.command.as_ref().map_or(Ok(Outage::default()), |command| store.outage_of(&command.to_string()))
}

/// An unanswered rejection as the fixer sees it, if it is of a kind that the fixer takes.
pub(crate) fn case_of(store: &Queries, entry: &Entry) -> Result<Option<Case>> {
    let is_for_fixer = entry.reverts.is_none()
        && entry.rejection().is_some_and(|rejection| matches!(rejection.reason, Reason::Conflict | Reason::Gate));
    let Some(rejected_at) = entry.state.settled_at().filter(|_| is_for_fixer) else { return Ok(None) };
    Ok(Some(Case {
        entry: entry.id,
        rejected_at,
        is_repair: entry.fixes.is_some(),
        runs: store.fix_runs_up_to(entry.id)?,
        is_given_up: store.is_given_up(entry.id)?,
        is_behind_a_repair: is_behind_a_repair(store, entry)?,
    }))
}

/// A repair that waits for a review may wait all night, so nothing waits for it.
fn is_behind_a_repair(store: &Queries, entry: &Entry) -> Result<bool> {
    let files = |entry: &Entry| entry.rejection().map(|rejection| rejection.files.clone()).unwrap_or_default();
    let own = files(entry);
    for repair in store.open_repairs()? {
        if matches!(repair.standing(), Some(Standing::Queued | Standing::Testing))
            && (store.repairs_a_commit_of(repair.id, entry.id)?
                || store.entries_repaired_by(repair.id)?.iter().flat_map(files).any(|file| own.contains(&file)))
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Says that nobody will take up this rejection, which also ends its fixer.
pub fn dismiss(tx: &Tx<'_>, entry: &Entry, by: &AgentName) -> Result<()> {
    let was_unanswered = tx.is_unanswered(entry.id)?;
    // An open entry that has its commits answers it only until that is cancelled.
    tx.mark_dismissed(entry.id)?;
    if !was_unanswered {
        return Ok(());
    }
    tx.record(Some(entry.id), Some(by), &QueueEvent::Dismissed { by: by.clone(), branch: entry.branch.clone() })?;
    tx.announce_work()
}
