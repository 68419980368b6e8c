//! The commits of a repair: the author's, each under its own name, and then the fixer's.

use std::collections::BTreeMap;

use super::start::{Start, is_part_of};
use crate::config::Policy;
use crate::error::Result;
use crate::git::{Commit, Committer, Merged, Merger, Repo};
use crate::model::{CommitId, Entry, Strategy, TreeId};
use crate::process::Limit;
use crate::project::Project;

/// Gives the head of a history whose files are `tree`. `messages` are those of any commits that the fixer made.
pub(super) fn write(
    Project { repo, .. }: &Project,
    policy: &Policy,
    entry: &Entry,
    start: &Start,
    tree: &TreeId,
    messages: &str,
) -> Result<CommitId> {
    let committer = Committer::new(repo)?;
    let opening = if messages.is_empty() { format!("Repair {}", entry.branch) } else { messages.into() };
    let cause = entry.state.detail().unwrap_or_default();
    let message = format!("{opening}\n\nMade by land's fixer after {} was rejected: {cause}\n", entry.label());

    let is_merge = policy.train.strategy == Strategy::Merge || start.unlanded.has_merges;
    let tip = match &start.conflict {
        None => start.commit.clone(),
        Some(_) if is_merge && !entry.starts_at_fork() => {
            return committer.write_new(tree.clone(), vec![start.staging.clone(), entry.head.clone()], &message);
        }
        Some(_) => pick_with_resolutions(repo, policy, &committer, start, tree)?,
    };
    if repo.tree_of(&tip)? == *tree { Ok(tip) } else { committer.write_new(tree.clone(), vec![tip], &message) }
}

/// Rebases the author's commits. From the first in which a file conflicts, that file is as the fixer left it, so no
/// commit has conflict markers.
fn pick_with_resolutions(
    repo: &Repo,
    policy: &Policy,
    committer: &Committer<'_>,
    start: &Start,
    resolved: &TreeId,
) -> Result<CommitId> {
    let merger = Merger::new(repo).within(Limit::for_git(policy.gate.timeout.map(|limit| limit.0), &|| false));
    let mut tip = start.staging.clone();
    let mut settled: Vec<String> = Vec::new();
    for id in &start.unlanded.commits {
        let commit = repo.commit(id)?;
        let [parent] = commit.parents.as_slice() else { continue };
        let merged = match merger.apply(parent, &tip, id)? {
            // Staging has this commit's change already.
            Merged::Clean(tree) if settled.is_empty() && tree == repo.tree_of(&tip)? => continue,
            Merged::Clean(tree) => tree,
            Merged::Conflict { tree, files, .. } => {
                settled.extend(files);
                tree
            }
        };
        let changes = repo.changes(Some(&merged), resolved)?.into_iter();
        let mut resolutions = BTreeMap::from_iter(changes.map(|change| (change.path.to_string(), change.new)));
        resolutions.retain(|path, _| settled.iter().any(|file| is_part_of(path, file)));
        tip =
            committer.write(&Commit { tree: repo.edit_tree(&merged, &resolutions)?, parents: vec![tip], ..commit })?;
    }
    Ok(tip)
}
