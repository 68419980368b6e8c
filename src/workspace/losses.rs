//! All that would go with a worktree and exists nowhere else.

use std::path::Path;

use land_runner::Result;
use land_runner::git::{Git, Worktree};
use land_runner::model::CommitId;
use land_runner::platform::{self, ProcessId};
use land_runner::text::{count, quote, some_of};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Trunk, submodules};

/// One reason to keep a worktree.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Loss {
    /// A stable snake_case word.
    pub kind: &'static str,
    pub message: String,
    pub hint: String,
}

impl Loss {
    pub fn new(kind: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into() }
    }
}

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
    in_files(&worktree.path, "", &mut found)?;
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
    submodules::in_git_folders(worktree, trunk.project.repo.common_dir(), &mut found)?;
    Ok(found)
}

/// A branch's commits that have not landed; on a detached HEAD, those that no ref holds either.
pub(super) fn endangered_commits(trunk: &Trunk<'_>, worktree: &Worktree) -> Result<Vec<CommitId>> {
    let Some(head) = &worktree.head else { return Ok(Vec::new()) };
    let mut commits = trunk.unlanded(head)?;
    if worktree.branch.is_none() && !commits.is_empty() {
        let loose = ["rev-list", head.as_str(), "--not", "--branches", "--tags", "--remotes", "--glob=refs/land/pins"];
        let loose = trunk.project.repo.git().args(loose).run()?.text();
        commits.retain(|commit| loose.contains(commit.as_str()));
    }
    Ok(commits)
}

/// The processes at work in the worktree. Those that started this one count only if `with_callers`.
pub fn users(worktree: &Worktree, with_callers: bool) -> Option<Loss> {
    let mut users = platform::processes_using(&worktree.path);
    users.retain(|user| with_callers || !(user.pid == std::process::id() || ProcessId::of(user.pid).is_our_ancestor()));
    let names: Vec<String> = users.iter().map(|user| format!("{} (pid {})", user.name, user.pid)).collect();
    let message = format!("in use by {}", some_of(&names));
    (!users.is_empty()).then(|| Loss::new("in_use", message, "let those processes end, or stop them"))
}

/// Looks through the checkout at `root` and every one inside it, whatever their settings hide.
fn in_files(root: &Path, prefix: &str, found: &mut Vec<Loss>) -> Result<()> {
    // With `.git` named, a damaged checkout is an error rather than a look at the one around it.
    let git = || Git::at(&root.join(".git"), Some(root));
    let status = ["status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty"];
    let (mut edited, mut untracked, mut inner) = (Vec::new(), Vec::new(), Vec::new());
    for record in git().args(status).args(["--untracked-files=normal", "--ignored=matching"]).run()?.records() {
        match record.split_at_checked(3) {
            Some(("?? ", path)) => untracked.push(path.to_owned()),
            Some(("!! ", path)) if root.join(path).join(".git").exists() && !root.join(path).is_symlink() => {
                inner.push(path.trim_end_matches('/').to_owned());
            }
            Some(("!! ", _)) | None => {}
            Some((_, path)) => edited.push(path.to_owned()),
        }
    }
    for record in git().args(["ls-files", "-v", "--stage", "-z"]).run()?.records() {
        let Some((fields, path)) = record.split_once('\t') else { continue };
        let file = root.join(path);
        match fields.split(' ').collect::<Vec<_>>()[..] {
            [_, "160000", ..] if file.join(".git").exists() => inner.push(path.to_owned()),
            // Git never looks into the folder of a submodule that is not checked out.
            [_, "160000", ..] if file.read_dir().is_ok_and(|mut files| files.next().is_some()) => {
                untracked.push(format!("{path}/"));
            }
            // `assume-unchanged` and `skip-worktree` hide an edit from `status`.
            [tag, "100644" | "100755", id, "0"] if tag != "H" && file.is_file() => {
                let on_disk = git().args(["hash-object", "--", path]).run()?.text();
                edited.extend((on_disk != id).then(|| path.to_owned()));
            }
            _ => {}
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
    for path in inner {
        let (root, name) = (root.join(&path), format!("{prefix}{path}"));
        in_files(&root, &format!("{name}/"), found)?;
        if root.join(".git").is_dir() {
            submodules::in_repository(&root.join(".git"), &name, None, found)?;
        }
    }
    Ok(())
}
