//! The one answer to "has this landed?".
//!
//! The store says what landed once. Staging may have been reset since, or a revert may have landed.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use super::removed::TakenOut;
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, LandedAs, Shipping};
use crate::project::Project;

/// The commands by which its author offers again an entry that reviewers took out.
pub fn how_to_bring_back(entry: &Entry) -> String {
    let commits = entry.landed_change().map(|[from, to]| format!("{}..{}", from.short(), to.short()));
    format!(
        "land sync && git cherry-pick -x --no-merges {}, make the changes that reviewers ask for, then land enqueue",
        commits.unwrap_or_default()
    )
}

/// What has landed, as one commit of staging sees it.
pub struct Landed<'a> {
    project: &'a Project,
    staging: CommitId,
    in_history: RefCell<HashMap<EntryId, bool>>,
    taken_out: OnceCell<TakenOut>,
}

impl<'a> Landed<'a> {
    pub fn on(project: &'a Project, staging: &CommitId) -> Self {
        Self { project, staging: staging.clone(), in_history: RefCell::default(), taken_out: OnceCell::new() }
    }

    /// Whether staging's history has the entry's landing, reverted since or not.
    pub fn history_has(&self, entry: &Entry) -> Result<bool> {
        let Some(landed) = entry.landed() else { return Ok(false) };
        if let Some(&known) = self.in_history.borrow().get(&entry.id) {
            return Ok(known);
        }
        let holds = self.project.repo.holds(&self.staging, &landed.commit)?;
        self.in_history.borrow_mut().insert(entry.id, holds);
        Ok(holds)
    }

    /// The revert of this entry that is in force.
    pub fn revert_of(&self, entry: &Entry) -> Result<Option<Entry>> {
        for revert in self.project.store.landed_reverts_of(entry.id)? {
            if self.has_entry(&revert)? {
                return Ok(Some(revert));
            }
        }
        Ok(None)
    }

    /// Whether staging has the entry's change.
    pub fn has_entry(&self, entry: &Entry) -> Result<bool> {
        if !self.history_has(entry)? {
            return Ok(false);
        }
        // One that added no commit relied on another's change, which a revert or a reviewer may have taken away.
        if entry.landed().is_some_and(LandedAs::is_empty) {
            let store = &self.project.store;
            return Ok(!store.has_any_revert_since(entry)? && !store.has_any_take_out_since(entry)?);
        }
        Ok(self.revert_of(entry)?.is_none())
    }

    /// Whether staging has the change of this commit of an author's branch, under whatever hash.
    ///
    /// One that reviewers took out counts too, so that no branch that was built on it brings it back.
    pub fn has_commit(&self, source: &CommitId) -> Result<bool> {
        for entry in self.project.store.entries_that_brought(source)? {
            if self.has_entry(&entry)? || (entry.shipping == Some(Shipping::TakenOut) && self.history_has(&entry)?) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The entry that last brought this commit, if reviewers have taken it out.
    pub fn taken_out_with(&self, source: &CommitId) -> Result<Option<Entry>> {
        match self.project.store.entries_that_brought(source)?.pop() {
            Some(entry) if entry.shipping == Some(Shipping::TakenOut) && self.history_has(&entry)? => Ok(Some(entry)),
            _ => Ok(None),
        }
    }

    /// Those of `commits` that copy a commit that reviewers took out, each with its entry.
    pub(super) fn copies_of_taken_out(&self, commits: &[CommitId]) -> Result<HashMap<CommitId, &Entry>> {
        let taken_out = match self.taken_out.get() {
            Some(known) => known,
            None => TakenOut::read(self.project).map(|read| self.taken_out.get_or_init(|| read))?,
        };
        taken_out.copies_among(&self.project.repo, commits)
    }

    /// Like `has_commit`, but a commit that was reverted counts too.
    pub fn has_ever_had_commit(&self, source: &CommitId) -> Result<bool> {
        for entry in self.project.store.entries_that_brought(source)? {
            if self.history_has(&entry)? {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
