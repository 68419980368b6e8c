//! The push guard: only `land` moves each target's main and staging, and the protected branches of a remote.

use land_runner::Project;
use land_runner::config::{self, Policy};
use land_runner::git::Repo;
use land_runner::model::{CommitId, Target};

use super::overrides;
use crate::error::{GuardedPush, HookError, Result};

#[derive(Debug, PartialEq, Eq)]
pub struct Update {
    /// On the remote.
    pub branch: String,
    /// `None` deletes the branch.
    pub commit: Option<CommitId>,
}

pub fn guard(repo: Repo, updates: &[Update]) -> Result<()> {
    let project = repo.state_file().exists().then(|| Project::open(repo.clone()).ok()).flatten();
    // A broken policy neither opens a guarded branch nor stops other pushes.
    let stand_in = |_| project.as_ref().map_or_else(|| config::stand_in(&repo, None), Project::stand_in_policy);
    let policy = config::load(&repo).map_or_else(stand_in, |loaded| loaded.policy);
    let is_guarded =
        |Update { branch, .. }: &&Update| policy.is_branch_of_a_target(branch) || policy.protected.matches(branch);
    let _ = project.as_ref().map(overrides::take_in_noted);
    let is_ours = |update: &&Update| match (&project, &update.commit) {
        (Some(project), Some(commit)) => project.store.intends_to_push(&update.branch, commit).unwrap_or(false),
        _ => false,
    };
    let refused: Vec<&Update> = updates.iter().filter(is_guarded).filter(|update| !is_ours(update)).collect();
    let Some(first) = refused.first() else { return Ok(()) };
    let what = refused.iter().map(|update| describe(update)).collect::<Vec<_>>().join(" and ");
    match overrides::reason() {
        Some(reason) => overrides::record(&repo, project.as_ref(), "pre-push", &reason, &what),
        None => Err(HookError::PushRefused {
            updates: what,
            guarded: classify(&policy, first),
            has_remote: policy.remote.is_some(),
        }
        .into()),
    }
}

fn describe(Update { branch, commit }: &Update) -> String {
    commit.as_ref().map_or(format!("delete {branch}"), |commit| format!("move {branch} to {}", commit.short()))
}

fn classify(policy: &Policy, Update { branch, commit }: &Update) -> GuardedPush {
    let targets = policy.targets();
    let among_several = |target: &Target| (targets.len() > 1).then(|| target.clone());
    match (commit, targets.iter().find(|target| target.has_branch(branch))) {
        (None, _) => GuardedPush::Deletes(branch.as_str().into()),
        (Some(_), Some(target)) if *branch == target.staging => GuardedPush::MovesStaging(among_several(target)),
        (Some(_), Some(target)) => GuardedPush::MovesMain(among_several(target)),
        (Some(_), None) => GuardedPush::MovesProtected(branch.as_str().into()),
    }
}
