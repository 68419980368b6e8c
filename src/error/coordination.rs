//! Failures and refusals of scopes, claims, findings, reviews and the radar.

use std::path::PathBuf;

use land_runner::model::AgentName;
use land_runner::model::BranchName;
use land_runner::model::CommitId;
use land_runner::model::EntryRef;
use land_runner::text::count;
use land_runner::text::some_of;

use crate::holder;
use crate::holder::Blocked;
use crate::holder::Holder;

/// What was typed is not a scope that can be claimed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ScopeError {
    #[error("no scope is given; {FORMS}")]
    NoneGiven,
    #[error("{given} scopes are over the limit of 1,000 in one call")]
    TooMany { given: usize },
    #[error("{text:?} is outside the repository; {FORMS}")]
    OutsideRepository { text: String },
    #[error("{text:?} {flaw}; {FORMS}")]
    BadPath { text: String, flaw: PathFlaw },
    #[error("{text:?} {flaw}; a named scope is KIND:NAME=OP\nkinds: {}\noperations: {}", .kinds.join(", "), .operations.join(", "))]
    BadName { text: String, flaw: NameFlaw, kinds: &'static [&'static str], operations: Vec<&'static str> },
}

/// A claim, a finding, a review or the radar stands in the way.
#[derive(Debug, Clone, thiserror::Error)]
pub enum CoordinationError {
    #[error("{}", holder::describe(&.blocked.holders))]
    Held { blocked: Blocked },
    #[error("{}{}", holder::describe(&.blocked.holders), left_unclaimed(&.blocked.free))]
    NotClaimed { blocked: Blocked },
    #[error("land refuses this commit\n{}", holder::describe(&.blocked.holders))]
    CommitHeld { blocked: Box<Blocked>, settling: Option<String> },
    #[error("waiting would deadlock: {agent} would wait for {}\n{}", .circle.join(", who waits for "), holder::describe(.holders))]
    Deadlock { agent: AgentName, circle: Vec<String>, holders: Vec<Holder> },
    #[error("the time to live must be above zero, like 90s, 10m or 1h30m")]
    ZeroTtl,
    #[error("{finding:?} is not the number of a finding")]
    UnknownFinding { finding: String },
    #[error("{branch} cannot be enqueued while a high finding is unresolved\n{}", .headlines.join("\n"))]
    UnresolvedFindings { branch: BranchName, headlines: Vec<String>, first_step: String },
    #[error("{} would conflict", count(*.pairs, "pair"))]
    Conflicts { pairs: usize, next_step: String },
    #[error("{entry} is your own entry, and a review has to come from another agent")]
    OwnEntry { entry: EntryRef },
    #[error("{entry} has landed, or is landing now")]
    ReviewTooLate { entry: EntryRef },
    #[error("{entry} was replaced by a newer head of its branch")]
    ReviewOfReplaced { entry: EntryRef },
    #[error("you reviewed {seen}, but the head of {branch} to land is {}", .head.short())]
    ReviewOfOtherHead { seen: String, branch: BranchName, head: CommitId },
}

/// Why the radar cannot compare a worktree with the others.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Unjudgeable {
    #[error("its folder, {folder}, is missing")]
    FolderMissing { folder: PathBuf },
    #[error("a rebase is under way there")]
    Rebasing,
    #[error("it has conflicts that are not settled yet")]
    OpenConflicts,
    #[error("it has no commit yet")]
    NoCommit,
    #[error("it has no history in common with staging")]
    UnrelatedHistory,
    #[error("git sees a conflict over a renamed folder, but in no file")]
    RenamedFolder,
}

const FORMS: &str = "a scope is a file, folder or glob in the repository (relative or absolute), or KIND:NAME=OP";

/// What is wrong with a scope that is a path or a glob.
#[derive(Debug, Clone, thiserror::Error)]
pub enum PathFlaw {
    #[error("names nothing")]
    Empty,
    #[error("is over the limit of 1 KiB")]
    TooLong,
    #[error("is git's own, and no file of the project")]
    InGitFolder,
    #[error("is too wide a glob: {reason}")]
    TooWide { reason: String },
}

/// What is wrong with a scope of the form `KIND:NAME=OP`.
#[derive(Debug, Clone, Copy, thiserror::Error)]
pub enum NameFlaw {
    #[error("has no kind")]
    NoKind,
    #[error("has an unknown kind")]
    UnknownKind,
    #[error("has no name")]
    NoName,
    #[error("has no operation")]
    NoOperation,
    #[error("has an unknown operation")]
    UnknownOperation,
}

fn left_unclaimed(free: &[String]) -> String {
    if free.is_empty() { String::new() } else { format!("\nnothing was claimed; nobody holds {}", some_of(free)) }
}
