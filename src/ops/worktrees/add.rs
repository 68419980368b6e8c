//! A new worktree, ready to work in.

use std::path::PathBuf;

use land_runner::config::Policy;
use land_runner::git::{Repo, Worktree, check_name_length, is_branch_name};
use land_runner::model::CommitId;
use land_runner::project::targets::mark_worktree;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result, WorktreeError, WorktreeNameFlaw};
use crate::ops::{Caller, Reply, real_path};
use crate::workspace::{self, Blueprint, Trunk};

#[derive(Debug, Clone, Default)]
pub struct AddWorktree {
    pub name: String,
    pub path: Option<PathBuf>,
    /// The name, if absent.
    pub branch: Option<String>,
    /// Staging, if absent.
    pub from: Option<String>,
    /// Make no branch.
    pub detach: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Added {
    /// Git's name for the worktree, which is also its agent's.
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<String>,
    pub commit: CommitId,
    pub port: u16,
}

impl Reply for Added {}

pub fn add(caller: &Caller, request: &AddWorktree, should_stop: &dyn Fn() -> bool) -> Result<Added> {
    let (repo, loaded) = (&caller.project.repo, caller.policy()?);
    let branch = (!request.detach).then(|| request.branch.as_ref().unwrap_or(&request.name));
    [&request.name].into_iter().chain(branch).try_for_each(|name| check_name(&loaded.policy, name))?;
    let path = match &request.path {
        Some(path) => caller.folder.join(path),
        None => workspace::default_path(repo, &request.name)?,
    };
    let existing = branch.map(|branch| repo.branch_tip(branch)).transpose()?.flatten();
    let upstream = match branch {
        Some(branch) if existing.is_none() && request.from.is_none() => remote_branch(caller, &loaded.policy, branch)?,
        _ => None,
    };
    let start = match (&existing, request.from.as_ref().or(upstream.as_ref())) {
        (Some(_), Some(_)) => {
            return Err(WorktreeError::BranchExists.into());
        }
        (Some(tip), None) => tip.clone(),
        (None, Some(from)) => {
            repo.resolve(from)?.ok_or_else(|| Error::from(WorktreeError::UnknownStart { from: from.to_string() }))?
        }
        (None, None) => {
            caller.fetch_shared_staging(should_stop)?;
            let trunk = Trunk::read(&caller.project, &loaded)?;
            if trunk.is_led_by_main()? { trunk.main } else { trunk.staging }
        }
    };
    let path = real_path(&path);
    let blueprint = Blueprint { path: &path, branch: branch.map(String::as_str), start: &start };
    let (new, port) = workspace::create(caller, &loaded.policy, &blueprint, should_stop)?;
    // With a start of its own, its commits tell what it is for.
    let starts_at_staging = existing.is_none() && request.from.is_none() && upstream.is_none();
    if caller.has_named_target || (starts_at_staging && loaded.policy.targets().len() > 1) {
        mark_worktree(new.git_dir(), &loaded.policy.target)?;
    }
    if let Some(branch) = branch.filter(|_| existing.is_some()) {
        caller.warn(format!("the branch {branch} existed, and is checked out as it was\n  next: land sync, in there"));
    }
    if let Some((branch, upstream)) = branch.zip(upstream) {
        track(caller, &new, branch, &upstream);
    }
    Ok(Added { name: new.worktree_name(), path, branch: branch.cloned(), commit: start, port })
}

/// The full name of the remote's branch that a new branch of this name continues, as with `git switch`.
fn remote_branch(caller: &Caller, policy: &Policy, branch: &str) -> Result<Option<String>> {
    let repo = &caller.project.repo;
    let mut found =
        Vec::from_iter(repo.refs_under(&format!("refs/remotes/*/{branch}"))?.into_iter().map(|(name, _)| name));
    if found.len() <= 1 {
        return Ok(found.pop());
    }
    let preferred = repo.config_value("checkout.defaultRemote")?.or(policy.remote.clone());
    let chosen = preferred.map(|remote| format!("refs/remotes/{remote}/{branch}")).filter(|name| found.contains(name));
    if chosen.is_none() {
        caller.warn(format!(
            "several remotes have a branch {branch}, and the new one continues none of them\n  \
             next: to work on theirs, remove the worktree, and add it with --from REMOTE/{branch}"
        ));
    }
    Ok(chosen)
}

fn track(caller: &Caller, new: &Repo, branch: &str, upstream: &str) {
    let short = upstream.trim_start_matches("refs/remotes/");
    caller.warn(format!("the branch {branch} continues {short}\n  next: land sync, in there"));
    if let Err(error) = new.set_upstream(branch, upstream) {
        caller.warn(format!("{branch} does not track {short}: {error}"));
    }
}

fn check_name(policy: &Policy, name: &str) -> Result<()> {
    check_name_length(name)?;
    let flaw = match name {
        _ if !is_branch_name(name) => WorktreeNameFlaw::NotABranchName,
        _ if name.len() > 200 => WorktreeNameFlaw::TooLong,
        _ if policy.is_branch_of_a_target(name) => WorktreeNameFlaw::MainOrStaging,
        _ if Worktree::is_reserved_name(name) => WorktreeNameFlaw::Reserved,
        _ => return Ok(()),
    };
    Err(WorktreeError::BadName { name: name.into(), flaw }.into())
}
