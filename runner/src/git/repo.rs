//! A repository, as seen from one of its worktrees.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::command::Git;
use super::settings::RepoFormat;
use crate::error::{IoContext, Result};
use crate::os;
use crate::text::sha256_hex;

/// A git repository, and the worktree from which the caller sees it.
#[derive(Clone)]
pub struct Repo {
    common_dir: PathBuf,
    git_dir: PathBuf,
    work_tree: Option<PathBuf>,
    settings: OnceCell<RepoFormat>,
    /// Opened on first use; `None` where `gix` cannot open this repository.
    in_process: OnceCell<Option<gix::Repository>>,
}

impl Repo {
    /// The repository with this common git folder, seen from none of its worktrees.
    pub fn at_common_dir(common_dir: &Path) -> Result<Self> {
        Self::at(common_dir, common_dir, None)
    }

    pub(super) fn at(common_dir: &Path, git_dir: &Path, work_tree: Option<&Path>) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().doing("find", path);
        Ok(Self {
            common_dir: real(common_dir)?,
            git_dir: real(git_dir)?,
            work_tree: work_tree.map(real).transpose()?,
            settings: OnceCell::new(),
            in_process: OnceCell::new(),
        })
    }

    /// The git folder that all worktrees share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The git folder of the caller's worktree.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The root of the caller's worktree; `None` in a bare repository.
    pub fn work_tree(&self) -> Option<&Path> {
        self.work_tree.as_deref()
    }

    /// Git for what all worktrees share: objects, refs and configuration.
    pub(super) fn git(&self) -> Git {
        Git::at(&self.common_dir, None)
    }

    /// Git in the caller's worktree.
    pub(super) fn git_here(&self) -> Git {
        Git::at(&self.git_dir, self.work_tree())
    }

    /// The folder in which `land` keeps its state for this repository.
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir().join("land")
    }

    /// The SQLite file of the store.
    pub fn state_file(&self) -> PathBuf {
        self.state_dir().join("state.sqlite3")
    }

    /// The folder of the gates' logs.
    pub fn logs_dir(&self) -> PathBuf {
        self.state_dir().join("logs")
    }

    /// This repository's folder in the cache, for scratch worktrees.
    pub fn scratch_dir(&self) -> PathBuf {
        let digest = sha256_hex(self.common_dir().as_os_str().as_encoded_bytes());
        os::cache_dir().join("repos").join(&digest[..16])
    }

    pub(super) fn in_process(&self) -> Option<&gix::Repository> {
        let open = || {
            if !self.settings().is_understood {
                return None;
            }
            let options = gix::open::Options::isolated().open_path_as_is(true);
            let mut repository = gix::open_opts(&self.common_dir, options).ok()?;
            repository.objects.ignore_replacements = true;
            Some(repository)
        };
        self.in_process.get_or_init(open).as_ref()
    }

    /// Like `in_process`, where refs are files in the git folder. Elsewhere `gix` would see none, and say nothing.
    pub(super) fn refs_in_process(&self) -> Option<&gix::Repository> {
        self.in_process().filter(|_| self.settings().ref_storage.as_deref().is_none_or(|storage| storage == "files"))
    }

    pub(super) fn settings(&self) -> &RepoFormat {
        self.settings.get_or_init(|| RepoFormat::read(&self.common_dir))
    }

    /// The folder that has `refs` or `reftable`.
    pub(super) fn refs_dir(&self) -> PathBuf {
        match self.settings().ref_storage.as_deref().and_then(|storage| storage.split_once("://")) {
            Some((_, folder)) => self.common_dir.join(folder),
            None => self.common_dir.clone(),
        }
    }

    pub(crate) fn uses_reftable(&self) -> bool {
        self.refs_dir().join("reftable").is_dir()
    }
}
