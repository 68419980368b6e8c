//! Settling the conflict at which a rebase has stopped, as the train would.
//!
//! The step is merged again as objects, and only what comes out settled is written to the worktree.

use std::collections::BTreeSet;

use land_runner::conflicts::{ByRule, settle_by_rule};
use land_runner::git::{Merged, Merger, Rebaser, Stop};
use land_runner::model::{CommitId, TreeId};
use land_runner::train::{Regenerated, Regeneration};

use super::Rebase;
use crate::error::{Result, SyncError};

/// What a sync has settled without its user.
#[derive(Default)]
pub struct Settled {
    pub by_rule: BTreeSet<String>,
    pub regenerated: BTreeSet<String>,
    /// Why a conflict stays that might have been settled.
    pub failure: Option<String>,
}

impl Rebase<'_> {
    /// Stages each of the `conflicts` that can be settled. `true` if that is all of them, and the rebase can go on.
    pub(super) fn settle(&self, conflicts: &[String], settled: &mut Settled) -> Result<bool> {
        let (repo, git) = (&self.project.repo, Rebaser(self.worktree));
        if !self.policy.conflicts.auto && self.policy.regenerate.is_empty() {
            return Ok(false);
        }
        let (Some(tip), Some(stop)) = (repo.resolve("HEAD")?, git.stopped_at()?) else { return Ok(false) };
        let merged = match &stop {
            Stop::Merging(onto) => Merger::new(repo).merge(onto, &tip)?,
            Stop::Picking(commit) => match repo.commit(commit)?.parents.first() {
                Some(parent) => Merger::new(repo).apply(parent, &tip, commit)?,
                None => return Ok(false),
            },
        };
        // The user's settings may have made the rebase merge in another way.
        if !matches!(&merged, Merged::Conflict { files, .. } if files == conflicts) {
            return Ok(false);
        }

        let ByRule { merged, resolved } = settle_by_rule(repo, self.policy, merged)?;
        let (Merged::Clean(tree) | Merged::Conflict { tree, .. }) = &merged;
        if !resolved.is_empty() {
            git.take_from(tree, &resolved.iter().cloned().collect())?;
            settled.by_rule.extend(resolved);
        }
        if let Merged::Conflict { tree, files, .. } = &merged {
            let ahead = match &stop {
                Stop::Merging(onto) => onto,
                Stop::Picking(commit) if self.replay.picks().any(|pick| pick == commit) => &tip,
                // This is the uncommitted work. Regenerating would overwrite it, and without its untracked files.
                Stop::Picking(_) => return Ok(false),
            };
            if !self.regenerate(ahead, tree, files, settled)? {
                return Ok(false);
            }
        }
        if let Stop::Picking(commit) = &stop
            && git.staged_tree()? != Some(repo.tree_of(&tip)?)
        {
            git.commit_as(commit)?;
        }
        Ok(true)
    }

    /// Stages the conflicting `files` of the `merged` tree as their commands write them. `false` if it cannot.
    fn regenerate(&self, ahead: &CommitId, merged: &TreeId, files: &[String], settled: &mut Settled) -> Result<bool> {
        let repo = &self.project.repo;
        let Some(regeneration) = Regeneration::of_conflict(repo, self.policy, ahead, merged, files)? else {
            return Ok(false);
        };
        let tree = match regeneration.run(self.project, self.policy, &[], None, &|| false)? {
            Regenerated::Settled(tree) => tree,
            Regenerated::Failed(words) => {
                settled.failure = Some(words);
                return Ok(false);
            }
            Regenerated::OutOfOrder(error) => return Err(error.into()),
        };
        // A command may also write generated files that did not conflict.
        let mut written = BTreeSet::from_iter(files.iter().cloned());
        written.extend(repo.changes(Some(merged), &tree)?.iter().map(|change| change.path.to_string()));
        let in_the_way = self.worktree.untracked_at(&written)?;
        if !in_the_way.is_empty() {
            return Err(SyncError::UntrackedInTheWay { paths: in_the_way }.into());
        }
        Rebaser(self.worktree).take_from(&tree, &written)?;
        settled.regenerated.extend(files.iter().cloned());
        Ok(true)
    }
}
