//! Pull requests: what was proposed, which of the forge's refs is ours, and what reviewers left of each entry.

mod forge_refs;
#[cfg(test)]
mod tests;
mod traces;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use self::forge_refs::{EarlierRequests, ForgeRef, last_url};
pub use self::traces::{Fate, FileHistory, Trace};
use crate::id::{CommitId, EntryId};
use crate::name::BranchName;
use crate::time::Timestamp;
use crate::word::Doubt;

/// A request that has been open for this long needs a person.
pub const OVERDUE_AFTER: Duration = Duration::from_secs(24 * 3600);
const SHORTEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_WAIT: Duration = Duration::from_secs(5 * 60);

/// One push to the branch of a pull request. The store keeps these as JSON, so no name may change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Proposal {
    /// The commit that was pushed.
    pub head: CommitId,
    /// The commit of staging whose tree it has.
    pub staging: CommitId,
    /// The tip of the remote's main that it is on top of. The last release did not record it.
    #[serde(default)]
    pub base: Option<CommitId>,
    /// The entries that it brings.
    #[serde(default)]
    pub entries: Vec<EntryId>,
    /// The checks that it has passed.
    #[serde(default)]
    pub checks: Vec<String>,
    #[serde(default)]
    pub earlier: EarlierRequests,
    /// Of an update: the forge's ref has been seen to hold it, so it came while the request was open.
    #[serde(default)]
    pub was_received: bool,
}

/// A pull request that is open, as far as `land` knows.
#[derive(Debug, Clone)]
pub struct PullRequest {
    pub id: i64,
    pub branch: BranchName,
    /// The push that began it.
    pub first: Proposal,
    /// The pushes that added to it, oldest first.
    pub updates: Vec<Proposal>,
    pub opening: Opening,
    pub url: Option<String>,
    pub seen: Sighting,
    pub proposed_at: Timestamp,
    pub looked_at: Timestamp,
}

/// How far `promote.open` has come.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opening {
    Due,
    /// It was started, and may have done its work.
    Started,
    /// How it failed, and what it printed.
    Failed(String),
    /// It has succeeded, or the forge has the request anyway.
    Done,
}

/// What the last look at the remote found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    /// The request's head, with any commits of reviewers.
    pub head: CommitId,
    /// The ref in which the forge keeps that head.
    pub forge_ref: Option<String>,
    /// The tip of main that did not have the request.
    pub main: Option<CommitId>,
    pub doubt: Option<Doubt>,
}

/// What is kept of a request that was merged.
#[derive(Debug, Clone)]
pub struct MergedRequest {
    pub id: i64,
    /// The commit of staging that was proposed.
    pub staging: CommitId,
    /// The first commit of main that has the request.
    pub merged_as: CommitId,
    /// Main's tip when that was noticed.
    pub main: CommitId,
    /// A commit with the tree of `main`, and with both `main` and `staging` in its history.
    ///
    /// Merging it into staging makes the reviewers' version the truth, and keeps what has landed since.
    pub outcome: CommitId,
}

impl PullRequest {
    /// Every push, oldest first.
    pub fn proposals(&self) -> impl DoubleEndedIterator<Item = &Proposal> {
        [&self.first].into_iter().chain(&self.updates)
    }

    /// The latest push.
    pub fn latest(&self) -> &Proposal {
        self.updates.last().unwrap_or(&self.first)
    }

    /// When to ask the remote about it again. The older it is, the rarer that gets.
    pub fn next_look(&self) -> Timestamp {
        self.looked_at.plus((self.looked_at.since(self.proposed_at) / 10).clamp(SHORTEST_WAIT, LONGEST_WAIT))
    }

    /// Its name in messages.
    pub fn label(&self) -> String {
        match &self.url {
            Some(url) => format!("the pull request {url}"),
            None => format!("the pull request from {}", self.branch),
        }
    }
}
