//! Who is asking, and from where.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use land_runner::config::Loaded;
use land_runner::error::ConfigError;
use land_runner::git::Repo;
use land_runner::model::{AgentName, Target, TargetId};
use land_runner::project::targets::Targets;
use land_runner::{Project, lease, train};

use crate::error::{Result, TargetError, UsageError};

/// The limit on one MCP, hook or HTTP message.
pub const LARGEST_MESSAGE: usize = 16 * 1024 * 1024;
const LONGEST_TEXT: usize = 16 * 1024;
const LONGEST_NAME: usize = 255;

pub struct Caller {
    pub project: Project,
    pub agent: AgentName,
    /// What relative paths start from.
    pub folder: PathBuf,
    /// Whether the caller has named the target, rather than left it to `land`.
    pub has_named_target: bool,
    warnings: Rc<RefCell<Vec<String>>>,
    has_checked_drift: Rc<Cell<bool>>,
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
        if train::is_fixers_checkout(&repo) {
            return Err(UsageError::InsideFixer.into());
        }
        Self::of(Project::open(repo)?, folder, agent)
    }

    pub fn of(project: Project, folder: &Path, agent: Option<&str>) -> Result<Self> {
        let agent = Self::identity(&project.repo, agent)?.into();
        let folder = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        Ok(Self {
            project,
            agent,
            folder,
            has_named_target: false,
            warnings: Rc::default(),
            has_checked_drift: Rc::default(),
        })
    }

    /// The same caller, at a target that has been used, such as an entry's. The two share their warnings.
    pub fn for_target(&self, target: TargetId) -> Self {
        Self {
            project: self.project.for_target(target),
            agent: self.agent.clone(),
            folder: self.folder.clone(),
            has_named_target: self.has_named_target,
            warnings: Rc::clone(&self.warnings),
            has_checked_drift: Rc::clone(&self.has_checked_drift),
        }
    }

    /// Like `for_target`, for a target of the policy.
    pub fn open_target(&self, target: &Target) -> Result<Self> {
        lease::open_target(&self.project, target)?;
        Ok(self.for_target(target.id))
    }

    /// The caller at the target that it names with `--target`, if it names one.
    pub fn naming_target(&self, name: Option<&str>) -> Result<Self> {
        let Some(name) = name else { return Ok(self.for_target(self.project.store.target())) };
        let named = self.open_target(Targets::of(&self.project).named(name)?)?;
        if let Err(missing @ land_runner::Error::Config(ConfigError::TargetMissing { .. })) = named.project.policy() {
            return Err(missing.into());
        }
        Ok(Self { has_named_target: true, ..named })
    }

    /// The caller at the target that it has named, or else at the branch's.
    pub fn at_target_of(&self, targets: &Targets<'_>, branch: &str) -> Result<Self> {
        if self.has_named_target {
            return Ok(self.for_target(self.project.store.target()));
        }
        match targets.candidates_for_branch(branch)?.as_slice() {
            [only] => self.open_target(only),
            several => {
                let candidates = several.iter().map(|target| target.main.clone()).collect();
                Err(TargetError::Ambiguous { branch: branch.into(), candidates }.into())
            }
        }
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
            // A worktree of another target has that target's copy.
            let is_at_home =
                || Targets::of(&self.project).of_own_worktree().is_ok_and(|own| own.id == loaded.policy.target.id);
            self.warnings.borrow_mut().extend(loaded.drift(&self.project.repo).filter(|_| is_at_home()));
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
        self.warnings.borrow_mut().push(self.project.store.hint_for_target(&warning.into()));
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
