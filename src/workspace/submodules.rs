//! A linked worktree's submodules are repositories of its own, and go with it.

use std::path::Path;

use land_runner::Result;
use land_runner::git::{GitDir, Worktree};
use land_runner::text::{count, quote};

use crate::error::Loss;

pub(super) fn has_any(worktree: &Worktree) -> bool {
    worktree.git_dir.join("modules").is_dir() || worktree.path.join(".gitmodules").exists()
}

/// Looks through every submodule that git keeps for the worktree, checked out or not.
pub(super) fn in_git_folders(worktree: &Worktree, common_dir: &Path, found: &mut Vec<Loss>) -> Result<()> {
    below(&worktree.git_dir.join("modules"), "", Some(&common_dir.join("modules")), found)
}

fn below(folder: &Path, prefix: &str, twin: Option<&Path>, found: &mut Vec<Loss>) -> Result<()> {
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        let (path, twin) = (entry.path(), twin.map(|twin| twin.join(entry.file_name())));
        if path.join("HEAD").is_file() {
            in_repository(&path, &name, twin.as_deref(), found)?;
        } else if !path.is_symlink() {
            // A submodule's name may hold slashes.
            below(&path, &format!("{name}/"), twin.as_deref(), found)?;
        }
    }
    Ok(())
}

/// `twin` is the main worktree's copy of the same submodule. What that holds is not lost.
pub(super) fn in_repository(git_dir: &Path, name: &str, twin: Option<&Path>, found: &mut Vec<Loss>) -> Result<()> {
    let command = format!("git --git-dir {}", quote(&git_dir.to_string_lossy()));
    if GitDir(git_dir).has_stash()? {
        let hint = format!("apply or drop what this lists: {command} log -g --oneline stash");
        found.push(Loss::new("submodule_stash", format!("a stash in the submodule {name}"), hint));
    }
    let unpushed = GitDir(git_dir).unpushed_commits()?;
    if let Some(newest) = unpushed.first()
        && !twin.is_some_and(|twin| GitDir(twin).refs_reach(&unpushed))
    {
        let newest = &newest.as_str()[..10];
        let commits = count(unpushed.len(), "unpushed commit");
        let hint = format!("push what this lists: {command} log --oneline --all --not --remotes");
        found.push(Loss::new(
            "submodule_commits",
            format!("{commits} in the submodule {name}, such as {newest}"),
            hint,
        ));
    }
    below(&git_dir.join("modules"), &format!("{name}/"), twin.map(|twin| twin.join("modules")).as_deref(), found)
}
