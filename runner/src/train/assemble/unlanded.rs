//! Which of an entry's commits are replayed: not those that have landed, and not those that a person has removed.

use std::collections::HashSet;

use super::{Assembler, Train};
use crate::error::Result;
use crate::git::Fault;
use crate::model::{CommitId, Entry, Reason, Rejection, Shipping};
use crate::train::landed::{Landed, how_to_bring_back};
use crate::train::removed::{copies_of_removed, original_below};
use crate::train::replay::Unlanded;

impl Assembler<'_> {
    /// `None` if the commits share no history with the base.
    pub(super) fn unlanded(
        &self,
        train: &Train,
        landed: &Landed<'_>,
        entry: &Entry,
        sources: &[CommitId],
    ) -> Result<Option<Unlanded>> {
        let mut left_out = self.project.store.removed_among(sources)?;
        let mut unlanded = Unlanded { has_removed_commits: !left_out.is_empty(), ..Unlanded::default() };
        if entry.starts_at_fork() {
            left_out.extend(entry.fork.clone());
        }
        let mut covered = HashSet::new();
        let mut is_related = sources.is_empty() || unlanded.has_removed_commits;
        for commit in sources.iter().rev() {
            let parents = self.graph.parents(commit).unwrap_or_default().to_vec();
            is_related |= parents.iter().any(|parent| !self.graph.contains(parent));
            if covered.contains(commit) {
                covered.extend(parents);
            } else if left_out.contains(commit)
                || train.cars.iter().any(|car| car.sources.contains(commit))
                || landed.has_commit(commit)?
            {
                unlanded.landed_heads.push(commit.clone());
                covered.extend(parents);
            } else {
                unlanded.has_merges |= parents.len() > 1;
                unlanded.commits.push(commit.clone());
            }
        }
        unlanded.commits.reverse();
        Ok(is_related.then_some(unlanded))
    }

    /// Copies at the start of the branch are left out. It gives a rejection if there are others, or nothing else.
    pub(super) fn leave_out_copies_of_removed(
        &self,
        entry: &Entry,
        unlanded: &mut Unlanded,
    ) -> Result<Option<Rejection>> {
        let copies = copies_of_removed(self.project, &unlanded.commits)?;
        if !unlanded.has_merges {
            let leading = unlanded.commits.iter().take_while(|commit| copies.contains(commit)).count();
            unlanded.landed_heads.extend(unlanded.commits.drain(..leading));
            unlanded.has_removed_commits |= leading > 0;
        }
        let is_head_removed = unlanded.has_removed_commits
            && !self.project.store.removed_among(std::slice::from_ref(&entry.head))?.is_empty();
        let detail = match unlanded.commits.iter().find(|commit| copies.contains(commit)) {
            Some(copy) => {
                format!("its commit {} copies one that was removed from main; land sync drops it", copy.short())
            }
            None if is_head_removed || copies.contains(&entry.head) => "its commits were removed from main; \
                to bring one back, make it anew: git cherry-pick --no-commit COMMIT, then git commit with a new message"
                .to_owned(),
            None => return Ok(None),
        };
        Ok(Some(Rejection::new(Reason::Unreplayable, detail)))
    }

    /// Copies that a branch is merely built on are left out. Any others were meant, as are those with which an author
    /// offers the whole entry again. It gives a note on either.
    pub(super) fn leave_out_copies_of_taken_out(
        &self,
        landed: &Landed<'_>,
        entry: &Entry,
        unlanded: &mut Unlanded,
    ) -> Result<Option<String>> {
        let copies = landed.copies_of_taken_out(&unlanded.commits)?;
        let Some(first) = unlanded.commits.iter().find_map(|commit| copies.get(commit)) else { return Ok(None) };
        let is_out = |old: &Entry| old.shipping == Some(Shipping::TakenOut);
        let mut leading = 0;
        for (position, commit) in unlanded.commits.iter().enumerate() {
            if copies.get(commit).is_some_and(|old| old.branch != entry.branch || !is_out(old)) {
                leading = position + 1;
                continue;
            }
            // The branch may begin with copies of landed work that the entry which was taken out was stacked on.
            let original = original_below(&self.project.repo, &first.head, unlanded.commits.len(), commit)?;
            if copies.contains_key(commit) || !original.map_or(Ok(false), |original| landed.has_commit(&original))? {
                break;
            }
        }
        let has_more_work = unlanded.commits[leading..].iter().any(|commit| !self.graph.is_merge(commit));
        let what = if is_out(first) { first.label() } else { format!("part of {}", first.label()) };
        if leading == 0 || !has_more_work {
            return Ok(Some(format!("it brings back {what}, which reviewers took out")));
        }
        unlanded.landed_heads.extend(unlanded.commits.drain(..leading));
        Ok(Some(format!("it was replayed without the commits of {what}, which reviewers took out")))
    }

    /// A head in staging's history has nothing to replay, yet its change may have been reverted.
    pub(super) fn check_not_reverted(&self, landed: &Landed<'_>, entry: &Entry) -> Result<(), Fault> {
        if let Some(earlier) = landed.taken_out_with(&entry.head)? {
            let fate = format!("its commits landed with {}, and reviewers took them out", earlier.label());
            return Err(Fault::Input(format!("{fate}; to bring them back: {}", how_to_bring_back(&earlier))));
        }
        if landed.has_commit(&entry.head)? {
            return Ok(());
        }
        for earlier in self.project.store.entries_that_brought(&entry.head)? {
            if earlier.reverts.is_none()
                && let Some(Entry { id, .. }) = landed.revert_of(&earlier)?
            {
                let fate = format!("its commits landed with {} and were reverted", earlier.label());
                return Err(Fault::Input(format!("{fate}; to bring them back: land revert '#{id}'")));
            }
        }
        Ok(())
    }
}
