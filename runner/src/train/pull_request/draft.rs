//! What a promote is about to push for review, and whether it may.

use land_core::pull_request::{EarlierRequests, Proposal, PullRequest};

use super::commits::Work;
use super::outcome::last_merged;
use super::{Proposer, follow};
use crate::error::{Changed, MoveError, Result};
use crate::gate::{ForMain, Green};
use crate::model::{BranchName, CommitId, Doubt, Entry};
use crate::project::Project;
use crate::queue;

/// The next push to the branch of a pull request.
#[derive(Debug, Clone)]
pub struct Draft {
    pub branch: BranchName,
    /// The commit to push. It has the tree of `staging`.
    pub head: CommitId,
    staging: CommitId,
    /// The tip of main that it is on top of.
    pub base: CommitId,
    /// The commits that it brings, oldest first. There are none if it would be empty, or the open request has them.
    pub commits: Vec<CommitId>,
    pub entries: Vec<Entry>,
    /// The open request that it adds to.
    open: Option<PullRequest>,
}

impl Draft {
    /// Puts the unshipped work of `staging` on top of `base`. While main is ahead, the work is only listed.
    pub(in crate::train) fn new(
        proposer: &Proposer<'_>,
        branch: BranchName,
        [base, staging]: [&CommitId; 2],
        is_main_ahead: bool,
    ) -> Result<Self> {
        let Project { repo, store } = proposer.project;
        let outcome = last_merged(proposer.project, staging)?.map(|merged| merged.outcome);
        let shipped = Vec::from_iter([base].into_iter().chain(&outcome));
        let work = Work::beyond(proposer, staging, &shipped)?;
        let open = store.pull_request_from(&branch)?;
        let mut draft = Self {
            branch,
            head: staging.clone(),
            staging: staging.clone(),
            base: base.clone(),
            commits: work.commits(),
            entries: work.entries(),
            open,
        };
        if is_main_ahead {
            return Ok(draft);
        }
        let tree = repo.tree_of(staging)?;
        let pushed = draft.open.as_ref().filter(|open| open.seen.doubt != Some(Doubt::BranchGone));
        let pushed = match pushed.map(PullRequest::latest) {
            Some(pushed) if repo.has_object(pushed.head.as_str())? => Some(pushed),
            _ => None,
        };
        let has_nothing_new = pushed.map_or(Ok(false), |pushed| repo.holds(&pushed.staging, staging))?;
        if has_nothing_new || tree == repo.tree_of(base)? {
            return Ok(Self { commits: Vec::new(), entries: Vec::new(), ..draft });
        }

        let has_shipped_commits = !outcome.as_ref().map_or(Ok(true), |outcome| repo.is_ancestor(outcome, base))?;
        // `--branch` by itself has always pushed staging's merges too. A forge that rebases would drop them.
        let needs_straight_line = proposer.policy.promote.branch.is_some() && work.has_merges_of_main(proposer)?;
        if has_shipped_commits || needs_straight_line {
            draft.head = match pushed {
                Some(pushed) if pushed.base.as_ref() == Some(base) && repo.holds(staging, &pushed.staging)? => {
                    let bases = [shipped.as_slice(), &[&pushed.staging]].concat();
                    Work::beyond(proposer, staging, &bases)?.replay_on(proposer, &pushed.head)?
                }
                _ => work.replay_on(proposer, base)?,
            };
            draft.commits = repo.graph(&[&draft.head], &[base])?.reachable_from(&draft.head);
        }
        Ok(draft)
    }

    /// Fails if the push would overwrite somebody's commits, or go to a request that may be over.
    /// `tip` is where the branch is on the remote.
    pub(in crate::train) fn check(&self, proposer: &Proposer<'_>, tip: Option<&CommitId>) -> Result<()> {
        let Project { repo, store } = proposer.project;
        let is_configured = proposer.policy.promote.branch.as_ref() == Some(&self.branch);
        let branch = self.branch.clone();
        // Without `promote.branch`, any push that only adds is allowed. Adding back what a reviewer dropped is not.
        if let Some((open, tip)) = self.open.as_ref().zip(tip)
            && *tip != open.latest().head
            && repo.holds(&open.latest().head, tip)?
        {
            return Err(MoveError::ReviewersCommits { request: open.label() }.into());
        }
        let refusal = match (self.open.as_ref().filter(|_| is_configured), tip) {
            (Some(open), None) => {
                MoveError::RequestUnclear { request: open.label(), doubt: queue::describe_doubt(Doubt::BranchGone) }
            }
            (Some(open), Some(tip)) if *tip != open.latest().head => {
                MoveError::ReviewersCommits { request: open.label() }
            }
            (Some(_), Some(_)) | (None, None) => return Ok(()),
            (None, Some(tip)) if repo.is_ancestor(tip, &self.head)? || store.is_spent_head(&branch, tip)? => {
                return Ok(());
            }
            (None, Some(_)) if !is_configured => MoveError::ProposalDiverged { branch },
            (None, Some(tip)) if proposer.has_whole_change(&self.base, tip)? => return Ok(()),
            (None, Some(_)) => {
                MoveError::BranchTaken { branch, remote: proposer.policy.remote.clone().unwrap_or_default() }
            }
        };
        Err(refusal.into())
    }

    /// The last look after the gate, which may have taken long. It stores the draft, and gives the branch's tip.
    pub(in crate::train) fn confirm(
        &self,
        proposer: &Proposer<'_>,
        green: &Green<ForMain>,
    ) -> Result<Option<CommitId>> {
        let Some(remote) = proposer.remote() else { return Ok(None) };
        let [tip] = remote.fetch([&self.branch])?;
        follow(proposer)?;
        let open = proposer.project.store.pull_request_from(&self.branch)?;
        if open.map(|open| open.id) != self.open.as_ref().map(|open| open.id) {
            return Err(MoveError::ChangedMeanwhile { what: Changed::PullRequest }.into());
        }
        self.check(proposer, tip.as_ref())?;
        let proposal = Proposal {
            head: self.head.clone(),
            staging: self.staging.clone(),
            base: Some(self.base.clone()),
            entries: self.entries.iter().map(|entry| entry.id).collect(),
            checks: green.checks().iter().map(ToString::to_string).collect(),
            earlier: EarlierRequests::before_pushing(&self.head, &remote.list_requests(&[])?.requests),
            was_received: false,
        };
        proposer.write(|tx| tx.set_draft(&proposal))?;
        Ok(tip)
    }
}
