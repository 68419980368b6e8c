//! Where work lands.

use crate::id::TargetId;
use crate::name::BranchName;

/// A pair of branches that work lands on. Each target has its own queue, runner and pause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub id: TargetId,
    /// The branch that only a promote moves.
    pub main: BranchName,
    /// The branch that trains land on.
    pub staging: BranchName,
}

impl Target {
    /// Whether the branch is this target's main or its staging.
    pub fn has_branch(&self, branch: &str) -> bool {
        self.main == branch || self.staging == branch
    }

    /// The full name of staging's ref.
    pub fn staging_ref(&self) -> String {
        format!("refs/heads/{}", self.staging)
    }
}
