//! A review in JSON.

use land_runner::clock::Timestamp;
use land_runner::model::{self, CommitId};
use schemars::JsonSchema;
use serde::Serialize;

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

impl From<model::Review> for Review {
    fn from(model::Review { head, fork, reviewer, approved, note, at }: model::Review) -> Self {
        Self { head, fork, reviewer: reviewer.into(), approved, note, at }
    }
}
