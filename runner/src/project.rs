//! A repository together with the places where `land` keeps things for it.

use std::fs::File;
use std::path::PathBuf;

use crate::config::{self, Loaded, Policy};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::lock::open_lock_file;
use crate::model::TargetId;
use crate::os::is_write_denied;
use crate::store::{MoveKind, Store};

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
    /// Agents' sandboxes keep `.git` read-only, and SQLite's or git's own words for that help nobody.
    pub fn explain_read_only(&self, error: Error) -> Error {
        // Landlock denies a write that `access` allows, so the failure itself counts too.
        let was_denied_here = error.is_access_denied()
            && match error.root() {
                Error::Io { path, .. } => path.starts_with(self.common_dir()),
                _ => true,
            };
        let is_read_only = || [self.common_dir(), self.git_dir(), &self.state_dir()].into_iter().any(is_write_denied);
        if !error.is_malfunction() || !(was_denied_here || is_read_only()) {
            return error;
        }
        Error::StateNotWritable { git_dir: self.common_dir().to_path_buf(), source: Box::new(error) }
    }
}
