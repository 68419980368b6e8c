//! A repository together with the places where `land` keeps things for it.

use std::fs::File;
use std::path::{Path, PathBuf};

use crate::config::{self, Loaded};
use crate::error::{Error, IoContext, Result};
use crate::git::Repo;
use crate::platform;
use crate::store::Store;
use crate::text::sha256_hex;

pub struct Project {
    pub repo: Repo,
    pub store: Store,
}

impl Project {
    /// Opens the state of `repo`, creating it if need be.
    pub fn open(repo: Repo) -> Result<Self> {
        let store = Store::open(&repo.state_file()).map_err(|error| explain_read_only(error, &repo))?;
        Ok(Self { repo, store })
    }

    pub fn policy(&self) -> Result<Loaded> {
        config::load(&self.repo)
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
}

/// Opens a file that exists only to be locked, creating it and its folder.
pub fn open_lock_file(path: &Path) -> Result<File> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).doing("create", folder)?;
    }
    File::options().read(true).write(true).create(true).truncate(false).open(path).doing("open", path)
}

/// Agents' sandboxes keep `.git` read-only, and SQLite's own words for that help nobody.
fn explain_read_only(error: Error, repo: &Repo) -> Error {
    if error.code != "not_writable" {
        return error;
    }
    let git_dir = repo.common_dir().display();
    Error::internal(
        "state_not_writable",
        format!(
            "land keeps its state in {git_dir}/land, which this process may not write to; \
             a sandbox such as Codex's keeps .git read-only for shell commands"
        ),
    )
    .with_hint(format!(
        "use land's MCP tools (enqueue_land, land_status, claim), which run outside the sandbox, \
         or make {git_dir} a writable root (codex --add-dir {git_dir})"
    ))
}
