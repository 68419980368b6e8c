//! Asking git and `git lfs` about the files that are kept in LFS.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::checkout::Checkout;
use super::command::Git;
use super::git_dir::GitDir;
use crate::error::{IoContext, Result};
use crate::model::CommitId;
use crate::process::Limit;

/// A file that is kept in LFS, and the SHA-256 of its contents.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct LfsPointer {
    pub path: String,
    pub oid: String,
}

impl LfsPointer {
    /// Says whether `oid` is a SHA-256, and so is safe as a file name.
    pub(crate) fn is_valid(&self) -> bool {
        self.oid.len() == 64 && self.oid.bytes().all(|digit| digit.is_ascii_hexdigit())
    }
}

/// Says whether `git lfs` can be run in `folder`.
pub(crate) fn is_lfs_installed(folder: &Path) -> bool {
    Git::as_user(folder).args(["lfs", "version"]).run().is_ok()
}

fn pointers_in_index(git: Git) -> Result<Vec<LfsPointer>> {
    let form = ["grep", "--cached", "--text", "--no-color", "--no-line-number", "--no-column", "-H", "-z"];
    let found = git.args(form).args(["-E", "^oid sha256:[0-9a-f]{64}$", "--", ":(attr:filter=lfs)"]).ask()?;
    let listing = found.map(|output| output.text()).unwrap_or_default();
    let mut pointers = Vec::new();
    let mut rest = listing.as_str();
    while let Some((path, after)) = rest.split_once("\0oid sha256:") {
        let (oid, next) = after.split_once('\n').unwrap_or((after, ""));
        pointers.push(LfsPointer { path: path.into(), oid: oid.into() });
        rest = next;
    }
    pointers.retain(LfsPointer::is_valid);
    Ok(pointers)
}

impl GitDir<'_> {
    /// Returns the folder of this repository's LFS contents, or `None` if it has no LFS filter.
    pub(crate) fn lfs_objects_dir(self) -> Result<Option<PathBuf>> {
        let keys = r"^(filter\.lfs\.(clean|process)|lfs\.storage)$";
        let settings = self.git().args(["config", "-z", "--get-regexp", keys]).output()?.records();
        if !settings.iter().any(|setting| setting.starts_with("filter.")) {
            return Ok(None);
        }
        let folder = settings.iter().rev().find_map(|setting| setting.strip_prefix("lfs.storage\n")).unwrap_or("lfs");
        Ok(Some(self.0.join(folder).join("objects")))
    }

    /// Configures the LFS filter in this repository alone, and installs no hook.
    pub(crate) fn install_lfs_filter(self) -> Result<()> {
        self.git().args(["lfs", "install", "--local", "--skip-repo"]).run().map(drop)
    }

    /// Lists the LFS files of a commit, by that commit's own attributes.
    pub(crate) fn lfs_pointers_of(self, commit: &CommitId) -> Result<Vec<LfsPointer>> {
        let empty = tempfile::tempdir().doing("create a folder in", std::env::temp_dir())?;
        let checkout = Checkout { git_dir: self.0.to_owned(), work_tree: empty.path().to_owned() };
        let file = empty.path().join("index");
        let index = checkout.with_index(&file);
        index.read_tree(commit)?;
        pointers_in_index(index.git())
    }
}

impl Checkout {
    /// Lists the LFS files in the index.
    pub(crate) fn lfs_pointers(&self) -> Result<Vec<LfsPointer>> {
        pointers_in_index(self.git())
    }

    /// Replaces the pointers on disk whose contents this repository has.
    pub(crate) fn lfs_checkout(&self) -> Result<()> {
        self.git().args(["lfs", "checkout"]).run().map(drop)
    }

    /// Downloads what it can of the missing contents, and returns what `git lfs` said of the rest.
    pub(crate) fn lfs_pull(&self, limit: Limit<'_>) -> Result<String> {
        let pull = self.git().args(["lfs", "pull", "--include=", "--exclude="]).output_within(limit)?;
        Ok(pull.stderr.trim().to_owned())
    }
}
