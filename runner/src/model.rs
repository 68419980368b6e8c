//! Ids, entries and states: plain types.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clock::{Timestamp, WallClock};

pub use land_core::id::{CommitId, EntryId, RunId, TargetId, TreeId};
pub use land_core::word::{PauseReason, Purpose, Reason, RunResult, State, Strategy, WaitingFor};

/// One request to land.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Entry {
    pub id: EntryId,
    pub branch: String,
    pub head: CommitId,
    pub agent: String,
    pub state: State,
    pub reason: Option<Reason>,
    /// The conflicting paths.
    pub files: Vec<String>,
    /// Entries that this one conflicts with, depends on, or fails only together with.
    pub with: Vec<EntryId>,
    /// The red gate's output.
    pub log: Option<PathBuf>,
    pub waiting_for: Option<WaitingFor>,
    pub landed_commit: Option<CommitId>,
    /// The commit that it landed on top of.
    pub landed_on: Option<CommitId>,
    /// Where its own commits begin. Reviews are bound to this and the head.
    pub fork: Option<CommitId>,
    pub priority: i64,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
    /// What its author had claimed to be doing.
    pub intents: Vec<String>,
    /// The checks that passed on the tree that it landed in.
    pub checks: Vec<String>,
    /// What happened, where the state and reason do not say it all.
    pub detail: Option<String>,
    /// The entry that this one reverses.
    pub reverts: Option<EntryId>,
    pub enqueued_at: Timestamp,
    pub settled_at: Option<Timestamp>,
    /// The pause in force has been tried against this entry.
    #[serde(skip)]
    pub tried: bool,
    /// After a rebuild of staging: the landed entry whose commits this one lands again. They begin after `fork`.
    #[serde(skip)]
    pub lands_again: Option<EntryId>,
}

impl Entry {
    /// A stand-in for a branch that has not been enqueued.
    pub fn unqueued(branch: &str, head: CommitId, agent: &str) -> Self {
        Self {
            id: EntryId(0),
            branch: branch.into(),
            head,
            agent: agent.into(),
            state: State::Queued,
            reason: None,
            files: Vec::new(),
            with: Vec::new(),
            log: None,
            waiting_for: None,
            landed_commit: None,
            landed_on: None,
            fork: None,
            priority: 0,
            summary: None,
            meta: BTreeMap::new(),
            intents: Vec::new(),
            checks: Vec::new(),
            detail: None,
            reverts: None,
            enqueued_at: Timestamp::now(),
            settled_at: None,
            tried: false,
            lands_again: None,
        }
    }

    /// `fix-auth (#7)`
    pub fn label(&self) -> String {
        format!("{} (#{})", self.branch, self.id)
    }
}

/// The evidence that a rejection carries.
#[derive(Debug, Clone)]
pub struct Rejection {
    pub reason: Reason,
    pub detail: String,
    pub files: Vec<String>,
    pub with: Vec<EntryId>,
    pub log: Option<PathBuf>,
}

impl Rejection {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), files: Vec::new(), with: Vec::new(), log: None }
    }
}

/// Where one entry stands in a commit that is about to be published.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Landing {
    pub entry: EntryId,
    pub on: CommitId,
    pub commit: CommitId,
    /// The author's commits that it replays, without those that had landed or rode ahead.
    pub brings: Vec<CommitId>,
    /// Each of the author's commits that lands under a new hash, with that hash.
    #[serde(default)]
    pub rewritten: Vec<(CommitId, CommitId)>,
    pub note: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Pause {
    pub reason: PauseReason,
    pub message: String,
    pub hint: String,
    /// The red gate's output, under `base_red`.
    pub log: Option<PathBuf>,
    pub since: Timestamp,
    /// The refs and policy that were red; the pause ends when they change.
    #[serde(skip)]
    pub context: String,
}

impl Pause {
    pub fn new(reason: PauseReason, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self { reason, message, hint, log: None, since: Timestamp::now(), context: String::new() }
    }
}

/// One run of the gate.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: RunId,
    pub purpose: Purpose,
    pub entries: Vec<EntryId>,
    pub base: CommitId,
    pub commit: CommitId,
    pub tree: TreeId,
    pub result: RunResult,
    pub failed_check: Option<String>,
    /// How the check failed, or why there is no verdict.
    pub cause: Option<String>,
    /// The entry that the red log pointed at.
    pub suspect: Option<EntryId>,
    /// Where it ran, when a launcher started it.
    pub host: Option<String>,
    pub log: PathBuf,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

/// A reviewer's verdict on one head and its fork point.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Review {
    pub head: CommitId,
    pub fork: Option<CommitId>,
    pub reviewer: String,
    pub approved: bool,
    pub note: Option<String>,
    pub at: Timestamp,
}
