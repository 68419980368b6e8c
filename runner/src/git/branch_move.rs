//! Moving a branch together with the files of every worktree that has it checked out.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::case::{Files, is_spelled_otherwise};
use super::command::{Git, failure};
use super::lock_record::LockRecord;
use super::refs::{RefEdit, RefGuard};
use super::repo::Repo;
use super::trees::{Change, TreeEntry};
use super::worktrees::Worktree;
use crate::error::{CheckoutObstacle, Error, GitError, IoContext, MoveError, Result};
use crate::failpoint;
use crate::model::CommitId;
use crate::os;

/// One move of a branch, which the worktrees that have it checked out follow.
pub struct BranchMove<'a> {
    pub repo: &'a Repo,
    pub branch: &'a str,
    pub from: &'a CommitId,
    pub to: &'a CommitId,
}

/// A worktree that can follow, and the paths in it that already hold the incoming bytes.
struct Follower {
    worktree: Worktree,
    arrived: Vec<Change>,
}

impl BranchMove<'_> {
    /// Fails with `checkout_blocked` if the move would overwrite anything.
    pub fn check(&self) -> Result<()> {
        self.followers().map(drop)
    }

    /// Swaps the ref. The files move while git holds the ref's lock, so no commit can come between.
    pub(crate) fn perform(&self, guard: Option<RefGuard>, reason: &str) -> Result<()> {
        let name = format!("refs/heads/{}", self.branch);
        let swap = RefEdit::swap(&name, Some(self.from.as_str()), self.to.as_str());
        let mut transaction = self.repo.transaction(&[swap]).because(reason);
        if let Some(guard) = guard {
            transaction = transaction.guarded(guard);
        }
        transaction.commit_after(|| {
            for follower in self.followers()? {
                self.move_files(&follower)?;
                failpoint::reach("files-moved");
            }
            Ok(())
        })
    }

    fn followers(&self) -> Result<Vec<Follower>> {
        let mut followers = Vec::new();
        for worktree in self.repo.worktrees()? {
            let checked_out = worktree.branch.as_deref() == Some(self.branch);
            if !checked_out && worktree.branch_in_progress().as_deref() != Some(self.branch) {
                continue;
            }
            if worktree.path == worktree.git_dir {
                return Err(self.blocked(&worktree, CheckoutObstacle::UnknownFolder));
            }
            if !worktree.is_present() {
                let is_a_worktree = worktree.path.join(".git").is_file();
                let obstacle =
                    if is_a_worktree { CheckoutObstacle::FolderNotLinked } else { CheckoutObstacle::FolderMissing };
                return Err(self.blocked(&worktree, obstacle));
            }
            if let Some(operation) = worktree.operation() {
                return Err(
                    self.blocked(&worktree, CheckoutObstacle::OperationUnderWay { operation: operation.to_string() })
                );
            }
            followers.push(self.inspect(worktree)?);
        }
        Ok(followers)
    }

    fn blocked(&self, worktree: &Worktree, obstacle: CheckoutObstacle) -> Error {
        MoveError::CheckoutBlocked { branch: self.branch.into(), worktree: worktree.path.clone(), obstacle }.into()
    }

    fn inspect(&self, worktree: Worktree) -> Result<Follower> {
        let changes = self.repo.changes(Some(&self.repo.tree_of(self.from)?), &self.repo.tree_of(self.to)?)?;
        let mut edited: HashMap<String, String> =
            worktree.hidden_edits()?.into_iter().map(|path| (path, "hidden".into())).collect();
        edited.extend(worktree.status(false)?.into_iter().map(|(code, path)| (path, code)));
        let on_disk = |change: &Change| worktree.path.join(os::os_str(&change.path));
        let is_file = |entry: Option<TreeEntry>| entry.is_some_and(|entry| !entry.mode.is_commit());
        let tracked: Files = changes.iter().filter(|change| is_file(change.old)).map(on_disk).collect();

        let mut arrived = Vec::new();
        let mut in_the_way = BTreeSet::new();
        for change in &changes {
            let path = on_disk(change);
            let code = edited.get(change.path.to_str_lossy().as_ref());
            let obstacle = match code {
                // Git leaves a submodule's folder as it is, unless a file takes its place.
                _ if !is_file(change.old) && !is_file(change.new) && (change.new.is_none() || path.is_dir()) => None,
                // An earlier attempt has renamed it, in case alone.
                Some(code) if code == "D " && change.new.is_none() && is_spelled_otherwise(&worktree.path, &path) => {
                    None
                }
                Some(_) => Some(path.clone()),
                None if is_file(change.old) => None,
                None => untracked_obstacle(&worktree.path, &path, &tracked),
            };
            let Some(obstacle) = obstacle else { continue };
            // Bytes that are both staged and edited again exist only in the index, and git will not stage hidden ones.
            let is_stuck = code.is_some_and(|code| !code.contains(' '));
            if obstacle == path && !is_stuck && holds(&worktree, self.repo, &path, change.new)? {
                arrived.push(change.clone());
            } else {
                in_the_way.insert(obstacle.strip_prefix(&worktree.path).unwrap_or(&obstacle).display().to_string());
            }
        }
        if in_the_way.is_empty() {
            return Ok(Follower { worktree, arrived });
        }
        Err(self.blocked(&worktree, CheckoutObstacle::FilesInTheWay { paths: Vec::from_iter(in_the_way) }))
    }

    fn move_files(&self, Follower { worktree, arrived }: &Follower) -> Result<()> {
        let run = |git: Git| {
            let mut record = None;
            let lock = vec![(worktree.git_dir.join("index.lock"), None)];
            let output = git.output_noting(|pid| record = LockRecord::write(self.repo, pid, None, lock).ok())?;
            if let Some(record) = record {
                record.close(output.status);
            }
            match output.status.code() {
                Some(0) => Ok(()),
                Some(_) if output.stderr.contains("index.lock") => {
                    // The transaction around us waits for the lock, or clears it if it is our own.
                    Err(GitError::IndexLocked { complaint: output.complaint() }.into())
                }
                Some(_) => Err(self.blocked(worktree, CheckoutObstacle::GitRefused { complaint: output.complaint() })),
                None => Err(failure("read-tree", &output)),
            }
        };
        if !arrived.is_empty() {
            let paths: Vec<u8> = arrived.iter().flat_map(|change| change.path.iter().copied().chain([0])).collect();
            arrived.iter().try_for_each(|change| take_incoming_mode(&worktree.path, change))?;
            run(worktree.git().args(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]).input(paths))?;
        }
        run(worktree.git().args(["update-index", "-q", "--ignore-submodules", "--unmerged", "--refresh"]))?;
        run(worktree.git().args(["read-tree", "-m", "-u", self.from.as_str(), self.to.as_str()]))
    }
}

