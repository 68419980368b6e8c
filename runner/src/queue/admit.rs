//! Letting new entries into the queue, and working out which ride behind which.

use super::settle::supersede;
use crate::error::{EntryError, Result};
use crate::model::{CommitId, Entry, EntryId, QueueEvent, State};
use crate::store::{NewEntry, Queries, Tx};

const MOST_OPEN_ENTRIES: u32 = 10_000;

/// Adds an entry, in place of the branch's open one. If that has the same head, it stays, and its id is given.
///
/// Settings that the caller did not spell out are kept from the branch's open or rejected entry.
pub fn admit(tx: &Tx<'_>, new: &NewEntry) -> Result<EntryId> {
    let earlier = tx.earlier_version_of(new)?;
    let new = &with_settings_of(tx, earlier.as_ref(), new)?;
    let id = match earlier.filter(|entry| entry.state.is_open()) {
        Some(same) if same.head == new.head => {
            tx.update_settings(same.id, new)?;
            same.id
        }
        Some(old) if !tx.is_being_published(old.id)? => {
            let id = insert(tx, new, Some(old.id))?;
            // What followed a repair is stacked on the author's own head.
            let versions = tx.entries_repaired_by(old.id)?;
            let keeps_its_commits = versions.iter().chain([&old]).any(|version| new.commits.contains(&version.head));
            supersede(tx, &old, id, keeps_its_commits)?;
            id
        }
        _ => insert(tx, new, None)?,
    };
    for &parent in &new.after {
        let entry = tx.entry(id)?;
        if tx.entry(parent)?.state.is_open() && entry.state.is_open() {
            order_after(tx, &entry, parent)?;
        }
    }
    if tx.count_open_entries()? > MOST_OPEN_ENTRIES {
        return Err(EntryError::QueueFull.into());
    }
    tx.announce_work()?;
    Ok(id)
}

/// Adds an entry that lands again what `landed` once put on staging, as these `commits`.
pub(crate) fn enqueue_again(tx: &Tx<'_>, landed: &Entry, commits: &[CommitId]) -> Result<Entry> {
    let entry = tx.entry(tx.insert_copy_of_landed(landed.id)?)?;
    tx.set_commits(entry.id, commits)?;
    let detail = Some(format!("it lands #{} again, since staging was rebuilt", landed.id));
    let event = QueueEvent::Enqueued { branch: entry.branch.clone(), head: entry.head.clone(), detail };
    tx.record(Some(entry.id), Some(&entry.agent), &event)?;
    Ok(entry)
}

/// The commit after which a branch's own commits begin.
///
/// That is the newest of `commits` that is the head of a landed entry or of another branch's open one, or else `fork`.
pub fn fork_among(
    store: &Queries,
    branch: &str,
    commits: &[CommitId],
    fork: Option<CommitId>,
) -> Result<Option<CommitId>> {
    let counts = |entry: &Entry| entry.state == State::Landed || (entry.state.is_open() && entry.branch != branch);
    for commit in commits.iter().rev().skip(1) {
        if store.entries_with_head(commit)?.iter().any(counts) {
            return Ok(Some(commit.clone()));
        }
    }
    Ok(fork)
}

/// The entries that `new` is to ride behind, by its own `--after` or an earlier head's, but that will not land.
pub fn failed_parents_of(store: &Queries, new: &NewEntry) -> Result<Vec<Entry>> {
    let after = with_settings_of(store, store.earlier_version_of(new)?.as_ref(), new)?.after;
    let mut parents = after.into_iter().map(|id| store.entry(id)).collect::<Result<Vec<_>>>()?;
    parents.retain(|parent| !parent.state.is_open() && parent.state != State::Landed);
    Ok(parents)
}

fn with_settings_of(store: &Queries, earlier: Option<&Entry>, new: &NewEntry) -> Result<NewEntry> {
    let mut new = new.clone();
    let Some(earlier) = earlier else { return Ok(new) };
    let is_same_work = earlier.state.is_open() || earlier.state == State::Rejected;
    if !is_same_work || store.is_being_published(earlier.id)? {
        return Ok(new);
    }
    new.priority = new.priority.or(Some(earlier.priority));
    new.summary = new.summary.or_else(|| earlier.summary.clone());
    new.meta = earlier.meta.clone().into_iter().chain(new.meta).collect();
    if new.after.is_empty() {
        new.after = named_parents_of(store, earlier)?;
    }
    Ok(new)
}

/// Stores the entry behind the open ones whose heads it contains, and ahead of those that contain its own.
fn insert(tx: &Tx<'_>, new: &NewEntry, replaced: Option<EntryId>) -> Result<EntryId> {
    let fork = fork_among(tx, &new.branch, &new.commits, new.fork.clone())?;
    let id = tx.insert_entry(new, fork.as_ref())?;
    let event = QueueEvent::Enqueued { branch: new.branch.clone(), head: new.head.clone(), detail: None };
    tx.record(Some(id), Some(&new.agent), &event)?;

    let is_other = |other: &EntryId| *other != id && Some(*other) != replaced;
    for commit in &new.commits {
        for parent in
            [tx.open_entries_with_head(commit)?, tx.open_repairs_of(commit)?].concat().into_iter().filter(is_other)
        {
            tx.depend(id, parent)?;
        }
    }
    for child in tx.open_entries_containing(&new.head)?.into_iter().filter(is_other) {
        if !new.commits.is_empty() && !tx.is_being_published(child)? {
            tx.depend(child, id)?;
        }
    }
    Ok(id)
}

/// Carries out `--after`. A later head of the branch learns of it from the event.
fn order_after(tx: &Tx<'_>, entry: &Entry, parent: EntryId) -> Result<()> {
    tx.depend(entry.id, parent)?;
    if named_parents_of(tx, entry)?.contains(&parent) {
        return Ok(());
    }
    let detail = format!("it rides behind #{parent}");
    tx.record(
        Some(entry.id),
        Some(&entry.agent),
        &QueueEvent::Ordered { branch: entry.branch.clone(), after: parent, detail },
    )
}

/// The entries that `--after` named for this one. Where one did not land, its branch's latest entry takes its place.
fn named_parents_of(store: &Queries, entry: &Entry) -> Result<Vec<EntryId>> {
    let mut parents = Vec::new();
    for id in store.ordered_after(entry.id)? {
        let named = store.entry(id)?;
        if named.state.is_open() {
            parents.push(id);
        } else if named.state != State::Landed
            && let Some(latest) = store.latest_entry_of(&named.branch)?
        {
            parents.push(latest.id);
        }
    }
    Ok(parents)
}
