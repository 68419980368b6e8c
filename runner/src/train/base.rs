//! The base, which is the commit that trains are built on: staging, with whatever main has gained without us.

use super::regenerate::{Regenerated, Regeneration};
use super::staging;
use super::upstream::{self, Upstream};
use crate::config::Loaded;
use crate::conflicts::{self, ByRule};
use crate::error::Result;
use crate::git::{Committer, Merged, Merger, Repo};
use crate::model::{CommitId, TreeId};
use crate::process::Limit;
use crate::project::Project;
use crate::store::MoveKind;
use crate::text::some_of;

/// How many of the latest pull requests are looked for in main, in case one was squashed or rebased.
const PROPOSALS_SEARCHED: u32 = 5;
/// How many commits of main are compared with each.
const COMMITS_SEARCHED: usize = 200;

#[derive(Debug, Clone)]
pub(super) struct Base {
    /// The tip of the local staging.
    pub staging: CommitId,
    /// What cars are replayed on. If main has new commits, it is ahead of `staging` until it has been gated and landed.
    pub commit: CommitId,
    /// The upstreams as they were when this was worked out.
    pub upstreams: Vec<Upstream>,
    pub divergence: Option<Divergence>,
}

/// An upstream that staging has to take in, but conflicts with.
#[derive(Debug, Clone)]
pub(super) struct Divergence {
    pub upstream: Upstream,
    /// It is empty if the two have no history in common.
    pub files: Vec<String>,
    /// Why regenerating the files did not settle it.
    pub note: Option<String>,
}

/// The commit that the next train would be built on.
pub fn next_base(project: &Project, loaded: &Loaded, should_stop: &dyn Fn() -> bool) -> Result<CommitId> {
    Base::find(project, loaded, should_stop).map(|base| base.commit)
}

impl Base {
    pub(super) fn find(project: &Project, loaded: &Loaded, should_stop: &dyn Fn() -> bool) -> Result<Self> {
        let repo = &project.repo;
        let staging = staging::ensure(project, loaded)?;
        let upstreams = upstream::all(repo, loaded)?;
        let mut commit = staging.clone();
        for upstream in &upstreams {
            if repo.is_ancestor(&upstream.tip, &commit)? {
                continue;
            }
            let fork = repo.merge_base(&commit, &upstream.tip)?;
            if fork.as_ref() == Some(&commit) {
                commit = upstream.tip.clone();
                continue;
            }
            let merged = match fork {
                Some(fork) => merged_tree(project, loaded, [&commit, &fork], upstream, should_stop)?,
                None => Err(Divergence { upstream: upstream.clone(), files: Vec::new(), note: None }),
            };
            match merged {
                Ok(MergedTree { tree, resolved }) => {
                    let mut message = format!("Merge {} into {}\n", upstream.name, loaded.policy.target.staging);
                    if !resolved.is_empty() {
                        message +=
                            &format!("\nA conflict in {} was settled by keeping both sides.\n", some_of(&resolved));
                    }
                    commit = Committer::new(repo)?.write_new(tree, vec![commit, upstream.tip.clone()], &message)?;
                }
                Err(divergence) => {
                    return Ok(Self { commit: staging.clone(), staging, upstreams, divergence: Some(divergence) });
                }
            }
        }
        Ok(Self { staging, commit, upstreams, divergence: None })
    }

    /// Staging has moved to `commit`, which was built on this base.
    pub(super) fn advance_to(&mut self, commit: &CommitId) {
        self.staging = commit.clone();
        self.commit = commit.clone();
        self.divergence = None;
    }
}

struct MergedTree {
    tree: TreeId,
    /// The files in which a conflict was settled by rule.
    resolved: Vec<String>,
}

