//! Why staging or main was not moved.

use std::path::PathBuf;

use land_core::id::CommitId;
use land_core::name::BranchName;

use super::Error;
use crate::text::some_of;

/// Staging or main was not moved.
#[derive(Debug, Clone, thiserror::Error)]
pub enum MoveError {
    #[error("{branch} is checked out in {worktree}, and {obstacle}; nothing moved")]
    CheckoutBlocked { branch: BranchName, worktree: PathBuf, obstacle: CheckoutObstacle },
    #[error("{} is not a commit of {staging}", .commit.short())]
    NotOnStaging { commit: CommitId, staging: BranchName },
    #[error("{staging} has yet to be rebuilt, so nothing was promoted")]
    RebuildPending { staging: BranchName },
    #[error("{main} has commits that {} lacks, and it only ever moves forward", .commit.short())]
    MainAhead { main: BranchName, commit: CommitId },
    #[error("{main} would get a policy under which nothing can land: {fault}")]
    PolicyBroken {
        main: BranchName,
        #[source]
        fault: Box<Error>,
    },
    #[error("the remote's {branch} has commits that staging lacks, and they are never overwritten")]
    ProposalDiverged { branch: BranchName },
    #[error("reviewers have changed {request}, so nothing was added to it")]
    ReviewersCommits { request: String },
    #[error("the remote's {branch} has commits that were never merged, and they are never overwritten")]
    BranchTaken { branch: BranchName, remote: String },
    #[error("land cannot tell what became of {request}: {doubt}")]
    RequestUnclear { request: String, doubt: &'static str },
    #[error("{branch} is pushed, but no pull request is open: promote.open {failure}")]
    NotOpened { branch: BranchName, failure: String },
    #[error("{} {cause} the remote's {main}, so nothing has changed", .commit.short())]
    NotTheMerge { commit: CommitId, main: BranchName, cause: &'static str },
    #[error("{what} changed while the gate ran, so nothing was promoted")]
    ChangedMeanwhile { what: Changed },
    #[error("{staging} is being moved, so nothing was rebuilt")]
    StagingIsMoving { staging: BranchName },
    #[error("the queue is paused (main_rewritten): {description}")]
    MainRewritten { description: String },
    #[error("{upstream} still has commits that were dropped, so nothing was rebuilt")]
    DroppedCommitsRemain { upstream: String, cleanup: Box<Cleanup> },
}

/// Why the files of a worktree cannot follow the branch that is checked out there.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CheckoutObstacle {
    #[error("git has no record of where that worktree's files are")]
    UnknownFolder,
    #[error("that folder is missing")]
    FolderMissing,
    #[error("that folder does not link back to this repository, as after a move or a copy")]
    FolderNotLinked,
    #[error("a {operation} is under way there")]
    OperationUnderWay { operation: String },
    #[error("these would be overwritten there: {}", some_of(.paths))]
    FilesInTheWay { paths: Vec<String> },
    #[error("git says: {complaint}")]
    GitRefused { complaint: String },
}

/// What changed while a promote's gate ran.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Changed {
    #[error("{0}")]
    Branch(BranchName),
    #[error("the policy")]
    Policy,
    #[error("the pull request")]
    PullRequest,
    #[error("the record of earlier greens")]
    Greens,
}

/// What a person has to do so that a branch loses the commits that a rewrite of main dropped.
#[derive(Debug, Clone)]
pub enum Cleanup {
    /// Overwrite the remote's main with the local one.
    PushMain { remote: String, main: BranchName },
    /// Overwrite the staging that clones share with the new main.
    PushStaging { remote: String, staging: BranchName, new_main: CommitId },
    /// Take them out of the local main by hand.
    EditMain { main: BranchName },
    /// Move the local main's own commits from the remote's old tip to its new one.
    RebaseMain { main: BranchName, old: CommitId, new: CommitId },
}
