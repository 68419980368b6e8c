//! The commit that undoes a landed entry.

use crate::error::{EntryError, Result};
use crate::git::{Committer, Repo};
use crate::model::{CommitId, Entry, LandedAs};

/// A commit on top of the entry's last that restores the tree from before it. The queue then
/// replays it like any branch, so a conflict with later work is an ordinary conflict.
pub fn reverse_commit(repo: &Repo, entry: &Entry, staging: &CommitId) -> Result<CommitId> {
    let Some(LandedAs { on: before, commit: after, .. }) = entry.landed() else {
        return Err(EntryError::NotLanded { entry: entry.reference(), state: entry.state.word() }.into());
    };
    if !repo.holds(staging, after)? {
        return Err(EntryError::NoLongerOnStaging { entry: entry.reference() }.into());
    }
    if repo.tree_of(before)? == repo.tree_of(after)? {
        return Err(EntryError::ChangedNothing { entry: entry.reference() }.into());
    }
    // Naming staging's tip keeps it apart from an earlier revert of the same second.
    let message = format!(
        "Revert \"{}\"\n\nThis reverts {}, which landed as {before}..{after}.\nStaging was at {}.\n",
        repo.commit(after)?.subject(),
        entry.branch,
        staging.short()
    );
    Committer::new(repo)?.write_new(repo.tree_of(before)?, vec![after.clone()], &message)
}
