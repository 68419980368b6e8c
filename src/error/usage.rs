//! Requests that cannot be carried out as they were given.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use land_runner::model::BranchName;
use land_runner::model::EntryRef;
use land_runner::model::RunId;

/// A request names something that does not exist, or is not well formed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum UsageError {
    #[error("{complaint}")]
    CommandLine { complaint: String, subcommand: Option<String> },
    #[error("gate-worker talks to a runner over stdin and stdout, which must not be a terminal")]
    WorkerOnTerminal,
    #[error("a fixer does not use the queue: land enqueues its repair, and others review it")]
    InsideFixer,
    #[error("an agent's name is 1 to 255 bytes long")]
    BadAgent,
    #[error("the {what} is over the limit of 16 KiB")]
    TextTooLong { what: String },
    #[error("the {what} is empty; give a few words that another agent can act on")]
    EmptyText { what: String, flag: String },
    #[error("HEAD is detached, so there is no branch to land")]
    DetachedHead,
    #[error("{branch} is where work lands, and this needs a branch of your own")]
    NotATopicBranch { branch: BranchName },
    #[error("there is no branch {branch:?}")]
    UnknownBranch { branch: String },
    #[error("{name} is both a branch and the id of {entry}")]
    AmbiguousName { name: String, entry: EntryRef },
    #[error("the branch {branch} has never been enqueued")]
    NeverEnqueued { branch: BranchName },
    #[error("{name:?} is not the id, the branch or a commit of any entry")]
    UnknownEntry { name: String },
    #[error("there is no run {run:?}")]
    UnknownRun { run: String },
    #[error("the log of run {run} has been cleared away")]
    LogCleared { run: RunId },
}

/// `land build-lock` did not get to run its command.
#[derive(Debug, Clone, thiserror::Error)]
pub enum BuildLockError {
    #[error("{name:?} cannot name a lock: use up to {limit} letters, digits and -_.:@+")]
    BadName { name: String, limit: usize },
    #[error("the lock's files were deleted while it waited")]
    FilesDeleted,
    #[error("the lock was lost before the command began")]
    Lost,
    #[error("cannot run {program}: {cause}")]
    CommandNotFound {
        program: PathBuf,
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("cannot run {program}: {cause}")]
    CommandNotExecutable {
        program: PathBuf,
        #[source]
        cause: Arc<io::Error>,
    },
}
