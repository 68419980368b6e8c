//! What reviewers' verdicts do to entries.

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
    reviewed.retain(|entry| entry.state.is_open() && entry.fork == fork);
    let event = QueueEvent::Reviewed { head, fork, approved, detail: note };
    tx.record(reviewed.first().map(|entry| entry.id), Some(&reviewer), &event)?;
    for entry in &reviewed {
        tx.set_tried(entry.id, false)?;
        apply_objections(tx, entry)?;
    }
    tx.announce_work()
}

/// Rejects the entry if a reviewer's latest verdict is against it.
pub fn apply_objections(tx: &Tx<'_>, entry: &Entry) -> Result<()> {
    let reviews = tx.reviews_of(&entry.head, entry.fork.as_ref())?;
    let Some(Review { reviewer, note, .. }) = reviews.iter().find(|review| !review.approved) else { return Ok(()) };
    let note = note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    reject(tx, entry.id, Rejection::new(Reason::Review, format!("{reviewer} turned it down in review{note}")))
}
