//! A repository together with the places where `land` keeps things for it.

use std::fs::File;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};

use crate::config::{self, Loaded, Policy};
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::git::Repo;
use crate::model::TargetId;
use crate::platform;
use crate::store::{MoveKind, Store};
use crate::text::sha256_hex;

/// A repository and its store, as one target sees them.
pub struct Project {
    pub repo: Repo,
    pub store: Store,
}

impl Project {
    /// Opens the state of `repo` for the default target, creating it if need be.
    pub fn open(repo: Repo) -> Result<Self> {
        Self::open_for(repo, TargetId::DEFAULT)
    }

    /// Like `open`, for the given target.
    pub fn open_for(repo: Repo, target: TargetId) -> Result<Self> {
        let store = Store::open(&repo.state_file()).map_err(|error| repo.explain_read_only(error))?.for_target(target);
        // A caller that may only read still gets everything but the old logs.
        let _ = store.follow_logs_to(&repo.logs_dir());
        Ok(Self { repo, store })
    }

    pub fn policy(&self) -> Result<Loaded> {
        config::load(&self.repo)
    }

    /// See [`config::stand_in`].
    pub fn stand_in_policy(&self) -> Policy {
        let last_landing = self.store.completed_moves(MoveKind::Landing, 1).unwrap_or_default().pop();
        config::stand_in(&self.repo, last_landing.map(|landing| landing.branch.into()))
    }

    /// The folder of the locks that belong to the target. The default target's is the state's own folder.
    pub fn target_dir(&self) -> PathBuf {
        match self.store.target() {
            TargetId::DEFAULT => self.repo.state_dir(),
            other => self.repo.state_dir().join("targets").join(other.to_string()),
        }
    }

    /// Opens the lock that every `enqueue` shares from pinning a head until its entry is stored.
    pub fn arrivals_lock(&self) -> Result<File> {
        open_lock_file(&self.repo.state_dir().join("arrivals.lock"))
    }
}

impl Repo {
    pub fn state_dir(&self) -> PathBuf {
        self.common_dir().join("land")
    }

    pub fn state_file(&self) -> PathBuf {
        self.state_dir().join("state.sqlite3")
    }

    pub fn logs_dir(&self) -> PathBuf {
        self.state_dir().join("logs")
    }

    /// This repository's folder in the cache, for scratch worktrees.
    pub fn scratch_dir(&self) -> PathBuf {
        let digest = sha256_hex(self.common_dir().as_os_str().as_encoded_bytes());
        platform::cache_dir().join("repos").join(&digest[..16])
    }

    /// Agents' sandboxes keep `.git` read-only, and SQLite's or git's own words for that help nobody.
    pub fn explain_read_only(&self, error: Error) -> Error {
        let is_sealed = |folder: &Path| {
            matches!(access(folder, AccessFlags::W_OK), Err(Errno::EACCES | Errno::EROFS | Errno::EPERM))
        };
        // Landlock denies a write that `access` allows, so the failure's own words count too.
        let was_denied_here = error.code == "not_writable"
            && (error.message.contains("the state") || error.message.contains(&*self.common_dir().to_string_lossy()));
        let is_read_only = || [self.common_dir(), self.git_dir(), &self.state_dir()].into_iter().any(is_sealed);
        if error.kind != ErrorKind::Internal || !(was_denied_here || is_read_only()) {
            return error;
        }
        let git_dir = self.common_dir().display();
        let message = format!(
            "land keeps its state in {git_dir}/land, which this process may not write to; \
             a sandbox such as Codex's keeps .git read-only for shell commands"
        );
        Error::internal("state_not_writable", message).with_hint(format!(
            "use land's MCP tools (enqueue_land, land_status, claim), which run outside the sandbox, \
             or make {git_dir} a writable root (codex --add-dir {git_dir})"
        ))
    }
}

/// Opens a file that exists only to be locked, creating it and its folder.
pub fn open_lock_file(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).doing("create", folder)?;
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path).doing("open", path)
}
