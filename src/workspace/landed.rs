//! Which of an author's commits have landed, under whatever hashes.

use land_runner::config::{Loaded, Policy};
use land_runner::model::CommitId;
use land_runner::train::Landed;
use land_runner::{Project, Result, train};

/// Staging and main, as they stand now.
pub struct Trunk<'a> {
    pub project: &'a Project,
    pub policy: Policy,
    pub staging: CommitId,
    pub main: CommitId,
    pub landed: Landed<'a>,
}

impl<'a> Trunk<'a> {
    pub fn read(project: &'a Project, loaded: &Loaded) -> Result<Self> {
        let staging = train::latest_staging(project, loaded)?;
        Ok(Self {
            project,
            policy: loaded.policy.clone(),
            landed: Landed::on(project, &staging),
            staging,
            main: loaded.main_tip.clone(),
        })
    }

    /// Whether main has all of staging and more, such as a hotfix that is about to be staging's too.
    pub fn is_led_by_main(&self) -> Result<bool> {
        Ok(self.staging != self.main && self.project.repo.is_ancestor(&self.staging, &self.main)?)
    }

    /// Like `unlanded`, less those that were reverted: staging's history has them all the same.
    pub fn never_landed(&self, head: &CommitId) -> Result<Vec<CommitId>> {
        let mut commits = self.unlanded(head)?;
        commits.retain(|commit| !self.landed.has_ever_had_commit(commit).unwrap_or(false));
        Ok(commits)
    }

    /// The commits up to `head` that neither branch has in any form, parents first.
    pub fn unlanded(&self, head: &CommitId) -> Result<Vec<CommitId>> {
        let mut unlanded = Vec::new();
        for commit in self.project.repo.graph(&[head], &[&self.staging, &self.main])?.reachable_from(head) {
            if !self.landed.has_commit(&commit)? {
                unlanded.push(commit);
            }
        }
        Ok(unlanded)
    }
}
