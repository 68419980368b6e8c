//! Wiring git and agents' clients to `land`, and undoing it.

use std::path::Path;

use land_runner::error::IoContext;
use land_runner::git::Repo;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply};
use crate::error::{Error, InstallError, Result};
use crate::install::clients::{self, Client, Setup};
use crate::install::{Change, LeftAlone, Mandate, Plan, git, take_turn};
use crate::workspace::default_folder;

#[derive(Debug, Clone, Default)]
pub struct Wiring {
    pub git: bool,
    pub clients: Vec<Client>,
    pub dry_run: bool,
    pub force: bool,
    /// Claude Code makes and removes its worktrees through `land`.
    pub worktrees: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Wired {
    /// `install` or `uninstall`.
    pub command: &'static str,
    pub targets: Vec<&'static str>,
    pub dry_run: bool,
    pub changes: Vec<Change>,
    pub left_alone: Vec<LeftAlone>,
    /// What is left for the user to do.
    pub next: Vec<String>,
}

impl Reply for Wired {
    fn problem(&self) -> Option<Error> {
        let files: Vec<String> = self.left_alone.iter().map(ToString::to_string).collect();
        if files.is_empty() {
            return None;
        }
        let targets = self.targets.iter().map(ToString::to_string).collect();
        Some(InstallError::LeftAlone { files, command: self.command, targets }.into())
    }
}

impl Wiring {
    fn names_nothing(&self) -> bool {
        !self.git && self.clients.is_empty()
    }

    fn carry_out(
        &self,
        command: &'static str,
        repo: &Repo,
        fill: impl FnOnce(&mut Plan<'_>) -> Result<()>,
    ) -> Result<Wired> {
        let _turn = (!self.dry_run && repo.state_dir().exists()).then(|| take_turn(repo)).transpose()?;
        let mut plan = Plan::new(repo, if self.force { Mandate::Force } else { Mandate::Install });
        fill(&mut plan)?;
        if !self.dry_run {
            plan.apply()?;
        }
        let targets = self.git.then_some("git").into_iter().chain(self.clients.iter().map(|client| client.name()));
        let Plan { changes, left_alone, .. } = plan;
        Ok(Wired { command, targets: targets.collect(), dry_run: self.dry_run, changes, left_alone, next: Vec::new() })
    }
}

/// What this repository's clients need to be told. A broken policy names no variables.
pub(super) fn setup_of(repo: &Repo) -> Result<Setup> {
    let policy = land_runner::config::load(repo).ok().map(|loaded| loaded.policy);
    let main = repo.worktrees()?.into_iter().find(|worktree| worktree.is_main).map(|main| main.path);
    Ok(Setup::new(policy.as_ref(), main.as_deref(), &default_folder(repo)?))
}

fn root_of(repo: &Repo) -> Result<&Path> {
    repo.work_tree().ok_or_else(|| Error::from(InstallError::NoWorktreeForClients))
}

/// With nothing named: git, and the clients that have files here or are on the `PATH`.
pub fn install(caller: &Caller, mut request: Wiring) -> Result<Wired> {
    let repo = &caller.project.repo;
    if request.names_nothing() {
        let is_in_use =
            |client: &Client| repo.work_tree().is_some_and(|root| client.has_files_in(root) || client.is_on_path());
        (request.git, request.clients) = (true, Client::ALL.into_iter().filter(is_in_use).collect());
        if request.clients.is_empty() {
            caller.warn("no client is in use here; name one: land install claude|codex|cursor|gemini|copilot");
        }
    }
    if request.worktrees && !request.clients.contains(&Client::Claude) {
        return Err(InstallError::WorktreesNeedClaude.into());
    }
    let setup = Setup { makes_worktrees: request.worktrees, ..setup_of(repo)? };
    let mut touches_worktree = false;
    let mut wired = request.carry_out("install", repo, |plan| {
        if request.git {
            git::install(plan, &repo.worktree_roots())?;
        }
        let for_git = plan.changes.len();
        for client in &request.clients {
            clients::install(plan, root_of(repo)?, *client, &setup)?;
        }
        touches_worktree = plan.changes.len() > for_git;
        Ok(())
    })?;
    // Claude Code ignores a folder that is not there when it starts.
    if request.clients.contains(&Client::Claude) && setup.worktrees_folder.is_some() && !request.dry_run {
        let folder = default_folder(repo)?;
        if let Err(error) = std::fs::create_dir_all(&folder).doing("create", &folder) {
            caller.warn(format!("{error}; Claude Code reaches land's worktrees only if that is there when it starts"));
        }
    }
    if touches_worktree && !request.dry_run {
        wired.next.push("commit these files, so that every worktree has them".into());
        wired.next.extend(request.clients.iter().map(|client| client.approval().to_owned()));
    }
    Ok(wired)
}

/// With nothing named: everything. It needs neither the state nor the policy, which may be broken.
pub fn uninstall(folder: &Path, mut request: Wiring) -> Result<Wired> {
    let repo = Repo::discover(folder)?;
    if request.names_nothing() {
        (request.git, request.clients) = (true, repo.work_tree().map(|_| Client::ALL.into()).unwrap_or_default());
    }
    request.carry_out("uninstall", &repo, |plan| {
        if request.git {
            git::uninstall(plan)?;
        }
        for client in &request.clients {
            clients::uninstall(plan, root_of(&repo)?, *client)?;
        }
        if request.clients.contains(&Client::Claude) && setup_of(&repo)?.worktrees_folder.is_some() {
            plan.remove_if_empty(&default_folder(&repo)?);
        }
        Ok(())
    })
}
