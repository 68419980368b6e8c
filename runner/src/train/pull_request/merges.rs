//! Whether main has a request, under whatever hashes.

use std::collections::HashSet;

use land_core::pull_request::{Fate, Proposal, PullRequest};

use super::Proposer;
use crate::error::Result;
use crate::git::Merged;
use crate::model::{CommitId, Doubt};
use crate::queue::Reviewed;
use crate::train::removed::origin_of;

/// What main says of a request.
pub(super) enum Judgement<'a> {
    Merged(Merge<'a>),
    NotMerged(Option<Doubt>),
}

/// A request that main has.
pub(super) struct Merge<'a> {
    /// The push that reviewers started from.
    pub proposal: &'a Proposal,
    /// The first commit of main that has all of the request.
    pub commit: CommitId,
    pub reviewed: Vec<Reviewed>,
}

impl Proposer<'_> {
    /// A request is merged if a commit of main has the whole change of its final `head`.
    pub(super) fn judge<'a>(
        &self,
        request: &'a PullRequest,
        head: &CommitId,
        main: &CommitId,
    ) -> Result<Judgement<'a>> {
        let repo = &self.project.repo;
        let Some(base) = self.base_of(&request.first, main)? else { return Ok(Judgement::NotMerged(None)) };
        // No commit is searched twice for the same head.
        let start = match &request.seen.main {
            Some(searched) if request.seen.head == *head && repo.holds(main, searched)? => searched.clone(),
            _ => base.clone(),
        };
        let found = if *head == base && request.first.base.is_none() {
            Some(base.clone())
        } else {
            self.first_commit_with(head, &start, main)?
        };
        let Some(commit) = found else {
            let is_partly_there = self.has_part_of(request.latest(), main)?;
            return Ok(Judgement::NotMerged(is_partly_there.then_some(Doubt::PartlyOnMain)));
        };
        let merge = self.examine(request, head, commit, main)?;
        // Main also has the whole change of a branch that was reset to main. Nothing was reviewed then.
        let origins = self.origins(&merge.proposal.head, &base)?;
        let is_our_work = repo.holds(head, &request.first.head)?
            || merge.reviewed.iter().any(|one| one.fate == Fate::Shipped && !one.files.is_empty())
            || !origins.is_disjoint(&self.origins(head, &base)?);
        Ok(if is_our_work { Judgement::Merged(merge) } else { Judgement::NotMerged(Some(Doubt::Replaced)) })
    }

    /// The commit of main that the proposal started from. It is `None` if git has pruned the proposal.
    pub(super) fn base_of(&self, proposal: &Proposal, main: &CommitId) -> Result<Option<CommitId>> {
        let repo = &self.project.repo;
        match &proposal.base {
            _ if !repo.has_object(proposal.staging.as_str())? => Ok(None),
            Some(base) if repo.holds(main, base)? => Ok(Some(base.clone())),
            _ => repo.merge_base(&proposal.staging, main),
        }
    }

    /// Finds out which push was merged as `commit`, and what became of its entries.
    ///
    /// A push may have come too late for the merge. Its entries were never reviewed, so they are not out: a later
    /// push counts only if the forge was seen to have it, or main shows something of it.
    pub(super) fn examine<'a>(
        &self,
        request: &'a PullRequest,
        head: &CommitId,
        commit: CommitId,
        main: &CommitId,
    ) -> Result<Merge<'a>> {
        let repo = &self.project.repo;
        let head = if repo.has_object(head.as_str())? { head } else { &request.first.staging };
        let commit = self.end_of_rebase(commit, head, main)?;
        let proposals = Vec::from_iter(request.proposals());
        for pair in proposals.windows(2).rev() {
            let &[before, proposal] = pair else { continue };
            let reviewed = self.review(proposal, head, &commit, main)?;
            let shows = |one: &Reviewed| one.fate == Fate::Shipped && !before.entries.contains(&one.entry.id);
            let was_received = proposal.was_received || repo.holds(head, &proposal.head)?;
            let was_reviewed = was_received && self.has_whole_change(&commit, head)?;
            if was_reviewed || reviewed.iter().any(|one| shows(one) && !one.files.is_empty()) {
                return Ok(Merge { proposal, commit, reviewed });
            }
        }
        Ok(Merge { reviewed: self.review(&request.first, head, &commit, main)?, proposal: &request.first, commit })
    }

    /// The last copy of a commit of `head` that follows `commit` on main, or else `commit`.
    ///
    /// After a rebase, main has the request's whole change early if its last commits only take something back.
    fn end_of_rebase(&self, mut commit: CommitId, head: &CommitId, main: &CommitId) -> Result<CommitId> {
        let (repo, origins) = (&self.project.repo, self.origins(head, main)?);
        for next in repo.first_parents(&commit, main)? {
            if !origins.contains(&origin_of(repo, &next)?) {
                break;
            }
            commit = next;
        }
        Ok(commit)
    }

    /// The first commit after `start` on main's first-parent line that has the whole change of `head`.
    fn first_commit_with(&self, head: &CommitId, start: &CommitId, main: &CommitId) -> Result<Option<CommitId>> {
        let repo = &self.project.repo;
        let Some(fork) = repo.merge_base(main, head)?.filter(|_| start != main) else { return Ok(None) };
        let line = repo.first_parents(start, main)?;
        if fork == *head {
            if repo.is_ancestor(head, start)? {
                return Ok(None);
            }
            let first = line.partition_point(|commit| !repo.is_ancestor(head, commit).unwrap_or(true));
            return Ok(line.get(first).cloned());
        }
        let files = repo.changed_paths(&fork, head)?;
        // Main may have renamed or removed a file since the fork, so a file's name only says which commits to try first.
        let was_renamed = |before: &CommitId| -> Result<bool> {
            let changes = repo.changes(Some(&repo.tree_of(&fork)?), &repo.tree_of(before)?)?;
            Ok(changes.iter().any(|change| change.new.is_none() && files.contains(&change.path.to_string())))
        };
        let mut before = start;
        for commit in &line {
            let is_candidate = !repo.changed_paths(before, commit)?.is_disjoint(&files) || was_renamed(before)?;
            if is_candidate
                && repo.is_ancestor(&fork, commit)?
                && (self.has_whole_change(commit, head)? || self.merge_gives([before, head], commit)?)
                && !self.has_whole_change(before, head)?
            {
                return Ok(Some(commit.clone()));
            }
            before = commit;
        }
        Ok(None)
    }

    /// Whether merging `head` into `commit` would change nothing.
    pub(super) fn has_whole_change(&self, commit: &CommitId, head: &CommitId) -> Result<bool> {
        Ok(self.project.repo.merge_base(commit, head)?.is_some() && self.merge_gives([commit, head], commit)?)
    }

    fn merge_gives(&self, [ours, theirs]: [&CommitId; 2], result: &CommitId) -> Result<bool> {
        let report = self.merger().outcome_of_merging(ours, theirs)?;
        let was_dropped = report.remarks.iter().any(|remark| remark.dropped_the_change);
        Ok(!was_dropped && matches!(report.merged, Merged::Clean(tree) if tree == self.project.repo.tree_of(result)?))
    }

    /// What the commits of `head` beyond `base` have in common with their copies.
    pub(super) fn origins(&self, head: &CommitId, base: &CommitId) -> Result<HashSet<String>> {
        let repo = &self.project.repo;
        if !repo.has_object(head.as_str())? {
            return Ok(HashSet::new());
        }
        repo.graph(&[head], &[base])?.reachable_from(head).iter().map(|commit| origin_of(repo, commit)).collect()
    }
}
