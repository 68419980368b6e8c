//! Failures of agents' worktrees, and of `sync`.

use std::ops::Range;
use std::path::PathBuf;

use land_runner::model::BranchName;
use land_runner::text::some_of;
use schemars::JsonSchema;
use serde::Serialize;

/// An agent's worktree cannot be added or removed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum WorktreeError {
    #[error("{name:?} cannot name a worktree: {flaw}")]
    BadName { name: String, flaw: WorktreeNameFlaw },
    #[error("the branch exists already, so --from cannot say where it starts")]
    BranchExists,
    #[error("{from:?} is not a branch or a commit")]
    UnknownStart { from: String },
    #[error("{cause}")]
    CannotCreateBranch {
        #[source]
        cause: Box<land_runner::Error>,
    },
    #[error("{path} is a worktree already")]
    PathTaken { path: PathBuf, is_present: bool },
    #[error("{branch} is checked out in {path} already")]
    BranchTaken { branch: BranchName, path: PathBuf, is_present: bool },
    #[error("{path} exists and is not an empty folder")]
    FolderNotEmpty { path: PathBuf },
    #[error("every port in {ports:?} is taken")]
    NoFreePort { ports: Range<u16> },
    #[error("{complaint}")]
    HookFailed { complaint: String },
    #[error("worktree.setup {failure}, so no worktree was made{}", format!("\n{excerpt}").trim_end())]
    SetupFailed { setup: String, failure: String, excerpt: String },
    #[error("interrupted, so no worktree was made")]
    Interrupted,
    #[error("{name} is the main worktree, which holds the repository")]
    IsMain { name: String },
    #[error("{name:?} is not the name, the branch or the path of a worktree")]
    Unknown { name: String },
    #[error("{name} was not removed:\n{}", Vec::from_iter(.losses.iter().map(|loss| loss.message.as_str())).join("\n"))]
    WouldLoseWork { name: String, losses: Vec<Loss> },
    #[error("git could not remove {path}: {complaint}")]
    RemoveFailed { path: PathBuf, complaint: String },
}

/// A branch was not brought up to date.
#[derive(Debug, Clone, thiserror::Error)]
pub enum SyncError {
    #[error("there is no worktree here to sync")]
    NoWorktree,
    #[error("{own} cannot be put on itself")]
    OntoItself { own: BranchName },
    #[error("{branch} has no history in common with {onto}")]
    UnrelatedHistory { branch: BranchName, onto: String },
    #[error("a bisect is under way here")]
    Bisecting,
    #[error("a {operation} is under way here")]
    OperationUnderWay { operation: String },
    #[error("a conflict is still open in {}", some_of(.paths))]
    OpenConflict { paths: Vec<String> },
    #[error("the sync would overwrite edits that git was told to ignore: {}", some_of(.paths))]
    HiddenEdits { paths: Vec<String> },
    #[error("the sync would overwrite files that git does not track: {}", some_of(.paths))]
    UntrackedInTheWay { paths: Vec<String> },
    #[error("git cannot rebase here, because it calls one of these changed even when it is freshly checked out: {}", some_of(.paths))]
    AlwaysChanged { paths: Vec<String> },
    #[error("git did not rebase the branch: {complaint}")]
    RebaseRefused { complaint: String },
    #[error("the rebase has stopped: {complaint}")]
    RebaseStopped { complaint: String },
    #[error("{branch} conflicts with {onto} in {}. A git rebase is under way{}", some_of(.files), if *.has_carried_edits { "; your uncommitted changes return when it ends" } else { "" })]
    Conflict { branch: BranchName, onto: String, files: Vec<String>, has_carried_edits: bool },
}

/// Why a name will not do for a worktree.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum WorktreeNameFlaw {
    #[error("git does not accept it as a branch name")]
    NotABranchName,
    #[error("it is over the limit of 200 bytes")]
    TooLong,
    #[error("that is where work lands")]
    MainOrStaging,
    #[error("such names are the gate's own")]
    Reserved,
}

/// One reason to keep a worktree.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Loss {
    /// A stable snake_case word.
    pub kind: &'static str,
    pub message: String,
    pub hint: String,
    /// Whether `--force` goes past it. That gives up this worktree's work, but nobody else's.
    #[serde(skip)]
    pub can_be_forced: bool,
}

impl Loss {
    /// A reason that `--force` goes past.
    pub fn new(kind: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: hint.into(), can_be_forced: true }
    }

    /// The same reason, but one that holds even under `--force`.
    pub fn even_if_forced(self) -> Self {
        Self { can_be_forced: false, ..self }
    }
}
