//! The base, which is the commit that trains are built on: staging, with whatever main has gained without us.

use super::regenerate::{Regenerated, Regeneration};
use super::upstream::{self, Upstream, UpstreamKind};
use super::{pull_request, staging};
use crate::config::Loaded;
use crate::conflicts::{self, ByRule};
use crate::error::Result;
use crate::git::{Committer, Merged, Merger};
use crate::model::{CommitId, TreeId};
use crate::process::Limit;
use crate::project::Project;
use crate::text::some_of;

#[derive(Debug, Clone)]
pub(super) struct Base {
    /// The tip of the local staging.
    pub staging: CommitId,
    /// What cars are replayed on. If main has new commits, it is ahead of `staging` until it has been gated and landed.
    pub commit: CommitId,
    /// The upstreams as they were when this was worked out.
    pub upstreams: Vec<Upstream>,
    pub divergence: Option<Divergence>,
    /// The files in which `commit` settles a conflict between staging and an upstream by rule.
    pub resolved: Vec<String>,
}

/// An upstream that staging has to take in, but conflicts with.
#[derive(Debug, Clone)]
pub(super) struct Divergence {
    pub upstream: Upstream,
    /// It is empty if the two have no history in common.
    pub files: Vec<String>,
    /// What else may be its cause, or why regenerating the files did not settle it.
    pub note: Option<String>,
    /// The upstream may have an open pull request, with a reviewer's edits.
    pub may_have_request: bool,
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
        let (mut commit, mut all_resolved) = (staging.clone(), Vec::new());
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
                Some(_) => merged_tree(project, loaded, &commit, upstream, should_stop)?,
                None => Err(Divergence {
                    upstream: upstream.clone(),
                    files: Vec::new(),
                    note: None,
                    may_have_request: false,
                }),
            };
            match merged {
                Ok(MergedTree { tree, resolved }) => {
                    let mut message = format!("Merge {} into {}\n", upstream.name, loaded.policy.target.staging);
                    if !resolved.is_empty() {
                        message +=
                            &format!("\nA conflict in {} was settled by keeping both sides.\n", some_of(&resolved));
                    }
                    commit = Committer::new(repo)?.write_new(tree, vec![commit, upstream.tip.clone()], &message)?;
                    all_resolved.extend(resolved);
                }
                Err(divergence) => {
                    let (divergence, resolved) = (Some(divergence), Vec::new());
                    return Ok(Self { commit: staging.clone(), staging, upstreams, divergence, resolved });
                }
            }
        }
        Ok(Self { staging, commit, upstreams, divergence: None, resolved: all_resolved })
    }

    /// Staging has moved to `commit`, which was built on this base.
    pub(super) fn advance_to(&mut self, commit: &CommitId) {
        self.staging = commit.clone();
        self.commit = commit.clone();
        self.divergence = None;
        self.resolved.clear();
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
    staging: &CommitId,
    upstream: &Upstream,
    should_stop: &dyn Fn() -> bool,
) -> Result<Result<MergedTree, Divergence>> {
    let limit = Limit::for_git(loaded.policy.gate.timeout.map(|limit| limit.0), should_stop);
    let merged = Merger::new(&project.repo).within(limit).merge(staging, &upstream.tip)?;
    if upstream.kind == UpstreamKind::MergedRequest && matches!(merged, Merged::Conflict { .. }) {
        let proposer = pull_request::Proposer { project, policy: &loaded.policy, lease: None, should_stop };
        if let Some((tree, resolved)) = proposer.later_work_on_outcome(staging, &upstream.tip)? {
            return Ok(Ok(MergedTree { tree, resolved }));
        }
    }
    let unclear = match merged {
        Merged::Conflict { .. } => request_that_may_be_in(project, upstream)?,
        Merged::Clean(_) => None,
    };
    let may_use_rules = loaded.policy.conflicts.auto && unclear.is_none();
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
    let unclear = unclear.map(|request| format!("if that has merged {request}, say so: land promote --merged COMMIT"));
    Ok(Err(Divergence {
        upstream: upstream.clone(),
        files,
        may_have_request: unclear.is_some(),
        note: note.or(unclear),
    }))
}

/// An open pull request that main may have with a reviewer's edits. Keeping both sides would then keep each edited
/// line twice.
fn request_that_may_be_in(project: &Project, upstream: &Upstream) -> Result<Option<String>> {
    if matches!(upstream.kind, UpstreamKind::RemoteMain | UpstreamKind::LocalMain) {
        for request in project.store.open_pull_requests()? {
            if !pull_request::is_plainly_open(project, &request, &upstream.tip)? {
                return Ok(Some(request.label()));
            }
        }
    }
    Ok(None)
}
