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
        Ok(Self { project, staging: train::latest_staging(project, loaded)?, main: loaded.main_tip.clone() })
    }

    /// Whether main has all of staging and more, such as a hotfix that is about to be staging's too.
    pub fn is_led_by_main(&self) -> Result<bool> {
        Ok(self.staging != self.main && self.project.repo.is_ancestor(&self.staging, &self.main)?)
    }

    /// Whether staging's history has this commit's work, even if that has been reverted since.
    fn has_ever_landed(&self, commit: &CommitId) -> Result<bool> {
        let mut landings =
            self.project.store.entries_that_brought(commit)?.into_iter().filter_map(|entry| entry.landed_commit);
        landings.try_fold(false, |found, landed| Ok(found || self.project.repo.holds(&self.staging, &landed)?))
    }

    /// Whether the queue has put this commit on staging, and staging still has it.
    pub fn has_landed(&self, commit: &CommitId) -> Result<bool> {
        let landed = self.project.store.entry_that_landed(commit)?.and_then(|entry| entry.landed_commit);
        landed.map_or(Ok(false), |landed| self.project.repo.holds(&self.staging, &landed))
    }

    /// Like `unlanded`, less those that were reverted: staging's history has them all the same.
    pub fn never_landed(&self, head: &CommitId) -> Result<Vec<CommitId>> {
        let mut commits = self.unlanded(head)?;
        commits.retain(|commit| !self.has_ever_landed(commit).unwrap_or(false));
        Ok(commits)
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
