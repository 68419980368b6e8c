//! Changing an entry's state, and passing the consequences on to the entries behind it.

use std::collections::BTreeSet;

use crate::clock::{Timestamp, WallClock};
use crate::error::{EntryError, Result};
use crate::model::{
    AgentName, BranchMoved, CheckName, Entry, EntryId, EntryState, LandedAs, Landing, QueueEvent, Reason, Rejection,
    Standing,
};
use crate::store::{Move, MoveKind, Tx};

/// Gives `false`, and records nothing, if the entry is settled or in that state already.
fn change_state(tx: &Tx<'_>, entry: &Entry, state: &EntryState, event: &QueueEvent) -> Result<bool> {
    if !tx.set_state(entry.id, state)? {
        return Ok(false);
    }
    tx.record(Some(entry.id), Some(&entry.agent), event)?;
    if !state.is_open() {
        tx.unlink(entry.id)?;
    }
    Ok(true)
}

/// Sets how an open entry stands. A settled one is left alone.
pub(crate) fn set_standing(tx: &Tx<'_>, entry: &Entry, standing: Standing) -> Result<()> {
    let branch = entry.branch.clone();
    let waiting_for = standing.waiting_for();
    let event = match standing {
        Standing::Queued | Standing::Waiting(_) => QueueEvent::Queued { branch, waiting_for },
        Standing::Testing => QueueEvent::Testing { branch, waiting_for },
    };
    change_state(tx, entry, &EntryState::Open(standing), &event).map(drop)
}

/// Records that the branch has moved, and lands the entries that rode along.
pub(crate) fn complete_move(tx: &Tx<'_>, kind: MoveKind, done: &Move, agent: Option<&str>) -> Result<()> {
    tx.mark_move_done(done)?;
    let moved = BranchMoved {
        branch: done.branch.clone(),
        remote: done.remote.clone(),
        from: done.from.clone(),
        commit: done.to.clone(),
    };
    let event = match kind {
        MoveKind::Landing => QueueEvent::Published(moved),
        MoveKind::Promotion => QueueEvent::Promoted(moved),
        MoveKind::Proposal => QueueEvent::Proposed(moved),
        MoveKind::Rebuild => QueueEvent::Rebuilt(moved),
    };
    tx.record(None, agent, &event)?;
    if kind == MoveKind::Proposal {
        super::pull_requests::note_push(tx, done)?;
    }
    for landing in &done.landings {
        land(tx, landing, &done.checks)?;
    }
    Ok(())
}

/// Marks an open entry as landed, in a tree that has passed `checks`.
pub(crate) fn land(tx: &Tx<'_>, landing: &Landing, checks: &[CheckName]) -> Result<()> {
    let Landing { on, commit, resolved, note, .. } = landing.clone();
    let entry = tx.entry(landing.entry)?;
    let event = QueueEvent::Landed { commit: commit.clone(), branch: entry.branch.clone(), detail: note.clone() };
    let landed = LandedAs { commit, on, checks: checks.to_vec(), resolved, note };
    if change_state(tx, &entry, &EntryState::Landed { landed, at: Timestamp::now() }, &event)? {
        tx.set_commits(entry.id, &landing.brings)?;
    }
    Ok(())
}

/// Rejects an open entry and all that depend on it. An entry that is being published is left alone.
pub(crate) fn reject(tx: &Tx<'_>, id: EntryId, rejection: Rejection) -> Result<()> {
    let mut pending = vec![(id, rejection)];
    while let Some((id, rejection)) = pending.pop() {
        let entry = tx.entry(id)?;
        let children = tx.children_of(id)?;
        if rejection.reason == Reason::Dependency {
            tx.set_former_parents(id, &[rejection.with.clone(), tx.parents_of(id)?].concat())?;
        }
        let event = QueueEvent::Rejected {
            reason: rejection.reason,
            with: rejection.with.clone(),
            branch: entry.branch.clone(),
            detail: rejection.detail.clone(),
        };
        let state = EntryState::Rejected { rejection, at: Timestamp::now() };
        if !tx.is_being_published(id)? && change_state(tx, &entry, &state, &event)? {
            pending.extend(children.into_iter().map(|child| (child, orphaned(&entry, "was rejected"))));
        }
    }
    Ok(())
}

/// Cancels the entries, and only then rejects what else depends on them.
pub fn cancel(tx: &Tx<'_>, ids: &[EntryId], by: &AgentName) -> Result<()> {
    let mut orphans = Vec::new();
    for &id in ids {
        let entry = tx.entry(id)?;
        if tx.is_being_published(id)? {
            return Err(EntryError::BeingPublished { entry: entry.reference() }.into());
        }
        orphans.extend(tx.children_of(id)?.into_iter().map(|child| (child, orphaned(&entry, "was cancelled"))));
        let detail = format!("cancelled by {by}");
        let event = QueueEvent::Cancelled { by: by.clone(), branch: entry.branch.clone(), detail: detail.clone() };
        change_state(tx, &entry, &EntryState::Cancelled { detail, at: Timestamp::now() }, &event)?;
    }
    for (child, rejection) in orphans {
        reject(tx, child, rejection)?;
    }
    tx.announce_work()
}

/// Replaces an entry with a newer head of its branch. Its children follow only if the new head keeps its commits.
pub(super) fn supersede(tx: &Tx<'_>, old: &Entry, by: EntryId, keeps_its_commits: bool) -> Result<()> {
    let children = tx.children_of(old.id)?;
    let detail = format!("replaced by #{by}");
    let event = QueueEvent::Superseded { by, branch: old.branch.clone(), detail: detail.clone() };
    change_state(tx, old, &EntryState::Superseded { detail, at: Timestamp::now() }, &event)?;
    for child in children {
        if keeps_its_commits {
            tx.depend(child, by)?;
        } else {
            reject(tx, child, orphaned(old, "was rewritten"))?;
        }
    }
    Ok(())
}

/// Adds what `land show --why` found to a rejection.
pub fn explain_rejection(tx: &Tx<'_>, entry: &Entry, with: &[EntryId], finding: &str) -> Result<()> {
    let Some(rejection) = entry.rejection() else { return Ok(()) };
    let all: BTreeSet<EntryId> = rejection.with.iter().chain(with).copied().collect();
    tx.set_rejected_with(entry.id, &all)?;
    tx.record(
        Some(entry.id),
        Some(&entry.agent),
        &QueueEvent::Explained { with: with.to_vec(), detail: finding.into() },
    )
}

/// The rejection of an entry whose parent will not land.
fn orphaned(parent: &Entry, fate: &str) -> Rejection {
    let detail = format!("it depends on {}, which {fate}", parent.label());
    Rejection { with: vec![parent.id], ..Rejection::new(Reason::Dependency, detail) }
}
