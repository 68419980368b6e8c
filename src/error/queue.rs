//! What stands between a branch and main.

use land_runner::model::BranchName;
use land_runner::model::CommitId;
use land_runner::model::EntryId;
use land_runner::model::EntryRef;
use land_runner::model::Reason;
use land_runner::model::State;
use land_runner::text::count;
use land_runner::text::some_of;

use super::Error;
use crate::holder;
use crate::holder::Holder;
use crate::json::Pause;
use crate::outcome::Outcome;

/// The queue will not take an entry, or has not landed it.
#[derive(Debug, Clone, thiserror::Error)]
pub enum QueueError {
    #[error("{branch} has uncommitted changes, which would not land: {}", some_of(.edited))]
    DirtyWorktree { branch: BranchName, edited: Vec<String>, has_submodule: bool },
    #[error("{entry} landed and was reverted by #{revert}; its commits are history now")]
    WasReverted { entry: EntryRef, revert: EntryId },
    #[error("{entry} landed, and reviewers took it out of its pull request; its commits are history now")]
    WasTakenOut { entry: EntryRef, way_back: String },
    #[error("{entry} is {state} already, so it cannot be cancelled")]
    AlreadySettled { entry: EntryRef, state: State },
    #[error("{entry} is {state}, and only a rejection can be dismissed")]
    NotRejected { entry: EntryRef, state: State },
    #[error("{main} has every commit that it had, so there is nothing to rebuild or keep")]
    NotRewritten { main: BranchName },
    #[error("{}", .outcome.message)]
    NotLanded { outcome: Box<Outcome> },
    #[error("{branch} would not land: {detail}")]
    WouldNotLand { branch: BranchName, reason: Reason, detail: String },
    #[error("the queue is paused ({}): {}{}", .pause.reason, .pause.message, evidence(.pause, .excerpt.as_deref()))]
    Paused { pause: Box<Pause>, excerpt: Option<String> },
    #[error("the runner keeps failing; the entries are safe. It said: {last_words}")]
    RunnerKeepsFailing { last_words: String },
    #[error("the record is broken: event {id} {cause}, after {} in order", count(*.sound, "event"))]
    ChainBroken { id: i64, cause: String, sound: usize },
}

/// A promote was asked for wrongly, or did not pass.
#[derive(Debug, Clone, thiserror::Error)]
pub enum PromoteError {
    #[error("{name:?} is not a commit")]
    UnknownCommit { name: String },
    #[error("--branch pushes to a remote, and the policy names none")]
    NoRemote,
    #[error("{branch:?} cannot be the branch of a pull request")]
    BadProposalName { branch: String },
    #[error("no pull request is open")]
    NoneOpen,
    #[error("main has the whole change of {request}, so it counts as merged")]
    WasMerged { request: String },
    #[error("{} is red, so {branch} has not moved: {failure}", .commit.short())]
    Red { commit: CommitId, branch: BranchName, failure: String },
    #[error("{cause}")]
    CutShort {
        #[source]
        cause: Box<Error>,
    },
}

/// A wait ended before what it waited for.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Timeout {
    #[error("the wait timed out{}", still_open(.first, .open))]
    Entries { first: Box<Outcome>, open: Vec<EntryId> },
    #[error("the wait timed out: {}", holder::describe(.holders))]
    Claim { holders: Vec<Holder> },
    #[error("the wait timed out with no notice")]
    Notice,
}

fn evidence(pause: &Pause, excerpt: Option<&str>) -> String {
    match (excerpt, &pause.log) {
        (Some(excerpt), Some(log)) => format!("\n{excerpt}\nlog: {}", log.display()),
        _ => String::new(),
    }
}

fn still_open(first: &Outcome, open: &[EntryId]) -> String {
    match open.len() {
        1 => format!(": {}", first.message),
        several => format!(" with {} still open", count(several, "entry")),
    }
}
