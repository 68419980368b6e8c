//! Git LFS: which files are pointers, and where their contents are kept.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Error, GitError, IoContext, Result};
use crate::git::{Checkout, GitDir, LfsPointer};
use crate::process::Limit;

/// The format's own limit.
const LONGEST_POINTER: u64 = 1024;

/// Whether the file on disk is still the pointer, and not its contents.
fn is_unfilled(pointer: &LfsPointer, work_tree: &Path) -> bool {
    let file = work_tree.join(&pointer.path);
    file.metadata().is_ok_and(|metadata| metadata.len() <= LONGEST_POINTER)
        && fs::read_to_string(file).is_ok_and(|text| text.contains(&pointer.oid))
}

/// One repository's LFS contents.
pub(super) struct Storage(PathBuf);

impl Storage {
    /// `None` where LFS is not set up, so that the user's own worktrees hold pointers too.
    pub(super) fn of(git_dir: &Path) -> Result<Option<Self>> {
        Ok(GitDir(git_dir).lfs_objects_dir()?.map(Self))
    }

    /// Sets LFS up in a repository of our own.
    pub(super) fn set_up(git_dir: &Path) -> Result<Self> {
        fs::create_dir_all(git_dir.join("lfs")).doing("create", git_dir.join("lfs"))?;
        if let Some(storage) = Self::of(git_dir)? {
            return Ok(storage);
        }
        GitDir(git_dir).install_lfs_filter()?;
        Self::of(git_dir)?.ok_or_else(|| Error::from(GitError::NoLfsFilter))
    }

    pub(super) fn path_of(&self, LfsPointer { oid, .. }: &LfsPointer) -> PathBuf {
        self.0.join(&oid[..2]).join(&oid[2..4]).join(oid)
    }

    pub(super) fn find(&self, pointer: &LfsPointer) -> Option<PathBuf> {
        Some(self.path_of(pointer)).filter(|path| path.is_file())
    }

    /// Takes each content that it lacks from the first lender that has it.
    fn borrow_all(&self, pointers: &[LfsPointer], lenders: &[Self]) -> Result<()> {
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

pub(super) fn missing(pointers: &[LfsPointer], complaint: Option<String>) -> Error {
    let paths = pointers.iter().map(|pointer| pointer.path.clone()).collect();
    GitError::MissingLfsFiles { paths, complaint }.into()
}

#[derive(PartialEq)]
pub(super) enum Filled {
    FromThisMachine,
    FromServer,
}

/// Replaces every pointer in a checkout with its contents, whatever the user's filter skips.
/// `copies` are other repositories that may hold them.
pub(super) fn fill(checkout: &Checkout, copies: &[PathBuf], limit: Limit<'_>) -> Result<Filled> {
    let mut unfilled = checkout.lfs_pointers()?;
    let is_still_unfilled = |pointer: &LfsPointer| is_unfilled(pointer, &checkout.work_tree);
    unfilled.retain(is_still_unfilled);
    if unfilled.is_empty() {
        return Ok(Filled::FromThisMachine);
    }

    let lenders: Vec<Storage> = copies.iter().filter_map(|copy| Storage::of(copy).ok().flatten()).collect();
    if !lenders.is_empty() {
        Storage::set_up(&checkout.git_dir)?.borrow_all(&unfilled, &lenders)?;
    } else if Storage::of(&checkout.git_dir)?.is_none() {
        return Ok(Filled::FromThisMachine);
    }
    checkout.lfs_checkout()?;
    unfilled.retain(is_still_unfilled);
    if unfilled.is_empty() {
        return Ok(Filled::FromThisMachine);
    }
    let complaint = checkout.lfs_pull(limit)?;
    unfilled.retain(is_still_unfilled);
    if !unfilled.is_empty() {
        return Err(missing(&unfilled, Some(complaint.to_string())));
    }
    Ok(Filled::FromServer)
}

/// Gives the user's repository the contents that only the slot has, of the files in its index.
pub(super) fn hand_over(checkout: &Checkout, common_dir: &Path) -> Result<()> {
    match Storage::of(common_dir)?.zip(Storage::of(&checkout.git_dir)?) {
        Some((users, own)) => users.borrow_all(&checkout.lfs_pointers()?, &[own]),
        None => Ok(()),
    }
}
