//! Setting a repository up. Safe to repeat.

mod changelogs;
mod ecosystems;
mod folder;
mod forge;
mod javascript;
mod parts;
mod proposal;
mod python;
mod recipes;
mod signs;

use std::path::{Path, PathBuf};

use land_runner::config::{self, Loaded, POLICY_FILE, Source};
use land_runner::error::IoContext;
use land_runner::git::Repo;
use land_runner::train;
use schemars::JsonSchema;
use serde::Serialize;

use self::proposal::Proposal;
use super::{Caller, Reply};
use crate::error::{Error, InstallError, Result};

#[derive(Debug, Clone, Default)]
pub struct Init {
    pub gate: Option<String>,
    pub main: Option<String>,
    pub staging: Option<String>,
    pub no_hooks: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Initialised {
    pub main: String,
    pub staging: String,
    pub remote: Option<String>,
    /// The command of each check.
    pub gate: Vec<String>,
    pub setup: Option<String>,
    /// The policy file, if this call wrote it.
    pub wrote: Option<PathBuf>,
    /// The branch that `land promote` pushes, if main takes only pull requests.
    pub pull_request_branch: Option<String>,
    /// Main does not have the policy yet.
    #[serde(skip)]
    pub is_policy_new: bool,
    /// The git hooks that are in place.
    pub hooks: Vec<String>,
}

impl Reply for Initialised {}

/// Also gives the caller, whose state exists only now. An error leaves nothing changed.
pub fn init(folder: &Path, agent: Option<&str>, request: &Init) -> Result<(Caller, Initialised)> {
    land_runner::git::check_version()?;
    let repo = Repo::discover(folder)?;
    Caller::identity(&repo, agent)?;
    let main = request.main.clone().map_or_else(|| config::guess_main(&repo), Ok)?;
    let existing = config::load_from(&repo, main)?;
    // Whoever deletes a first policy before it has landed wants a new one.
    let is_abandoned = existing.source == Source::File(config::first_policy_file(&repo))
        && repo.branch_tip(&existing.policy.target.staging)?.is_none_or(|tip| tip == existing.main_tip);
    let draft =
        (existing.source == Source::Missing || is_abandoned).then(|| draft(&repo, &existing, request)).transpose()?;
    let staging = match &draft {
        Some((_, text)) => {
            config::parse(text.as_bytes(), POLICY_FILE).map_err(land_runner::Error::from)?.0.target.staging
        }
        None => existing.clone().with_gate()?.policy.target.staging,
    };
    check_staging(&repo, &existing, &staging, request)?;

    let caller = Caller::in_repo(repo, folder, agent)?;
    config::remember_main(&caller.project.repo, &existing.policy.target.main)?;
    match &draft {
        Some((path, text)) => std::fs::write(path, text).doing("write", path)?,
        None => warn_of_unused_flags(&caller, &existing, request),
    }
    let loaded = caller.policy()?.with_gate()?;
    train::ensure_staging(&caller.project, &loaded)?;
    let hooks = if request.no_hooks { Vec::new() } else { crate::install::install_git_hooks(&caller)? };
    let gate = loaded.policy.checks().iter().map(|check| check.command.to_string()).collect();
    let is_policy_new =
        matches!(&loaded.source, Source::File(path) if *path != config::first_policy_file(&caller.project.repo));
    let pull_request_branch = loaded.policy.promote.branch.as_ref().map(ToString::to_string);
    let config::Policy { target, remote, gate: config::Gate { setup, .. }, .. } = loaded.policy;
    let (setup, wrote) = (setup.map(|setup| setup.to_string()), draft.map(|(path, _)| path));
    Ok((
        caller,
        Initialised {
            main: target.main.into(),
            staging: target.staging.into(),
            remote,
            gate,
            setup,
            wrote,
            pull_request_branch,
            is_policy_new,
            hooks,
        },
    ))
}

fn draft(repo: &Repo, existing: &Loaded, request: &Init) -> Result<(PathBuf, String)> {
    let main = &existing.policy.target.main;
    let root = repo
        .policy_worktree(main)?
        .ok_or_else(|| Error::from(InstallError::NoWorktreeForPolicy { main: main.as_str().into() }))?;
    let proposal = Proposal::for_project(repo, &existing.main_tip, request.gate.as_deref())?;
    let staging = request.staging.as_deref().unwrap_or(&existing.policy.target.staging);
    if !land_runner::git::is_branch_name(staging) || *main == staging {
        return Err(InstallError::BadStagingName { staging: staging.to_string() }.into());
    }
    let remote = repo.config_value(&format!("branch.{main}.remote"))?.filter(|remote| remote != ".");
    let mut text = proposal.as_policy(main, staging, remote.as_deref());
    if let Some(remote) = &remote {
        text += &forge::offer(&repo.config_value(&format!("remote.{remote}.url"))?.unwrap_or_default());
    }
    Ok((root.join(POLICY_FILE), text))
}

/// A branch that happens to be called `staging` may be somebody's deployment.
fn check_staging(repo: &Repo, existing: &Loaded, staging: &str, request: &Init) -> Result<()> {
    let is_ours = repo.state_file().exists() && existing.source != Source::Missing;
    let is_wanted = is_ours || existing.policy.push_staging || request.staging.as_deref() == Some(staging);
    if is_wanted || repo.branch_tip(staging)?.is_none_or(|tip| tip == existing.main_tip) {
        return Ok(());
    }
    Err(InstallError::StagingExists { staging: staging.into(), main: existing.policy.target.main.clone() }.into())
}

fn warn_of_unused_flags(caller: &Caller, existing: &Loaded, request: &Init) {
    let policy = &existing.policy;
    let gate = policy.gate.command.as_ref().map(ToString::to_string);
    for (flag, given, in_force) in
        [("--gate", &request.gate, gate), ("--staging", &request.staging, Some(policy.target.staging.to_string()))]
    {
        if given.is_some() && *given != in_force {
            caller.warn(format!("{POLICY_FILE} exists and was left as it is, so {flag} has no effect; edit the file"));
        }
    }
}
