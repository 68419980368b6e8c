//! Every way in which an operation fails or says no, as types that carry the facts.
//!
//! An error's text says what happened. `problem` adds its code, its statuses and what to run next.

mod adapters;
mod coordination;
mod queue;
mod setup;
mod targets;
mod usage;
mod workspace;

use std::sync::Arc;

pub use adapters::{BadRequest, GuardedPush, HookError, HttpError, McpError};
pub use coordination::{CoordinationError, NameFlaw, PathFlaw, ScopeError, Unjudgeable};
use land_runner::text::shorten;
pub use queue::{PromoteError, QueueError, Timeout};
pub use setup::InstallError;
pub use targets::TargetError;
pub use usage::{BuildLockError, UsageError};
pub use workspace::{Loss, SyncError, WorktreeError, WorktreeNameFlaw};

/// The result of an operation.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Any failure of `land`: one of the landing path, or one of an area of this crate.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Runner(#[from] land_runner::Error),
    #[error(transparent)]
    Usage(#[from] UsageError),
    #[error(transparent)]
    Queue(#[from] QueueError),
    #[error(transparent)]
    Promote(#[from] PromoteError),
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Timeout(#[from] Timeout),
    #[error(transparent)]
    Scope(#[from] ScopeError),
    #[error(transparent)]
    Coordination(#[from] CoordinationError),
    #[error(transparent)]
    Unjudgeable(#[from] Unjudgeable),
    #[error(transparent)]
    Worktree(#[from] WorktreeError),
    #[error(transparent)]
    Sync(#[from] SyncError),
    #[error(transparent)]
    Install(#[from] InstallError),
    #[error(transparent)]
    BuildLock(#[from] BuildLockError),
    #[error(transparent)]
    Hook(#[from] HookError),
    #[error(transparent)]
    Mcp(#[from] McpError),
    #[error(transparent)]
    Http(#[from] HttpError),
    #[error("{}", shorten(&.0.to_string(), 500))]
    BadRequest(#[from] BadRequest),
    #[error("cannot write JSON: {cause}")]
    Json {
        #[source]
        cause: Arc<serde_json::Error>,
    },
}

impl Error {
    /// Whether another agent's claim is in the way.
    pub fn is_held(&self) -> bool {
        use CoordinationError::{CommitHeld, Held, NotClaimed};
        matches!(self, Self::Coordination(Held { .. } | NotClaimed { .. } | CommitHeld { .. }))
    }
}
