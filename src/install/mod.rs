//! Wiring git hooks and agents' clients. Each installer makes a `Plan`, which is then shown or applied.

pub mod clients;
pub mod git;
mod plan;
mod stamp;

use std::path::Path;

use land_runner::Result;
pub use plan::{Change, LeftAlone, Mandate, Plan, take_turn};

use crate::caller::Caller;

/// The names of the hooks that are in place. What stands in their way is a warning.
pub fn install_git_hooks(caller: &Caller) -> Result<Vec<String>> {
    let repo = &caller.project.repo;
    let _turn = take_turn(repo)?;
    let mut plan = Plan::new(repo, Mandate::Install);
    git::install(&mut plan, &repo.worktree_roots())?;
    plan.apply()?;
    plan.left_alone.iter().for_each(|left| caller.warn(format!("{left}; see: land install git")));
    Ok(git::GUARDS.map(String::from).into())
}

/// Makes the git hooks work in this worktree, if they were installed: it may be new, or another
/// tool may have written its hooks over them.
pub fn guard_worktree(caller: &Caller, root: &Path) -> Result<()> {
    let repo = &caller.project.repo;
    if !git::was_installed(repo) {
        return Ok(());
    }
    let _turn = take_turn(repo)?;
    let mut plan = Plan::new(repo, Mandate::Repair);
    git::install(&mut plan, &[root.to_owned()])?;
    plan.apply()
}

/// Like `guard_worktree`, if git's settings have changed since: a new `core.hooksPath` turns off the very
/// hooks that would have noticed.
pub fn guard_after_new_settings(caller: &Caller) -> Result<()> {
    let repo = &caller.project.repo;
    match repo.work_tree() {
        Some(root) if git::has_new_settings(repo) => {
            guard_worktree(caller, root).map(|()| git::note_settings_seen(repo))
        }
        _ => Ok(()),
    }
}
