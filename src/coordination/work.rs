//! Which of a branch's commits and files are work that has not landed.

use std::collections::BTreeSet;

use land_runner::git::Graph;
use land_runner::model::{CommitId, Entry};
use land_runner::project::targets::Targets;
use land_runner::train::Landed;
use land_runner::{Project, Result};

/// The commit after which `head` has work of its own; `None` if it shares no history with staging.
///
/// A commit that landed rebased or squashed is no ancestor of staging, but it is done with all the same.
pub fn start_of(project: &Project, head: &CommitId, staging: &CommitId) -> Result<Option<CommitId>> {
    let repo = &project.repo;
    if head == staging || repo.commit(head)?.parents == [staging.clone()] {
        return Ok(Some(staging.clone()));
    }
    start_in(project, &repo.graph(&[head], &[staging])?, head, staging)
}

/// Like `start_of`, given the commits that staging lacks.
pub fn start_in(project: &Project, graph: &Graph, head: &CommitId, staging: &CommitId) -> Result<Option<CommitId>> {
    let landed = Landed::on(project, staging);
    let mut commit = head;
    while let Some(parents) = graph.parents(commit) {
        if landed.has_commit(commit)? {
            break;
        }
        match parents {
            [parent] => commit = parent,
            _ => return project.repo.merge_base(head, staging),
        }
    }
    Ok(Some(commit.clone()))
}

pub fn has_unlanded_commits(project: &Project, branch: &str) -> Result<bool> {
    let project = &project.for_target(Targets::of(project).of_branch(branch)?.id);
    let (repo, loaded) = (&project.repo, project.policy()?);
    let (Some(head), Some(staging)) = (repo.branch_tip(branch)?, repo.branch_tip(&loaded.policy.target.staging)?)
    else {
        return Ok(false);
    };
    let graph = repo.graph(&[&head], &[&staging, &loaded.main_tip])?;
    Ok(start_in(project, &graph, &head, &staging)?.as_ref() != Some(&head))
}

/// Empty if git no longer has the landing.
pub fn files_landed_by(project: &Project, entry: &Entry) -> BTreeSet<String> {
    entry.landed().and_then(|landed| project.repo.changed_paths(&landed.on, &landed.commit).ok()).unwrap_or_default()
}
