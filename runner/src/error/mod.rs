//! Every way in which the landing path fails, as types that carry the facts.
//!
//! An error's text says what happened. Its code, its exit status and what to run next are the binary's to choose.

mod config;
mod gate;
mod git;
mod moves;
mod queue;
mod starter;
mod store;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use config::{ConfigError, PolicyFlaw, PolicyPlace};
pub use gate::{GateError, LauncherError};
pub use git::{DriverFailure, GitError, RemoteError, SetupError};
use land_core::id::CommitId;
use land_core::name::BranchName;
pub use moves::{Changed, CheckoutObstacle, Cleanup, MoveError};
pub use queue::{BugError, EntryError, LeaseError};
pub use starter::{EnvFileFlaw, StarterError};
pub use store::StoreError;

use crate::model::EntryRef;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of this crate: one of an area, or another failure with more said about it.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error(transparent)]
    Git(#[from] GitError),
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error(transparent)]
    Remote(#[from] RemoteError),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Gate(#[from] GateError),
    #[error(transparent)]
    Launcher(#[from] LauncherError),
    #[error(transparent)]
    Starter(#[from] StarterError),
    #[error(transparent)]
    Lease(#[from] LeaseError),
    #[error(transparent)]
    Entry(#[from] EntryError),
    #[error(transparent)]
    Bug(#[from] BugError),
    #[error(transparent)]
    Move(#[from] MoveError),
    #[error("cannot {action} {path}: {cause}")]
    Io {
        action: String,
        path: PathBuf,
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("interrupted before it was done; nothing was lost")]
    Interrupted,
    /// `land gate-worker` was started by something other than a runner.
    #[error("no runner spoke on stdin; a launcher has to pass its own stdin on")]
    NoRunnerSpoke,
    /// Takes the place of a failure that a read-only git folder explains.
    #[error(
        "land keeps its state in {git_dir}/land, which this process may not write to; \
             a sandbox such as Codex's keeps .git read-only for shell commands"
    )]
    StateNotWritable { git_dir: PathBuf, source: Box<Error> },

    /// A failure while the state's file was opened.
    #[error("{path}: {source}")]
    OpeningState { path: PathBuf, source: Box<Error> },
    /// A failure while one entry was replayed.
    #[error("{entry}: {source}")]
    Replaying { entry: EntryRef, source: Box<Error> },
    /// A failure after a move's point of no return.
    #[error("{source}\nThe move of {branch} to {} has passed the gate and stays pending.", .to.short())]
    MovePending { branch: BranchName, to: CommitId, source: Box<Error> },
    /// A failure to record the pause for an earlier fault. That fault is the one to tell.
    #[error("{first_fault}")]
    PauseNotRecorded { first_fault: String, source: Box<Error> },
}

impl Error {
    /// The failure itself, without what callers have added to it. Decisions are taken on this.
    pub fn root(&self) -> &Self {
        match self {
            Self::OpeningState { source, .. }
            | Self::Replaying { source, .. }
            | Self::MovePending { source, .. }
            | Self::PauseNotRecorded { source, .. } => source.root(),
            _ => self,
        }
    }

    /// Whether the machine, git or `land` itself failed. Otherwise a request was wrong, refused or cut short.
    pub fn is_malfunction(&self) -> bool {
        match self.root() {
            Self::Store(StoreError::TooNew { .. })
            | Self::Gate(GateError::Unavailable { .. } | GateError::CannotRegenerate { .. }) => false,
            Self::Git(_) | Self::Store(_) | Self::Gate(_) | Self::Launcher(_) | Self::Bug(_) => true,
            Self::Io { .. } | Self::StateNotWritable { .. } => true,
            _ => false,
        }
    }

    /// Whether git ran and could not work with what the repository holds, which may be a commit's doing.
    pub fn is_git_failure(&self) -> bool {
        matches!(self.root(), Self::Git(error) if error.may_be_due_to_contents())
    }

    /// Whether another process holds one of git's lock files.
    pub fn is_git_locked(&self) -> bool {
        matches!(self.root(), Self::Git(GitError::RefLocked { .. } | GitError::IndexLocked { .. }))
    }

    /// Whether the folder is in no repository.
    pub fn is_no_repository(&self) -> bool {
        use SetupError::{BrokenWorktreeLink, CannotEnter, NotARepository};
        matches!(self.root(), Self::Setup(CannotEnter { .. } | NotARepository { .. } | BrokenWorktreeLink { .. }))
    }

    /// Whether the work was told to stop.
    pub fn is_interrupted(&self) -> bool {
        matches!(self.root(), Self::Interrupted)
    }

    /// Whether we ended git, because it was told to stop or had run out of time.
    pub fn is_cut_short(&self) -> bool {
        use GitError::{MergeDriverFailed, TimedOut};
        self.is_interrupted()
            || matches!(
                self.root(),
                Self::Git(TimedOut { .. } | MergeDriverFailed { failure: DriverFailure::TimedOut(_), .. })
            )
    }

    /// Whether the remote did not answer, or would not let us in.
    pub fn is_remote_unreachable(&self) -> bool {
        matches!(self.root(), Self::Remote(RemoteError::Unreachable { .. }))
    }

    /// Whether a promote has to wait until the runner has taken main into staging.
    pub fn is_main_ahead(&self) -> bool {
        matches!(self.root(), Self::Move(MoveError::MainAhead { .. }))
    }

    /// Whether another process has kept the state locked.
    pub fn is_store_busy(&self) -> bool {
        matches!(self.root(), Self::Store(StoreError::Busy { .. }))
    }

    /// Whether the disk, or the user's share of it, is full.
    pub fn is_disk_full(&self) -> bool {
        match self.root() {
            Self::Io { cause, .. } => matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded),
            other => matches!(other, Self::Git(GitError::DiskFull { .. }) | Self::Store(StoreError::DiskFull { .. })),
        }
    }

    /// Whether the system would not let this process use a file.
    pub fn is_access_denied(&self) -> bool {
        match self.root() {
            Self::Io { cause, .. } => {
                matches!(cause.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied)
            }
            other => matches!(other, Self::Store(StoreError::NotWritable { .. })),
        }
    }
}

/// What the binary makes of an error, for the runner to store with a pause or a failed promote.
#[derive(Debug, Clone)]
pub struct Advice {
    /// The error's released code.
    pub code: &'static str,
    /// What to run next.
    pub hint: String,
    /// What to run next if the error has paused the queue.
    pub hint_when_paused: String,
}

/// The binary's mapping from errors to advice.
pub type Advise = fn(&Error) -> Advice;

/// Turns an I/O failure into an error that says what was being done, and to which file.
pub trait IoContext<T> {
    /// `action` completes "cannot …", and `path` follows it.
    fn doing(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn doing(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| Error::Io { action: action.into(), path: path.as_ref().into(), cause: Arc::new(cause) })
    }
}

/// An optional part of a message, with what sets it off from the part before.
fn after(separator: &str, text: &Option<String>) -> String {
    text.as_ref().map(|text| format!("{separator}{text}")).unwrap_or_default()
}