fn merged_tree(
    project: &Project,
    loaded: &Loaded,
    [staging, fork]: [&CommitId; 2],
    upstream: &Upstream,
    should_stop: &dyn Fn() -> bool,
) -> Result<Result<MergedTree, Divergence>> {
    let limit = Limit::for_git(loaded.policy.gate.timeout.map(|limit| limit.0), should_stop);
    let merger = Merger::new(&project.repo).within(limit);
    let merged = merge(project, &merger, staging, &upstream.tip, fork)?;
    let may_use_rules = loaded.policy.conflicts.auto
        && matches!(merged, Merged::Conflict { .. })
        && !may_hold_edited_proposal(project, &merger, staging, &upstream.tip)?;
    let ByRule { merged, resolved } = if may_use_rules {
        conflicts::settle_by_rule(&project.repo, &loaded.policy, merged)?
    } else {
        ByRule { merged, resolved: Vec::new() }
    };
    let (tree, files) = match merged {
        Merged::Clean(tree) => return Ok(Ok(MergedTree { tree, resolved })),
        Merged::Conflict { tree, files, .. } => (tree, files),
    };
    // It starts from main's copies, so that a hotfix made only in a lock file survives.
    let note = match Regeneration::of_conflict(&project.repo, &loaded.policy, &upstream.tip, &tree, &files)? {
        None => None,
        Some(regeneration) => match regeneration.run(project, &loaded.policy, &[], None, should_stop)? {
            Regenerated::Settled(tree) => return Ok(Ok(MergedTree { tree, resolved })),
            Regenerated::Failed(words) => Some(words),
            Regenerated::OutOfOrder(error) => return Err(error),
        },
    };
    Ok(Err(Divergence { upstream: upstream.clone(), files, note }))
}

/// Merges main into staging. If main has received a pull request of ours under other hashes, what we proposed
/// counts as a parent of main. Otherwise every line that staging has changed again since would conflict.
fn merge(
    project: &Project,
    merger: &Merger<'_>,
    staging: &CommitId,
    main: &CommitId,
    fork: &CommitId,
) -> Result<Merged> {
    let repo = &project.repo;
    match latest_merged_proposal(project, merger, staging, main)? {
        // If staging has taken the merge in already, git finds the right base by itself.
        Some(MergedProposal { proposed, merged_as }) if !repo.is_ancestor(&merged_as, fork)? => {
            merger.merge(staging, &repo.scaffold_commit(&repo.tree_of(main)?, &[main.clone(), proposed])?)
        }
        _ => merger.merge(staging, main),
    }
}

/// Whether main may have our latest pull request with a reviewer's edits. Keeping both sides would then keep
/// each edited line twice.
fn may_hold_edited_proposal(
    project: &Project,
    merger: &Merger<'_>,
    staging: &CommitId,
    main: &CommitId,
) -> Result<bool> {
    for proposal in project.store.completed_moves(MoveKind::Proposal, PROPOSALS_SEARCHED)? {
        if project.repo.holds(staging, &proposal.to)? {
            return Ok(first_commit_with(&project.repo, merger, main, &proposal.to)?.is_none());
        }
    }
    Ok(false)
}

/// A commit of staging that went to a pull request, and the first commit of main that has all of its changes.
pub(super) struct MergedProposal {
    pub proposed: CommitId,
    pub merged_as: CommitId,
}

pub(super) fn latest_merged_proposal(
    project: &Project,
    merger: &Merger<'_>,
    staging: &CommitId,
    main: &CommitId,
) -> Result<Option<MergedProposal>> {
    for proposal in project.store.completed_moves(MoveKind::Proposal, PROPOSALS_SEARCHED)? {
        if project.repo.holds(staging, &proposal.to)?
            && let Some(merged_as) = first_commit_with(&project.repo, merger, main, &proposal.to)?
        {
            return Ok(Some(MergedProposal { proposed: proposal.to, merged_as }));
        }
    }
    Ok(None)
}

/// The first commit of main that has all that the proposal changed.
fn first_commit_with(
    repo: &Repo,
    merger: &Merger<'_>,
    main: &CommitId,
    proposal: &CommitId,
) -> Result<Option<CommitId>> {
    let Some(start) = repo.merge_base(main, proposal)? else { return Ok(None) };
    if start == *proposal {
        return Ok(Some(start));
    }
    let proposed_files = repo.changed_paths(&start, proposal)?;
    let mut before = start.clone();
    let mut tries = 0;
    for commit in repo.first_parents(&start, main)? {
        if !repo.changed_paths(&before, &commit)?.is_disjoint(&proposed_files) {
            if matches!(merger.merge(&commit, proposal)?, Merged::Clean(tree) if tree == repo.tree_of(&commit)?) {
                return Ok(Some(commit));
            }
            tries += 1;
        }
        if tries == COMMITS_SEARCHED {
            break;
        }
        before = commit;
    }
    Ok(None)
}
