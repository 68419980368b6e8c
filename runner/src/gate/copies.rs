//! `worktree.copy`: ignored files, such as `.env`, that every worktree needs.

use std::path::{Path, PathBuf};

use super::tree::is_behind_link;
use crate::config::{Globs, Policy};
use crate::error::{IoContext, Result};
use crate::git::{Git, Repo};

/// The main worktree, and the untracked files in it that the policy names.
pub fn ignored_files_to_copy(repo: &Repo, policy: &Policy) -> Result<Option<(PathBuf, Vec<String>)>> {
    let patterns = policy.worktree.copy.patterns();
    if patterns.is_empty() {
        return Ok(None);
    }
    let Some(root) = repo.policy_worktree(&policy.main)? else { return Ok(None) };
    let pathspecs = patterns.iter().map(|pattern| Globs::from_root(pattern));
    let pathspecs = pathspecs.flat_map(|pattern| [format!(":(glob){pattern}"), format!(":(glob){pattern}/**")]);
    let mut files = Git::as_user(&root).args(["ls-files", "--others", "-z", "--"]).args(pathspecs).run()?.records();
    files.retain(|file| root.join(file).is_file());
    Ok(Some((root, files)))
}

/// Copies `files` from one worktree to another, except where the other tracks the path.
pub fn copy_ignored_files(from: &Path, files: &[String], to: &Path) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let listing = Git::as_user(to).env("GIT_LITERAL_PATHSPECS", "1").args(["ls-files", "-z", "--"]).args(files);
    let tracked = listing.run()?.records();
    for file in files.iter().filter(|file| !tracked.contains(file)) {
        let (source, target) = (from.join(file), to.join(file));
        // A link that the candidate tracks could lead the copy out of its worktree.
        if is_behind_link(&target, to) {
            continue;
        }
        // An unchanged file keeps its time, so that build tools see no reason to start over.
        if target.is_symlink() || std::fs::read(&target).ok() != std::fs::read(&source).ok() {
            let _ = std::fs::remove_file(&target);
            std::fs::create_dir_all(target.parent().unwrap_or(to))
                .and_then(|()| std::fs::copy(&source, &target))
                .doing("copy", &source)?;
        }
    }
    Ok(())
}

/// Removes copies that are no longer wanted, except where the worktree now tracks the path.
pub(super) fn remove_copies(files: &[&str], from: &Path) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let listing = Git::as_user(from).env("GIT_LITERAL_PATHSPECS", "1").args(["ls-files", "--others", "-z", "--"]);
    let untracked = listing.args(files).run()?.records();
    let mut copies = untracked.iter().filter(|file| files.contains(&file.as_str())).map(|file| from.join(file));
    copies.try_for_each(|copy| std::fs::remove_file(&copy).doing("remove", &copy))
}
