//! The last rung of the ladder: replaying a branch with the rules, once git has found a conflict.

use std::collections::BTreeSet;

use super::{Halt, Replay, Replayed};
use crate::conflicts;
use crate::model::{CommitId, Strategy};

impl Replay<'_> {
    /// Puts the branch on `tip`. The rules never change a result that git can reach without them.
    pub(in crate::train) fn onto(self, tip: &CommitId) -> Result<Replayed, Halt> {
        let (files, mut note) = match self.clone().without_rules(tip)? {
            Replayed::Conflict { files, note } => (files, note),
            arrived => return Ok(arrived),
        };
        if files.iter().any(|file| conflicts::is_open_to_rules(self.policy, file)) {
            if self.policy.conflicts.auto {
                return Ok(self.with_rules(tip)?.unwrap_or(Replayed::Conflict { files, note }));
            }
            if conflicts::would_settle_if_on(&self.project.repo, self.policy, self.merge_whole_branch(tip)?.merged)? {
                note += if note.is_empty() { "" } else { "; " };
                note += "auto = true under [conflicts] in .land.toml would have settled it by keeping both sides";
            }
        }
        Ok(Replayed::Conflict { files, note })
    }

    /// It is `None` if the rules settle nothing.
    ///
    /// The rules judge the branch's net change, since commit by commit they could be led into what they would refuse
    /// as a whole. The author's commits are kept if they come to the same tree.
    fn with_rules(mut self, tip: &CommitId) -> Result<Option<Replayed>, Halt> {
        self.resolved = Some(BTreeSet::new());
        let mut one_by_one = self.clone();
        let net = self.net_change(tip)?;
        if self.resolved.as_ref().is_none_or(BTreeSet::is_empty) {
            return Ok(None);
        }
        if self.unlanded.has_merges {
            return self
                .in_one_commit(tip, net, "it contains merge commits, so its net change is one commit")
                .map(Some);
        }
        if let Ok(tree) = &net {
            self.note_changes_taken_back(tip, &self.project.repo.scaffold_commit(tree, &[])?)?;
            if self.strategy() == Strategy::Rebase
                && let Ok(picked) = one_by_one.pick_each(tip, true)?
                && !picked.is_folded
                && self.project.repo.tree_of(&picked.tip)? == *tree
            {
                return Ok(Some(self.arrived(tip, picked.tip, picked.rewritten)?));
            }
        }
        self.in_one_commit(tip, net, "its commits conflict one by one but not as a whole, so it is one commit")
            .map(Some)
    }
}
