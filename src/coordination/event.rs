//! What coordination writes into the record.

use land_runner::model::{BranchName, CommitId, EventData};
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use super::tables::Severity;

/// A change in claims, findings or notices, or the start of a review. A `detail` is a sentence for people.
#[derive(Debug, Clone, Serialize, Deserialize, VariantNames)]
#[serde(tag = "kind", content = "data", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CoordinationEvent {
    /// The `detail` is the intent.
    Claimed {
        scopes: Vec<String>,
        branch: Option<String>,
        detail: String,
    },
    /// An agent has joined the line for these scopes.
    ClaimAwaited {
        scopes: Vec<String>,
        detail: String,
    },
    ClaimRefused {
        scopes: Vec<String>,
        holders: Vec<String>,
    },
    ClaimExtended {
        scopes: Vec<String>,
    },
    ClaimExpired {
        scopes: Vec<String>,
        branch: Option<String>,
    },
    ClaimStolen {
        scopes: Vec<String>,
        branch: Option<String>,
        from: String,
        detail: String,
    },
    /// It has a `detail` if the holder did not ask for it.
    Released {
        scopes: Vec<String>,
        branch: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
    Finding {
        finding: i64,
        severity: Severity,
        scope: String,
        detail: String,
    },
    /// A finding has been resolved, for the reason in `detail`.
    Resolved {
        finding: i64,
        scope: String,
        detail: String,
    },
    NoticesRead {
        kinds: Vec<String>,
    },
    /// A reviewer has checked `head` out in the worktree at `path`.
    ReviewStarted {
        branch: BranchName,
        head: CommitId,
        path: String,
    },
}

impl EventData for CoordinationEvent {}
