//! A repository together with the places where `land` keeps things for it.

pub mod targets;

use std::fs::File;
use std::path::PathBuf;

use crate::config::{self, Loaded, Policy};
use crate::error::{ConfigError, Error, Result};
use crate::git::Repo;
use crate::lock::open_lock_file;
use crate::model::{Target, TargetId};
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
        let store = Store::open(&repo.state_file()).map_err(|error| repo.explain_read_only(error))?;
        // A caller that may only read still gets everything but the old logs.
        let _ = store.follow_logs_to(&repo.logs_dir());
        let default = Self { repo, store };
        if default.store.name_of_target()?.is_none() {
            default.note_name(&default.policy_of_default_target());
        }
        Ok(Self { store: default.store.for_target(target), repo: default.repo })
    }

    /// The same project as another target sees it. The two share their connection, and so any transaction.
    ///
    /// A target gets a queue only through [`crate::lease::open_target`].
    pub fn for_target(&self, target: TargetId) -> Self {
        Self { repo: self.repo.clone(), store: self.store.for_target(target) }
    }

    /// Whether the policy no longer lists this target.
    pub fn is_target_dropped(&self) -> bool {
        let target = self.store.target();
        target != TargetId::DEFAULT && self.policy_of_default_target().for_target(target).is_none()
    }

    /// The default target, then each other one that has been used and is in the policy or has open entries.
    pub fn every_target(&self) -> Result<Vec<Self>> {
        let mut projects = vec![self.for_target(TargetId::DEFAULT)];
        let further = self.store.further_targets()?;
        let listed = if further.is_empty() { Vec::new() } else { self.policy_of_default_target().targets() };
        for id in further {
            let project = self.for_target(id);
            if listed.iter().any(|target| target.id == id) || project.store.count_open_entries()? > 0 {
                projects.push(project);
            }
        }
        Ok(projects)
    }

    /// The policy in force for this target.
    pub fn policy(&self) -> Result<Loaded> {
        let default = config::load(&self.repo)?;
        if self.store.target() == TargetId::DEFAULT {
            self.note_name(&default.policy);
            return Ok(default);
        }
        match config::load_target(&self.repo, &default, self.store.target())? {
            Some(loaded) => Ok(loaded),
            None => Err(ConfigError::TargetRemoved { main: self.store.name_of_target()?.unwrap_or_default() }.into()),
        }
    }

    /// Entries name their target, and the policy can rename the default one. What fails here, a later command does.
    fn note_name(&self, default: &Policy) {
        let main = &default.target.main;
        if self.store.name_of_target().is_ok_and(|known| known.as_ref() != Some(main)) {
            let _ = self.store.write_if_free(|tx| tx.set_name_of_target(main));
        }
    }

    /// The policy in force, or what stands in for a broken one. Nothing may be gated by it.
    pub fn policy_of_default_target(&self) -> Policy {
        let stand_in = |_| self.for_target(TargetId::DEFAULT).stand_in_policy();
        config::load(&self.repo).map_or_else(stand_in, |loaded| loaded.policy)
    }

    /// See [`config::stand_in`].
    pub fn stand_in_policy(&self) -> Policy {
        let last_landing = self.store.completed_moves(MoveKind::Landing, 1).unwrap_or_default().pop();
        let last_staging = last_landing.map(|landing| landing.branch);
        let id = self.store.target();
        if id == TargetId::DEFAULT {
            return config::stand_in(&self.repo, last_staging.map(Into::into));
        }
        let mut policy = self.policy_of_default_target();
        policy.for_target(id).unwrap_or_else(|| {
            let main = self.store.name_of_target().ok().flatten().unwrap_or_default();
            let staging = last_staging.unwrap_or_else(|| config::usual_staging_of(&main));
            policy.target = Target { id, main, staging };
            policy
        })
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
