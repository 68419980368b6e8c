//! What the queue writes into the record.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::id::{CommitId, EntryId, RunId};
use crate::name::{AgentName, BranchName, CheckName};
use crate::word::{PauseReason, Purpose, Reason, RunResult, WaitingFor};

/// An enum of events that the record can hold. It has `#[serde(tag = "kind", content = "data")]`.
///
/// The names of its variants and fields are released as the events' `kind` and `data`, so none may change.
pub trait EventData: Serialize + DeserializeOwned {
    /// Whether the events happen in one target's queue. The record then adds `target` to those of any but the default.
    const ARE_OF_A_TARGET: bool = false;
}

/// A change in the queue. A `detail` is a sentence for people.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, VariantNames)]
#[serde(tag = "kind", content = "data", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum QueueEvent {
    Enqueued {
        branch: BranchName,
        head: CommitId,
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    /// `--after` has put the entry behind another.
    Ordered {
        branch: BranchName,
        after: EntryId,
        detail: String,
    },
    Queued {
        branch: BranchName,
        waiting_for: Option<WaitingFor>,
    },
    Testing {
        branch: BranchName,
        waiting_for: Option<WaitingFor>,
    },
    Landed {
        commit: CommitId,
        branch: BranchName,
        detail: Option<String>,
    },
    Rejected {
        reason: Reason,
        with: Vec<EntryId>,
        branch: BranchName,
        detail: String,
    },
    Cancelled {
        by: AgentName,
        branch: BranchName,
        detail: String,
    },
    Superseded {
        by: EntryId,
        branch: BranchName,
        detail: String,
    },
    /// `land show --why` has found what a rejected entry fails with.
    Explained {
        with: Vec<EntryId>,
        detail: String,
    },
    Reviewed {
        head: CommitId,
        fork: Option<CommitId>,
        approved: bool,
        detail: Option<String>,
    },
    /// The entry needs an approval, and `detail` says why.
    Held {
        branch: BranchName,
        detail: String,
    },
    /// Nobody will take up the rejection.
    Dismissed {
        by: AgentName,
        branch: BranchName,
    },
    FixStarted {
        branch: BranchName,
        attempt: u32,
    },
    /// The fixer's result is in the queue as the entry `repair`.
    Repaired {
        branch: BranchName,
        repair: EntryId,
    },
    /// A start of the fixer has given no repair. `is_attempt` says whether it counts towards `fix.attempts`.
    FixFailed {
        branch: BranchName,
        is_attempt: bool,
        detail: String,
    },
    /// The attempts of the entry's chain are spent.
    FixGaveUp {
        branch: BranchName,
        detail: String,
        hint: String,
    },
    /// Fixers keep failing to run, so no more are started.
    FixingStopped {
        detail: String,
        hint: String,
    },
    FixingResumed {},
    RunnerStarted {
        epoch: i64,
        pid: u32,
        takeover: bool,
    },
    GateStarted {
        run: RunId,
        purpose: Purpose,
        entries: Vec<EntryId>,
        commit: CommitId,
    },
    GateEnded {
        run: RunId,
        result: RunResult,
        check: Option<CheckName>,
        detail: Option<String>,
    },
    /// A check's report is missing or cannot be believed. This is said once for each gate, check and kind of fault.
    NoTestResults {
        run: RunId,
        check: CheckName,
        detail: String,
    },
    /// A test that the entry added has turned out to flake. This is said once for each test.
    FlakyTest {
        branch: BranchName,
        test: String,
        detail: String,
        hint: String,
    },
    /// Staging has moved forward.
    Published(BranchMoved),
    /// Main has moved forward.
    Promoted(BranchMoved),
    /// The branch of a pull request has been pushed.
    Proposed(BranchMoved),
    /// The forge has a pull request from that branch.
    PullRequestOpened {
        branch: BranchName,
        url: Option<String>,
    },
    /// Main has the pull request since `commit`.
    PullRequestMerged {
        branch: BranchName,
        url: Option<String>,
        commit: CommitId,
    },
    PullRequestClosed {
        branch: BranchName,
        url: Option<String>,
    },
    /// A person has to say what became of the pull request.
    PullRequestUnclear {
        branch: BranchName,
        detail: String,
    },
    /// The entry has shipped with reviewers' changes.
    Edited {
        branch: BranchName,
        detail: String,
        /// Its commits of which nothing has shipped.
        #[serde(default)]
        dropped: Vec<CommitId>,
    },
    /// The entry's pull request was merged without it.
    TakenOut {
        branch: BranchName,
        detail: String,
    },
    /// A branch has gone back to a main that was rewritten.
    Rebuilt(BranchMoved),
    MoveAbandoned {
        branch: BranchName,
        commit: CommitId,
        detail: String,
    },
    /// The runner's own promote of `commit` has failed, with this error.
    PromoteFailed {
        commit: Option<CommitId>,
        code: String,
        detail: String,
        hint: String,
    },
    Paused {
        reason: PauseReason,
        detail: String,
    },
    Resumed {
        reason: PauseReason,
    },
}

impl EventData for QueueEvent {
    const ARE_OF_A_TARGET: bool = true;
}

/// A completed move of a branch.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct BranchMoved {
    pub branch: BranchName,
    pub remote: Option<String>,
    pub from: Option<CommitId>,
    pub commit: CommitId,
}
