//! Removing one worktree, and the branch that was made for it.

use std::path::Path;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::error::IoContext;
use land_runner::git::{RefEdit, Worktree};

use super::create::take_turn;
use super::{Trunk, losses, submodules};
use crate::error::{Result, WorktreeError};

/// Names the branch that `worktree add` made. No other branch is ever deleted.
const OWN_BRANCH: &str = "land-branch";

/// What became of a removed worktree's commits.
pub struct Remains {
    pub branch_deleted: bool,
    /// The ref that holds those that have not landed.
    pub kept_at: Option<String>,
}

pub(super) fn note_own_branch(git_dir: &Path, branch: &str) -> Result<()> {
    Ok(std::fs::write(git_dir.join(OWN_BRANCH), branch).doing("write", git_dir.join(OWN_BRANCH))?)
}

/// Git writes this file once, when it makes the worktree.
pub fn made_at(worktree: &Worktree) -> Option<Timestamp> {
    Timestamp::modified(&worktree.git_dir.join("commondir"))
}

/// The caller has looked for losses. Commits survive even `force`.
pub fn remove(trunk: &Trunk<'_>, worktree: &Worktree, force: bool) -> Result<Remains> {
    let repo = &trunk.project.repo;
    let own_branch = std::fs::read_to_string(worktree.git_dir.join(OWN_BRANCH)).ok();
    // Commits stay if it cannot be told whether a merge driver dropped any.
    let has_all_landed = losses::endangered_commits(trunk, worktree)?.is_empty()
        && losses::dropped_commits(trunk, worktree).is_ok_and(|dropped| dropped.is_empty());
    let kept_at = match (&worktree.head, &worktree.branch) {
        _ if has_all_landed => None,
        (Some(_), Some(branch)) => Some(format!("refs/heads/{branch}")),
        (Some(head), None) => {
            let name = format!("refs/land/removed/{}", head.short());
            repo.transaction(&[RefEdit::set(&name, head.as_str())]).commit()?;
            Some(name)
        }
        (None, _) => None,
    };

    let _turn = take_turn(repo, &|| false)?;
    // Unforced, git takes a last look of its own; but it refuses any worktree with a submodule.
    let must_force = force || submodules::has_any(worktree);
    let output = repo.remove_worktree(&worktree.path, must_force)?;
    if !output.status.success() {
        return Err(
            WorktreeError::RemoveFailed { path: worktree.path.to_path_buf(), complaint: output.complaint() }.into()
        );
    }
    let branch_deleted = match (&worktree.branch, &worktree.head) {
        (Some(branch), Some(head)) if kept_at.is_none() && own_branch.as_ref() == Some(branch) => {
            let is_in_use = repo.worktrees()?.iter().any(|other| other.branch.as_ref() == Some(branch));
            !is_in_use && repo.delete_branch(branch, head).is_ok()
        }
        _ => false,
    };
    Ok(Remains { branch_deleted, kept_at })
}
