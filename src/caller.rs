//! Who is asking, and from where.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};

use land_runner::config::Loaded;
use land_runner::git::Repo;
use land_runner::model::AgentName;
use land_runner::{Project, train};

use crate::error::{Result, UsageError};

/// The limit on one MCP, hook or HTTP message.
pub const LARGEST_MESSAGE: usize = 16 * 1024 * 1024;
const LONGEST_TEXT: usize = 16 * 1024;
const LONGEST_NAME: usize = 255;

pub struct Caller {
    pub project: Project,
    pub agent: AgentName,
    /// What relative paths start from.
    pub folder: PathBuf,
    warnings: RefCell<Vec<String>>,
    has_checked_drift: Cell<bool>,
}

impl Caller {
    /// Refuses a repository that `land` was never set up in, and leaves no state there.
    pub fn open(folder: &Path, agent: Option<&str>) -> Result<Self> {
        let repo = Repo::discover(folder)?;
        if !repo.state_file().exists() {
            land_runner::git::check_version()?;
            land_runner::config::load(&repo)?.with_gate()?;
        }
        Self::in_repo(repo, folder, agent)
    }

    /// Creates the state if there is none.
    pub fn in_repo(repo: Repo, folder: &Path, agent: Option<&str>) -> Result<Self> {
        Self::of(Project::open(repo)?, folder, agent)
    }

    pub fn of(project: Project, folder: &Path, agent: Option<&str>) -> Result<Self> {
        let agent = Self::identity(&project.repo, agent)?.into();
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Ok(Self { project, agent, folder, warnings: RefCell::default(), has_checked_drift: Cell::new(false) })
    }

    /// `--agent`, else `LAND_AGENT`, else git's name for the worktree.
    pub fn identity(repo: &Repo, given: Option<&str>) -> Result<String> {
        let from_environment = || std::env::var("LAND_AGENT").ok().filter(|name| !name.trim().is_empty());
        match given.map(str::to_owned).or_else(from_environment) {
            None => Ok(repo.worktree_name()),
            Some(name) if name.trim().is_empty() || name.len() > LONGEST_NAME => Err(UsageError::BadAgent.into()),
            Some(name) => Ok(name.trim().to_owned()),
        }
    }

    /// The policy in force, with a warning if the caller's copy differs from it.
    pub fn policy(&self) -> land_runner::Result<Loaded> {
        let loaded = self.project.policy()?;
        if !self.has_checked_drift.replace(true) {
            self.warnings.borrow_mut().extend(loaded.drift(&self.project.repo));
        }
        Ok(loaded)
    }

    /// Learns what other clones have landed, where staging is shared with them.
    pub fn fetch_shared_staging(&self, should_stop: &dyn Fn() -> bool) -> Result<()> {
        let policy = self.project.policy()?.policy;
        if !policy.push_staging {
            return Ok(());
        }
        match train::fetch(&self.project, &policy, should_stop) {
            Err(error) if error.is_remote_unreachable() => {
                self.warn(format!("{} may be behind the remote's: {error}", policy.target.staging));
                Ok(())
            }
            fetched => Ok(fetched?),
        }
    }

    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.borrow_mut().push(warning.into());
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }
}

/// The limit on a summary, an intent or a note. `what` names it in the error.
pub fn check_length(what: &str, text: &str) -> Result<()> {
    if text.len() <= LONGEST_TEXT {
        return Ok(());
    }
    Err(UsageError::TextTooLong { what: what.to_string() }.into())
}
