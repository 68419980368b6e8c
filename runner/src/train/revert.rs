//! The commit that undoes a landed entry.

use crate::error::{Error, Result};
use crate::git::{Committer, Repo};
use crate::model::{CommitId, Entry, LandedAs};

/// A commit on top of the entry's last that restores the tree from before it. The queue then
/// replays it like any branch, so a conflict with later work is an ordinary conflict.
pub fn reverse_commit(repo: &Repo, entry: &Entry, staging: &CommitId) -> Result<CommitId> {
    let Some(LandedAs { on: before, commit: after, .. }) = entry.landed() else {
        let message = format!("{} is {}; only a landed entry can be reverted", entry.label(), entry.state);
        return Err(Error::refused("not_landed", message, format!("land show {}", entry.id)));
    };
    if !repo.holds(staging, after)? {
        let message = format!("{} is no longer on staging, so there is nothing to revert", entry.label());
        return Err(Error::refused("nothing_to_revert", message, "land status"));
    }
    if repo.tree_of(before)? == repo.tree_of(after)? {
        let message = format!("{} changed nothing when it landed, so there is nothing to revert", entry.label());
        return Err(Error::refused("nothing_to_revert", message, format!("land show {}", entry.id)));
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
