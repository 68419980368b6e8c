//! The proof that every move of staging or main needs.

use crate::config::Check;
use crate::error::Result;
use crate::model::CommitId;
use crate::project::Project;

/// A commit whose exact tree has passed the named checks.
#[derive(Debug)]
pub struct Green {
    commit: CommitId,
    checks: Vec<String>,
}

impl Green {
    /// `None` unless a recorded run passed each of `required` on this commit's tree, under this gate.
    pub fn prove(project: &Project, commit: &CommitId, required: &[Check], digest: &str) -> Result<Option<Self>> {
        let passed = project.store.green_checks(&project.repo.tree_of(commit)?, digest)?;
        let checks: Vec<String> = required.iter().map(|check| check.name.clone()).collect();
        let holds = !checks.is_empty() && checks.iter().all(|check| passed.contains(check));
        Ok(holds.then(|| Self { commit: commit.clone(), checks }))
    }

    pub fn commit(&self) -> &CommitId {
        &self.commit
    }

    pub fn checks(&self) -> &[String] {
        &self.checks
    }
}