impl Worktree {
    /// The untracked or ignored files that writing these paths would overwrite.
    pub fn untracked_at(&self, paths: &BTreeSet<String>) -> Result<Vec<String>> {
        let listing = super::files::tracked(self.git())?;
        let tracked: Files = listing.iter().map(|path| self.path.join(path)).collect();
        let is_submodule = |path: &PathBuf| tracked.contains(path) && path.join(".git").exists();
        let paths = paths.iter().map(|path| self.path.join(path)).filter(|path| !is_submodule(path));
        let found: BTreeSet<PathBuf> =
            paths.filter_map(|path| untracked_obstacle(&self.path, &path, &tracked)).collect();
        Ok(found.iter().map(|path| path.strip_prefix(&self.path).unwrap_or(path).display().to_string()).collect())
    }
}

/// What git does not track at `path`, above it or below it. `read-tree` would silently overwrite
/// an ignored file.
fn untracked_obstacle(root: &Path, path: &Path, tracked: &Files) -> Option<PathBuf> {
    let is_folder = |path: &Path| path.symlink_metadata().ok().map(|metadata| metadata.is_dir());
    let above: Vec<&Path> = path.ancestors().take_while(|above| *above != root).collect();
    if let Some(file) = above.into_iter().rev().find(|above| is_folder(above) == Some(false)) {
        return if tracked.contains(file) { None } else { Some(file.to_owned()) };
    }
    let mut below = std::fs::read_dir(path).into_iter().flatten().flatten();
    below.find_map(|entry| untracked_obstacle(path, &entry.path(), tracked))
}

/// A file with the incoming bytes may still differ in whether it is executable.
fn take_incoming_mode(root: &Path, change: &Change) -> Result<()> {
    let Some(incoming) = change.new.filter(|entry| entry.mode.is_blob()) else { return Ok(()) };
    let path = root.join(os::os_str(&change.path));
    let mode = os::mode_of(&path.metadata().doing("read", &path)?);
    if (mode & 0o100 != 0) == incoming.mode.is_executable() {
        return Ok(());
    }
    let wanted = if incoming.mode.is_executable() { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
    std::fs::set_permissions(&path, os::permissions(wanted)).doing("change the mode of", &path)
}

/// Whether the file on disk is already what is coming in.
fn holds(worktree: &Worktree, repo: &Repo, path: &Path, incoming: Option<TreeEntry>) -> Result<bool> {
    match (path.symlink_metadata(), incoming) {
        (Err(_), None) => Ok(true),
        (Ok(found), Some(incoming)) if found.is_file() && incoming.mode.is_blob() => {
            let hashed = worktree.git().args(["hash-object", "--"]).arg(path).run()?.text();
            Ok(super::objects::object_id(&hashed)? == incoming.id)
        }
        (Ok(found), Some(incoming)) if found.is_symlink() && incoming.mode.is_link() => {
            let target = repo.read_blob(incoming.id)?;
            Ok(path.read_link().is_ok_and(|found| found.as_os_str().as_encoded_bytes() == target))
        }
        _ => Ok(false),
    }
}
