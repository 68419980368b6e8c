//! Reviewers' verdicts.

use crate::id::CommitId;
use crate::name::AgentName;
use crate::time::Timestamp;

/// A reviewer's verdict on one head and its fork point.
#[derive(Debug, Clone)]
pub struct Review {
    pub head: CommitId,
    pub fork: Option<CommitId>,
    pub reviewer: AgentName,
    pub approved: bool,
    pub note: Option<String>,
    pub at: Timestamp,
}
