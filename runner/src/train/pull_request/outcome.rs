//! The commit by which staging takes in a merged request.
//!
//! The store has it for good. A ref names it for as long as staging has yet to take it in.

use land_core::pull_request::{MergedRequest, PullRequest};

use super::Proposer;
use super::commits::Work;
use crate::config::Policy;
use crate::error::Result;
use crate::git::{Committer, RefEdit, Repo};
use crate::model::{CommitId, TreeId};
use crate::project::Project;
use crate::text::sha256_hex;
use crate::train::staging;

/// After a reset of staging, this many merged requests are searched for one that it still has.
const REQUESTS_SEARCHED: u32 = 20;

fn ref_name(policy: &Policy) -> String {
    format!("refs/land/merged/{}", sha256_hex(policy.target.main.as_str()))
}

/// The outcome that staging lacked when a runner or a promote last looked.
pub(in crate::train) fn outcome_to_take_in(repo: &Repo, policy: &Policy) -> Result<Option<CommitId>> {
    Ok(repo.ref_target(&ref_name(policy))?.and_then(|hex| CommitId::parse(&hex)))
}

/// The latest merged request that was proposed from the history of `staging`.
pub(super) fn last_merged(project: &Project, staging: &CommitId) -> Result<Option<MergedRequest>> {
    for merged in project.store.merged_pull_requests(REQUESTS_SEARCHED)? {
        if project.repo.has_object(merged.outcome.as_str())? && project.repo.holds(staging, &merged.staging)? {
            return Ok(Some(merged));
        }
    }
    Ok(None)
}

impl Proposer<'_> {
    /// Makes the outcome of a request that had the tree of `proposed`, a commit of staging.
    ///
    /// It stands on main's tip, and not on the merge, so that it never undoes what main has gained since.
    pub(super) fn write_outcome(
        &self,
        request: &PullRequest,
        proposed: &CommitId,
        main: &CommitId,
    ) -> Result<CommitId> {
        let repo = &self.project.repo;
        let mut parents = vec![proposed.clone(), main.clone()];
        // Two requests were open at once. What reviewers took out of the first may have come with this one.
        if let Some(earlier) = last_merged(self.project, proposed)?
            && !repo.is_ancestor(&earlier.outcome, proposed)?
            && !repo.is_ancestor(&earlier.outcome, main)?
        {
            parents.push(earlier.outcome);
        } else if repo.is_ancestor(proposed, main)? {
            return Ok(main.clone());
        }
        let message = format!("Take in {}, as it was merged into {}\n", request.label(), self.policy.target.main);
        Committer::new(repo)?.write_new(repo.tree_of(main)?, parents, &message)
    }

    /// The outcome's tree, with what staging has gained since the proposal, and the files that the rules settled.
    ///
    /// It is for a merge that conflicts. Staging and the reviewers may each have settled the same conflict with main,
    /// and then the reviewers' way is the truth.
    pub(in crate::train) fn later_work_on_outcome(
        &self,
        staging: &CommitId,
        outcome: &CommitId,
    ) -> Result<Option<(TreeId, Vec<String>)>> {
        let work = Work::beyond(self, staging, &[outcome])?;
        if work.has_merges_of_main(self)? { work.tree_on(self, outcome) } else { Ok(None) }
    }

    /// Brings the ref in line with the store, staging and main.
    pub(super) fn offer_outcome(&self) -> Result<()> {
        let repo = &self.project.repo;
        // The store is written first and read last, so that no newer outcome is lost to what was read here.
        let offered = outcome_to_take_in(repo, self.policy)?;
        let due = self.outcome_that_staging_lacks()?;
        let name = ref_name(self.policy);
        let edit = match (&offered, &due) {
            (_, Some(due)) if offered.as_ref() != Some(due) => {
                RefEdit::swap(&name, offered.as_ref().map(CommitId::as_str), due.as_str())
            }
            (Some(offered), None) => RefEdit::delete_if_at(&name, offered.as_str()),
            _ => return Ok(()),
        };
        match repo.transaction(&[edit]).commit() {
            Err(_) if outcome_to_take_in(repo, self.policy)? != offered => self.offer_outcome(),
            done => done,
        }
    }

    fn outcome_that_staging_lacks(&self) -> Result<Option<CommitId>> {
        let Project { repo, store } = self.project;
        let Some(merged) = store.merged_pull_requests(1)?.pop() else { return Ok(None) };
        let Some(main) = self.remote().map(|remote| remote.last_seen(&self.policy.target.main)).transpose()?.flatten()
        else {
            return Ok(None);
        };
        let staging = staging::ensure(self.project, &self.project.policy()?)?;
        if repo.holds(&staging, &merged.outcome)? || !repo.holds(&staging, &merged.staging)? {
            return Ok(None);
        }
        if repo.holds(&main, &merged.main)? && repo.has_object(merged.outcome.as_str())? {
            return Ok(Some(merged.outcome));
        }
        // Main was rewritten before staging took the outcome in, which would bring the dropped commits back.
        self.write(|tx| {
            tx.mark_open(merged.id)?;
            for request in tx.open_pull_requests()?.iter().filter(|request| request.id == merged.id) {
                tx.set_shipping(&request.latest().entries, None)?;
            }
            tx.note_entries_in_review()
        })?;
        Ok(None)
    }
}
