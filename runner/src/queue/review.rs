//! What reviewers' verdicts do to entries.

use super::rejections::{case_of, dismiss};
use super::settle::reject;
use crate::error::Result;
use crate::model::{Entry, QueueEvent, Reason, Rejection, Review};
use crate::store::{Queries, Tx};

/// How many approvals the entry needs, given `review.required`.
pub fn approvals_needed(entry: &Entry, required: u32) -> u32 {
    required.max(u32::from(!entry.holds.is_empty()))
}

/// Whether enough agents other than its author approve of exactly this entry.
pub fn is_approved(store: &Queries, entry: &Entry, required: u32) -> Result<bool> {
    let required = approvals_needed(entry, required);
    // What lands again was approved when it first landed.
    if required == 0 || entry.lands_again.is_some() {
        return Ok(true);
    }
    let reviews = store.reviews_of(&entry.head, entry.fork.as_ref())?;
    let approvals = reviews.iter().filter(|review| review.approved && review.reviewer != entry.agent);
    Ok(approvals.count() >= required as usize)
}

/// Replaces the reviewer's earlier verdict. An objection rejects the open entries with that head and fork point.
pub fn add_review(tx: &Tx<'_>, review: &Review) -> Result<()> {
    tx.replace_review(review)?;
    let Review { head, fork, reviewer, approved, note, .. } = review.clone();
    let mut reviewed = tx.entries_with_head(&head)?;
    reviewed.retain(|entry| entry.fork == fork);
    let rejected = reviewed.iter().rfind(|entry| entry.rejection().is_some()).map(|entry| entry.id);
    reviewed.retain(|entry| entry.state.is_open());
    let event = QueueEvent::Reviewed { head, fork, approved, detail: note };
    tx.record(reviewed.first().map(|entry| entry.id), Some(&reviewer), &event)?;
    for entry in &reviewed {
        tx.set_tried(entry.id, false)?;
        apply_objections(tx, entry)?;
    }
    if let Some(id) = rejected.filter(|_| !approved) {
        stop_repairs(tx, &tx.last_successor_of(id)?, review)?;
    }
    tx.announce_work()
}

/// Work that a reviewer has turned down must not land as a repair either. `last` is the last entry of its chain.
fn stop_repairs(tx: &Tx<'_>, last: &Entry, objection: &Review) -> Result<()> {
    if last.state.is_open() && !tx.is_being_published(last.id)? {
        reject(tx, last.id, rejection_by(objection))
    } else if case_of(tx, last)?.is_some() {
        dismiss(tx, last, &objection.reviewer)
    } else {
        Ok(())
    }
}

/// Rejects the entry if a reviewer's latest verdict is against it.
pub fn apply_objections(tx: &Tx<'_>, entry: &Entry) -> Result<()> {
    let reviews = tx.reviews_of(&entry.head, entry.fork.as_ref())?;
    let Some(objection) = reviews.iter().find(|review| !review.approved) else { return Ok(()) };
    reject(tx, entry.id, rejection_by(objection))
}

fn rejection_by(Review { reviewer, note, .. }: &Review) -> Rejection {
    let note = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    Rejection::new(Reason::Review, format!("{reviewer} turned it down in review{note}"))
}
