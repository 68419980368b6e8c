//! The commits that bring a landed entry's change to another target.

use crate::error::Result;
use crate::git::{Commit, Committer, Repo};
use crate::model::{CommitId, LandedAs};

/// Copies of the commits that an entry landed as, parents first, on the commit that it landed on.
///
/// Each names its original as `git cherry-pick -x` does. The other target's queue replays them like any branch, so a
/// conflict there is an ordinary conflict.
pub fn backport_commits(repo: &Repo, landed: &LandedAs) -> Result<Vec<CommitId>> {
    let committer = Committer::new(repo)?;
    let mut copies: Vec<CommitId> = Vec::new();
    for id in repo.first_parents(&landed.on, &landed.commit)? {
        let original = repo.commit(&id)?;
        let note = format!("\n\n(cherry picked from commit {id})\n");
        let message = [original.message.trim_ascii_end(), note.as_bytes()].concat();
        let parents = vec![copies.last().unwrap_or(&landed.on).clone()];
        copies.push(committer.write(&Commit { parents, message, ..original })?);
    }
    Ok(copies)
}
