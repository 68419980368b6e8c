//! Failures of git, of finding a repository, and of its remote.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use land_core::id::{CommitId, TargetId};
use land_core::name::BranchName;

use super::Error;
use super::after;
use crate::clock::brief;
use crate::text::some_of;

/// Git could not do what it was asked.
#[derive(Debug, Clone, thiserror::Error)]
pub enum GitError {
    #[error("git {subcommand} failed: {complaint}")]
    Failed { subcommand: String, complaint: String },
    #[error("git {subcommand} failed: {complaint}")]
    Killed { subcommand: String, complaint: String },
    #[error("git {subcommand} failed: {complaint}")]
    DiskFull { subcommand: String, complaint: String },
    #[error("git {subcommand} timed out after {}; a filter or a merge driver may hang", brief(*.limit))]
    TimedOut { subcommand: String, limit: Duration },
    #[error("git update-ref failed: {complaint}")]
    RefLocked { complaint: String },
    #[error("git read-tree failed: {complaint}")]
    IndexLocked { complaint: String },
    #[error("{explanation}")]
    BadInput { explanation: String },
    #[error("git {subcommand} gave an answer that land cannot read: {answer:?}")]
    UnreadableAnswer { subcommand: String, answer: String },
    #[error("git write-tree answered {written:?}")]
    UnreadableTreeId { written: String },
    #[error("cannot write to {git_dir}: {complaint}")]
    CannotWriteObject { git_dir: PathBuf, complaint: String },
    #[error("git cannot find the object {id}")]
    MissingObject { id: gix::ObjectId },
    #[error("commit {commit} of the submodule {path} is missing")]
    MissingSubmoduleCommit { commit: CommitId, path: String },
    #[error("the submodule at {path} has the unsafe name {name:?}")]
    UnsafeSubmoduleName { path: String, name: String },
    #[error("git lfs install set up no filter")]
    NoLfsFilter,
    #[error("the contents of these LFS files are missing: {}{}", some_of(.paths), after("\n", .complaint))]
    MissingLfsFiles { paths: Vec<String>, complaint: Option<String> },
    #[error("signing a commit failed: {complaint}")]
    SigningFailed { complaint: String },
    #[error("the merge driver {name:?} (`{command}`) {failure} for {file}, so nobody is blamed{}", after(": ", .output))]
    MergeDriverFailed { name: String, command: String, file: String, failure: DriverFailure, output: Option<String> },
}

/// The git program, the folder or a name is not one that `land` can work with.
#[derive(Debug, Clone, thiserror::Error)]
pub enum SetupError {
    #[error("land needs git: {cause}")]
    GitMissing {
        #[source]
        cause: Box<Error>,
    },
    #[error("git {found} is too old: land needs 2.38 or later, for `git merge-tree --write-tree`")]
    GitTooOld { found: String },
    #[error("cannot enter {folder}: {cause}")]
    CannotEnter {
        folder: PathBuf,
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("{folder} is not in a git repository ({complaint})")]
    NotARepository { folder: PathBuf, complaint: String },
    #[error("{folder} is not in a git repository ({complaint})")]
    BrokenWorktreeLink { folder: PathBuf, complaint: String },
    #[error("the path {folder} is not UTF-8, which land needs")]
    PathNotUtf8 { folder: PathBuf },
    #[error("a name of {length} bytes is over the limit of {limit} for a branch or a commit")]
    NameTooLong { length: usize, limit: usize },
    #[error("a name holds a NUL character, or is too long for a command line")]
    BadArgument,
}

/// The remote cannot be reached, or will not take a push.
#[derive(Debug, Clone, thiserror::Error)]
pub enum RemoteError {
    #[error("cannot reach the remote {remote}: {complaint}")]
    Unreachable { remote: String, complaint: String },
    #[error("the push of {branch} to {remote} was refused, and nothing moved:\n{complaint}")]
    PushRefused { branch: BranchName, remote: String, complaint: String, is_promotion: bool, target: TargetId },
}

impl GitError {
    pub(super) fn may_be_due_to_contents(&self) -> bool {
        !matches!(
            self,
            Self::Killed { .. }
                | Self::DiskFull { .. }
                | Self::RefLocked { .. }
                | Self::IndexLocked { .. }
                | Self::MissingObject { .. }
                | Self::SigningFailed { .. }
                | Self::MergeDriverFailed { .. }
        )
    }
}

/// How a merge driver failed to give an answer.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum DriverFailure {
    #[error("could not start")]
    CouldNotStart,
    #[error("was killed")]
    Killed,
    #[error("timed out after {}", brief(*.0))]
    TimedOut(Duration),
}
