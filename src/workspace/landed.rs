//! Which of an author's commits have landed, under whatever hashes.

use land_runner::config::Loaded;
use land_runner::model::CommitId;
use land_runner::{Project, Result, train};

/// Staging and main, as they stand now.
pub struct Trunk<'a> {
    pub project: &'a Project,
    pub staging: CommitId,
    pub main: CommitId,
}

impl<'a> Trunk<'a> {
    pub fn read(project: &'a Project, loaded: &Loaded) -> Result<Self> {
        Ok(Self { project, staging: train::ensure_staging(project, loaded)?, main: loaded.main_tip.clone() })
    }

    /// Whether the queue has put this commit on staging, and staging still has it.
    pub fn has_landed(&self, commit: &CommitId) -> Result<bool> {
        let landed = self.project.store.entry_that_landed(commit)?.and_then(|entry| entry.landed_commit);
        landed.map_or(Ok(false), |landed| self.project.repo.holds(&self.staging, &landed))
    }

    /// The commits up to `head` that neither branch has in any form, parents first.
    pub fn unlanded(&self, head: &CommitId) -> Result<Vec<CommitId>> {
        let mut unlanded = Vec::new();
        for commit in self.project.repo.graph(&[head], &[&self.staging, &self.main])?.reachable_from(head) {
            if !self.has_landed(&commit)? {
                unlanded.push(commit);
            }
        }
        Ok(unlanded)
    }
}
