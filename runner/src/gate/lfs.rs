//! Git LFS: which files are pointers, and where their contents are kept.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::tree::{Checkout, git_in};
use crate::error::{Error, IoContext, Result};
use crate::git::Git;
use crate::model::CommitId;
use crate::text::some_of;

/// The format's own limit.
const LONGEST_POINTER: u64 = 1024;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Pointer {
    pub path: String,
    pub oid: String,
}

impl Pointer {
    pub(super) fn is_valid(&self) -> bool {
        self.oid.len() == 64 && self.oid.bytes().all(|digit| digit.is_ascii_hexdigit())
    }

    fn stands_in(&self, work_tree: &Path) -> bool {
        let file = work_tree.join(&self.path);
        file.metadata().is_ok_and(|metadata| metadata.len() <= LONGEST_POINTER)
            && fs::read_to_string(file).is_ok_and(|text| text.contains(&self.oid))
    }
}

/// One repository's LFS contents.
pub(super) struct Storage(PathBuf);

impl Storage {
    /// `None` where LFS is not set up, so that the user's own worktrees hold pointers too.
    pub(super) fn of(git_dir: &Path) -> Result<Option<Self>> {
        let keys = r"^(filter\.lfs\.(clean|process)|lfs\.storage)$";
        let settings = git_in(git_dir).args(["config", "-z", "--get-regexp", keys]).output()?.records();
        let folder = settings.iter().rev().find_map(|setting| setting.strip_prefix("lfs.storage\n")).unwrap_or("lfs");
        let is_set_up = settings.iter().any(|setting| setting.starts_with("filter."));
        Ok(is_set_up.then(|| Self(git_dir.join(folder).join("objects"))))
    }

    /// Sets LFS up in a repository of our own.
    pub(super) fn set_up(git_dir: &Path) -> Result<Self> {
        fs::create_dir_all(git_dir.join("lfs")).doing("create", git_dir.join("lfs"))?;
        if let Some(storage) = Self::of(git_dir)? {
            return Ok(storage);
        }
        git_in(git_dir).args(["lfs", "install", "--local", "--skip-repo"]).run()?;
        Self::of(git_dir)?.ok_or_else(|| Error::internal("git_failed", "git lfs install set up no filter"))
    }

    pub(super) fn path_of(&self, Pointer { oid, .. }: &Pointer) -> PathBuf {
        self.0.join(&oid[..2]).join(&oid[2..4]).join(oid)
    }

    pub(super) fn find(&self, pointer: &Pointer) -> Option<PathBuf> {
        Some(self.path_of(pointer)).filter(|path| path.is_file())
    }

    /// Takes each content that it lacks from the first lender that has it.
    fn borrow_all(&self, pointers: &[Pointer], lenders: &[Self]) -> Result<()> {
        for pointer in pointers.iter().filter(|pointer| self.find(pointer).is_none()) {
            if let Some(from) = lenders.iter().find_map(|lender| lender.find(pointer)) {
                link_or_copy(&from, &self.path_of(pointer)).doing("copy", &from)?;
            }
        }
        Ok(())
    }
}

/// The target is never seen half written.
fn link_or_copy(from: &Path, target: &Path) -> std::io::Result<()> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    if fs::hard_link(from, target).is_ok() {
        return Ok(());
    }
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::copy(from, draft.path())?;
    draft.persist(target).map(drop).map_err(|failure| failure.error)
}

fn pointers_in_index(git: Git) -> Result<Vec<Pointer>> {
    let form = ["grep", "--cached", "--text", "--no-color", "--no-line-number", "--no-column", "-H", "-z"];
    let found = git.args(form).args(["-E", "^oid sha256:[0-9a-f]{64}$", "--", ":(attr:filter=lfs)"]).ask()?;
    let listing = found.map(|output| output.text()).unwrap_or_default();
    let (mut pointers, mut rest) = (Vec::new(), listing.as_str());
    while let Some((path, after)) = rest.split_once("\0oid sha256:") {
        let (oid, next) = after.split_once('\n').unwrap_or((after, ""));
        pointers.push(Pointer { path: path.into(), oid: oid.into() });
        rest = next;
    }
    pointers.retain(Pointer::is_valid);
    Ok(pointers)
}

/// The LFS files of a commit, by that commit's own attributes.
pub(super) fn pointers_of(git_dir: &Path, commit: &CommitId) -> Result<Vec<Pointer>> {
    let empty = tempfile::tempdir().doing("create a folder in", std::env::temp_dir())?;
    let git = || {
        super::tree::whole_tree(Git::at(git_dir, Some(empty.path()))).env("GIT_INDEX_FILE", empty.path().join("index"))
    };
    git().args(["read-tree", commit.as_str()]).run()?;
    pointers_in_index(git())
}

pub(super) fn missing(pointers: &[Pointer], detail: &str) -> Error {
    let paths: Vec<&str> = pointers.iter().map(|pointer| pointer.path.as_str()).collect();
    Error::internal("git_failed", format!("the contents of these LFS files are missing: {}{detail}", some_of(&paths)))
}

#[derive(PartialEq)]
pub(super) enum Filled {
    FromThisMachine,
    FromServer,
}

/// Replaces every pointer in a checkout with its contents, whatever the user's filter skips.
/// `copies` are other repositories that may hold them.
pub(super) fn fill(checkout: &Checkout, copies: &[PathBuf]) -> Result<Filled> {
    let mut unfilled = pointers_in_index(checkout.git())?;
    let mut all_are_filled = || {
        unfilled.retain(|pointer| pointer.stands_in(&checkout.work_tree));
        unfilled.is_empty().then_some(()).ok_or_else(|| unfilled.clone())
    };
    let Err(wanted) = all_are_filled() else { return Ok(Filled::FromThisMachine) };

    let lenders: Vec<Storage> = copies.iter().filter_map(|copy| Storage::of(copy).ok().flatten()).collect();
    if !lenders.is_empty() {
        Storage::set_up(&checkout.git_dir)?.borrow_all(&wanted, &lenders)?;
    } else if Storage::of(&checkout.git_dir)?.is_none() {
        return Ok(Filled::FromThisMachine);
    }
    checkout.git().args(["lfs", "checkout"]).run()?;
    if all_are_filled().is_ok() {
        return Ok(Filled::FromThisMachine);
    }
    let pull = checkout.git().args(["lfs", "pull", "--include=", "--exclude="]).output()?;
    all_are_filled().map_err(|left| missing(&left, &format!("\n{}", pull.stderr.trim())))?;
    Ok(Filled::FromServer)
}

/// Gives the user's repository the contents that only the slot has, of the files in its index.
pub(super) fn hand_over(checkout: &Checkout, common_dir: &Path) -> Result<()> {
    match Storage::of(common_dir)?.zip(Storage::of(&checkout.git_dir)?) {
        Some((users, own)) => users.borrow_all(&pointers_in_index(checkout.git())?, &[own]),
        None => Ok(()),
    }
}
