//! Removing worktrees, unless anything would be lost.

use std::path::PathBuf;

use land_runner::Project;
use land_runner::git::Worktree;
use land_runner::model::State;
use land_runner::text::quote;
use schemars::JsonSchema;
use serde::Serialize;

use super::trunks::{Trunks, with_trunks};
use crate::error::{Error, Loss, Result, WorktreeError};
use crate::ops::{Caller, Reply};
use crate::problem::Problem;
use crate::workspace::{self, Trunk};

#[derive(Serialize, JsonSchema)]
pub struct Removed {
    pub name: String,
    pub path: PathBuf,
    pub branch: Option<String>,
    pub removed: bool,
    pub branch_deleted: bool,
    /// After `--force`: the ref that holds the commits that have not landed.
    pub kept_at: Option<String>,
    /// Why it stays; or, after `--force`, what was overruled.
    pub causes: Vec<Loss>,
}

impl Reply for Removed {
    fn problem(&self) -> Option<Error> {
        if self.removed || self.causes.is_empty() {
            return None;
        }
        Some(WorktreeError::WouldLoseWork { name: self.name.to_string(), losses: self.causes.clone() }.into())
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Pruned {
    /// Under `--dry-run`, those that would go.
    pub removed: Vec<Removed>,
    pub kept: Vec<Removed>,
    pub dry_run: bool,
}

impl Reply for Pruned {}

/// `name` is the worktree's name, its branch or its path.
pub fn remove(caller: &Caller, name: &str, force: bool) -> Result<Removed> {
    with_trunks(caller, |trunks| {
        let all = caller.project.repo.worktrees()?;
        let worktree = find(caller, &all, name)?;
        let trunk = trunks.of(worktree);
        let reply = examine(trunk, &all, worktree, false);
        match reply.causes.iter().all(|cause| force && cause.can_be_forced) {
            true => carry_out(trunk, worktree, reply, force),
            false => Ok(reply),
        }
    })
}

/// Removes each worktree that has landed its work, holds nothing more, and is not in use.
pub fn prune(caller: &Caller, dry_run: bool) -> Result<Pruned> {
    with_trunks(caller, |trunks| prune_against(caller, trunks, dry_run))
}

fn prune_against(caller: &Caller, trunks: &Trunks<'_>, dry_run: bool) -> Result<Pruned> {
    let (project, loaded) = (&caller.project, caller.policy()?);
    let all = project.repo.worktrees()?;
    let is_trunk = |branch: &String| loaded.policy.is_branch_of_a_target(branch);
    let mut pruned = Pruned { removed: Vec::new(), kept: Vec::new(), dry_run };
    for worktree in all.iter().filter(|worktree| !worktree.is_main && !worktree.branch.as_ref().is_some_and(is_trunk)) {
        let trunk = trunks.of(worktree);
        let mut reply = examine(trunk, &all, worktree, true);
        if reply.causes.is_empty() && !has_landed_work(trunk.project, worktree)? {
            let hint = format!("land worktree remove {}", quote(&reply.name));
            reply.causes.push(Loss::new("nothing_landed", "nothing has landed from it yet", hint));
        }
        if reply.causes.is_empty() && !dry_run {
            reply = carry_out(trunk, worktree, reply, false).unwrap_or_else(|error| {
                let Problem { code, message, hint, .. } = Problem::from(&error);
                Removed { causes: vec![Loss::new(code, message, hint)], ..untouched(project, worktree) }
            });
        }
        if reply.causes.is_empty() { &mut pruned.removed } else { &mut pruned.kept }.push(reply);
    }
    Ok(pruned)
}

fn find<'a>(caller: &Caller, all: &'a [Worktree], name: &str) -> Result<&'a Worktree> {
    let path = caller.folder.join(name);
    let path = path.canonicalize().unwrap_or(path);
    let named = |worktree: &&Worktree| caller.project.repo.name_of_worktree(&worktree.git_dir, &worktree.path) == name;
    let found = (all.iter().find(named))
        .or_else(|| all.iter().find(|worktree| worktree.branch.as_deref() == Some(name)))
        .or_else(|| all.iter().find(|worktree| worktree.path == path && !name.is_empty()));
    match found {
        Some(worktree) if !worktree.is_main => Ok(worktree),
        Some(_) => Err(WorktreeError::IsMain { name: name.into() }.into()),
        None => Err(WorktreeError::Unknown { name: name.into() }.into()),
    }
}

fn untouched(project: &Project, worktree: &Worktree) -> Removed {
    Removed {
        name: project.repo.name_of_worktree(&worktree.git_dir, &worktree.path),
        path: worktree.path.clone(),
        branch: worktree.branch.clone(),
        removed: false,
        branch_deleted: false,
        kept_at: None,
        causes: Vec::new(),
    }
}

fn examine(trunk: &Trunk<'_>, all: &[Worktree], worktree: &Worktree, is_pruning: bool) -> Removed {
    let place = |worktree: &Worktree| quote(&worktree.path.to_string_lossy());
    let mut causes = Vec::new();
    if worktree.locked {
        causes.push(
            Loss::new("locked", "it is locked", format!("git worktree unlock {}", place(worktree))).even_if_forced(),
        );
    }
    for inner in all.iter().filter(|other| other.path != worktree.path && other.path.starts_with(&worktree.path)) {
        let message = format!("the worktree {} lies inside it", inner.path.display());
        causes.push(
            Loss::new("inner_worktree", message, format!("land worktree remove {}", place(inner))).even_if_forced(),
        );
    }
    // Before the files, so that no writer can finish unseen between the two looks.
    let users = workspace::users(worktree, is_pruning);
    causes.extend(workspace::losses(trunk, worktree).unwrap_or_else(|error| {
        let hint = format!("git -C {} status", place(worktree));
        vec![Loss::new("unreadable", format!("it cannot be checked: {error}"), hint)]
    }));
    causes.extend(users);
    Removed { causes, ..untouched(trunk.project, worktree) }
}

fn carry_out(trunk: &Trunk<'_>, worktree: &Worktree, reply: Removed, force: bool) -> Result<Removed> {
    let remains = workspace::remove(trunk, worktree, force)?;
    Ok(Removed { removed: true, branch_deleted: remains.branch_deleted, kept_at: remains.kept_at, ..reply })
}

/// A new worktree is clean too, but its agent has only just begun.
fn has_landed_work(Project { store, .. }: &Project, worktree: &Worktree) -> Result<bool> {
    let mut entries = worktree.head.as_ref().map_or(Ok(Vec::new()), |head| store.entries_with_head(head))?;
    if let Some(branch) = &worktree.branch {
        entries = Vec::from_iter(store.latest_entry_of(branch)?);
    }
    let made_at = workspace::made_at(worktree);
    Ok(entries.iter().any(|entry| entry.state == State::Landed && entry.state.settled_at() >= made_at))
}
