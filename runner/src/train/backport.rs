//! The commits that bring a landed entry's change to another target.

use crate::error::Result;
use crate::git::{Commit, Committer, Repo};
use crate::model::{CommitId, Entry, LandedAs};

/// Whether the entry landed with merges of its author's, as one does that settles a conflict between main and staging.
/// Its change then includes whatever it merged.
pub fn has_landed_own_merges(repo: &Repo, entry: &Entry) -> Result<bool> {
    let Some(landed) = entry.landed().filter(|landed| landed.commit == entry.head) else { return Ok(false) };
    let graph = repo.graph(&[&landed.commit], &[&landed.on])?;
    Ok(graph.reachable_from(&landed.commit).iter().any(|commit| graph.is_merge(commit)))
}

/// Copies of the commits that an entry landed as, parents first, on the commit that it landed on.
///
/// Each names its original as `git cherry-pick -x` does. The other target's queue replays them like any branch, so a
/// conflict there is an ordinary conflict.
pub fn backport_commits(repo: &Repo, landed: &LandedAs) -> Result<Vec<CommitId>> {
    let committer = Committer::new(repo)?;
    let mut copies: Vec<CommitId> = Vec::new();
    for id in repo.first_parents(&landed.on, &landed.commit)? {
        let original = as_its_author_wrote_it(repo, repo.commit(&id)?)?;
        let note = format!("\n\n(cherry picked from commit {id})\n");
        let message = [original.message.trim_ascii_end(), note.as_bytes()].concat();
        let parents = vec![copies.last().unwrap_or(&landed.on).clone()];
        copies.push(committer.write(&Commit { parents, message, ..original })?);
    }
    Ok(copies)
}

/// The merge by which an entry landed gets the author and the messages of what it merged.
fn as_its_author_wrote_it(repo: &Repo, commit: Commit) -> Result<Commit> {
    let [on, head] = commit.parents.as_slice() else { return Ok(commit) };
    let mut messages = Vec::new();
    for id in repo.first_parents(on, head)? {
        messages.push(repo.commit(&id)?.message.trim_ascii_end().to_vec());
    }
    Ok(Commit { tree: commit.tree, message: messages.join(&b"\n\n"[..]), ..repo.commit(head)? })
}
