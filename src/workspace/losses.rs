//! All that would go with a worktree and exists nowhere else.

use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::error::IoContext;
use land_runner::git::{DirtyPaths, IndexEntry, Worktree};
use land_runner::model::CommitId;
use land_runner::os::{self, ProcessId, RunningProcess};
use land_runner::text::{count, quote, some_of};

use super::replay::lost_to_drivers;
use super::{Trunk, submodules};
use crate::error::Loss;

pub fn losses(trunk: &Trunk<'_>, worktree: &Worktree) -> Result<Vec<Loss>> {
    let place = quote(&worktree.path.to_string_lossy());
    if !worktree.is_present() {
        let message = "its folder is away, so nothing in it can be checked";
        return Ok(vec![Loss::new("missing", message, format!("bring {place} back"))]);
    }
    let mut found = Vec::new();
    if let Some(operation) = worktree.operation() {
        let hint = format!("finish or abort the {operation} in {place}");
        found.push(Loss::new("operation", format!("a {operation} is under way"), hint));
    }
    in_files(worktree, "", &mut found)?;
    let commits = endangered_commits(trunk, worktree)?;
    if let Some(last) = commits.last() {
        let subject = trunk.project.repo.commit(last)?.subject();
        let commits = format!("{} (the last: {} {subject})", count(commits.len(), "commit"), last.short());
        found.push(match &worktree.branch {
            Some(branch) => Loss::new(
                "unlanded",
                format!("not landed: {commits}"),
                format!("land enqueue --wait {}", quote(branch)),
            ),
            None => {
                let hint = format!("git -C {place} switch -c NAME, then land enqueue");
                Loss::new("detached_commits", format!("only on its detached HEAD: {commits}"), hint)
            }
        });
    }
    for commit in dropped_commits(trunk, worktree)? {
        let subject = trunk.project.repo.commit(&commit)?.subject();
        let message = format!("a merge driver dropped {} {subject} when the rest landed", commit.short());
        let hint = format!("see git show {}, and make that change again after land sync", commit.short());
        found.push(Loss::new("dropped_commit", message, hint));
    }
    submodules::in_git_folders(worktree, trunk.project.repo.common_dir(), &mut found)?;
    Ok(found)
}

/// The commits that count as landed, though a merge driver left nothing of them.
pub(super) fn dropped_commits(trunk: &Trunk<'_>, worktree: &Worktree) -> Result<Vec<CommitId>> {
    let Some(head) = &worktree.head else { return Ok(Vec::new()) };
    let graph = trunk.project.repo.graph(&[head], &[&trunk.staging, &trunk.main])?;
    lost_to_drivers(trunk, &graph.reachable_from(head))
}

/// A branch's commits that have not landed; on a detached HEAD, those that no ref holds either.
pub(super) fn endangered_commits(trunk: &Trunk<'_>, worktree: &Worktree) -> Result<Vec<CommitId>> {
    let Some(head) = &worktree.head else { return Ok(Vec::new()) };
    let mut commits = trunk.never_landed(head)?;
    if worktree.branch.is_none() && !commits.is_empty() {
        let loose = trunk.project.repo.unreferenced_commits(head)?;
        commits.retain(|commit| loose.contains(commit));
    }
    Ok(commits)
}

/// The processes at work in the worktree. Those that started this one count only if `with_callers`.
pub fn users(worktree: &Worktree, with_callers: bool) -> Option<Loss> {
    let mut users = os::processes_using(&worktree.path);
    let is_caller = |user: &RunningProcess| user.pid == std::process::id() || ProcessId::of(user.pid).is_our_ancestor();
    if with_callers && users.iter().any(is_caller) {
        return Some(Loss::new("in_use", "you are in it", "cd to another worktree, and prune from there"));
    }
    users.retain(|user| !is_caller(user));
    let names: Vec<String> = users.iter().map(|user| format!("{} (pid {})", user.name, user.pid)).collect();
    let message = format!("in use by {}", some_of(&names));
    (!users.is_empty()).then(|| Loss::new("in_use", message, "let those processes end, or stop them"))
}

/// Looks through a checkout and every one inside it, whatever their settings hide.
fn in_files(checkout: &Worktree, prefix: &str, found: &mut Vec<Loss>) -> Result<()> {
    let root = &checkout.path;
    let mut edited = checkout.hidden_edits()?;
    let DirtyPaths { tracked, mut untracked } = checkout.dirty_paths()?;
    edited.extend(tracked);
    let index = checkout.index_entries()?;
    for IndexEntry { path, .. } in index.iter().filter(|entry| entry.is_submodule) {
        let folder = root.join(path);
        if !folder.join(".git").exists() && folder.read_dir().is_ok_and(|mut files| files.next().is_some()) {
            // Git never looks into the folder of a submodule that is not checked out.
            untracked.push(format!("{path}/"));
        }
    }
    let place = quote(&root.to_string_lossy());
    for (kind, what, paths, hint) in [
        ("uncommitted", "uncommitted changes", edited, format!("commit or discard them in {place}")),
        ("untracked", "untracked files", untracked, format!("commit, move or delete them in {place}")),
    ] {
        let paths: Vec<String> = paths.iter().map(|path| format!("{prefix}{path}")).collect();
        found.extend((!paths.is_empty()).then(|| Loss::new(kind, format!("{what}: {}", some_of(&paths)), hint)));
    }
    for folder in repositories_below(root)? {
        let path = folder.strip_prefix(root).unwrap_or(&folder).display().to_string();
        let (git_dir, name) = (folder.join(".git"), format!("{prefix}{path}"));
        if is_checkout(&folder) {
            // With its `.git` named, a damaged checkout is an error rather than a look at the one around it.
            let inner = Worktree { git_dir: git_dir.clone(), path: folder, ..checkout.clone() };
            in_files(&inner, &format!("{name}/"), found)?;
            if git_dir.is_dir() {
                submodules::in_repository(&git_dir, &name, None, found)?;
            }
        } else if !index.iter().any(|entry| entry.path == format!("{path}/HEAD")) {
            // A bare repository that the project tracks, as for its tests, is in its commits.
            submodules::in_repository(&folder, &name, None, found)?;
        }
    }
    Ok(())
}

/// The outermost repositories inside a checkout. Git tells of none in an ignored or a tracked folder.
fn repositories_below(root: &Path) -> Result<Vec<PathBuf>> {
    let mut repositories = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in std::fs::read_dir(&folder).doing("read", &folder)? {
            let entry = entry.doing("read", &folder)?;
            let path = entry.path();
            if entry.file_name() == ".git" || !entry.file_type().doing("read", &path)?.is_dir() {
                continue;
            }
            let is_bare = path.join("HEAD").is_file() && path.join("objects").is_dir() && path.join("refs").is_dir();
            if is_bare || is_checkout(&path) {
                repositories.push(path);
            } else {
                pending.push(path);
            }
        }
    }
    repositories.sort();
    Ok(repositories)
}

/// Some tools put an empty `.git` in their caches.
fn is_checkout(folder: &Path) -> bool {
    let git = folder.join(".git");
    git.join("objects").is_dir() || std::fs::read(&git).is_ok_and(|text| text.starts_with(b"gitdir:"))
}
