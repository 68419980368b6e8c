//! A pull request in JSON.

use land_runner::clock::Timestamp;
use land_runner::model::{self, CommitId, EntryId};
use land_runner::queue::describe_doubt;
use schemars::JsonSchema;
use serde::Serialize;

/// A pull request that is open, as far as `land` knows.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PullRequest {
    pub branch: String,
    /// The last address that `promote.open` printed.
    pub url: Option<String>,
    /// With any commits of reviewers.
    pub head: CommitId,
    pub entries: Vec<EntryId>,
    pub opened_at: Timestamp,
    /// Why `land` cannot tell whether it is still open.
    pub unclear: Option<String>,
}

impl From<model::PullRequest> for PullRequest {
    fn from(request: model::PullRequest) -> Self {
        Self {
            entries: request.latest().entries.clone(),
            branch: request.branch.into(),
            url: request.url,
            head: request.seen.head,
            opened_at: request.proposed_at,
            unclear: request.seen.doubt.map(|doubt| describe_doubt(doubt).into()),
        }
    }
}
