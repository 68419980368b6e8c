//! What the files say of a branch's commits, where the queue has no record of them.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use land_runner::Result;
use land_runner::config::Policy;
use land_runner::conflicts::settle_by_rule;
use land_runner::git::{Committer, MergeReport, Merged, Merger, Remark, Repo, is_in_conflict};
use land_runner::model::{CommitId, TreeId};
use land_runner::text::some_of;

/// A commit that gives back what a branch's commits, picked one by one, would take from the target.
pub struct Repair {
    pub commit: CommitId,
    pub files: Vec<String>,
}

pub(super) struct Comparison<'a> {
    repo: &'a Repo,
    merger: Merger<'a>,
    onto: &'a CommitId,
}

impl<'a> Comparison<'a> {
    pub(super) fn with(repo: &'a Repo, onto: &'a CommitId) -> Self {
        Self { repo, merger: Merger::new(repo), onto }
    }

    pub(super) fn parent_of(&self, commit: &CommitId) -> Result<Option<CommitId>> {
        Ok(self.repo.commit(commit)?.parents.into_iter().next())
    }

    /// The commits whose very change the target has under other hashes: one for one, or the first
    /// few as a squash. `commits` are the branch's, parents first.
    pub(super) fn landed_among(&self, commits: &[CommitId], is_linear: bool) -> Result<Vec<CommitId>> {
        let (repo, onto) = (self.repo, self.onto);
        let Some(head) = commits.last() else { return Ok(Vec::new()) };
        // After a revert, that a change was once made proves nothing.
        let mut theirs = Vec::new();
        if !repo.has_revert_between(head, onto)? {
            let graph = repo.graph(&[onto], &[head])?;
            for commit in graph.reachable_from(onto) {
                if let Some([parent, ..]) = graph.parents(&commit) {
                    theirs.push(Step { files: repo.changed_paths(parent, &commit)?, parent: parent.clone(), commit });
                }
            }
        }

        let mut landed = Vec::new();
        for commit in commits {
            if let [parent] = repo.commit(commit)?.parents.as_slice()
                && self.is_among(&theirs, parent, commit)?
            {
                landed.push(commit.clone());
            }
        }
        let Some(fork) = self.parent_of(&commits[0])?.filter(|_| is_linear) else { return Ok(landed) };
        let changed_there = repo.changed_paths(&fork, onto)?;
        let mut landed_tree = repo.tree_of(&fork)?;
        for (position, commit) in commits.iter().enumerate() {
            // Commits that add up to nothing are the author's own, such as one that is empty on purpose.
            let tree = repo.tree_of(commit)?;
            if tree == landed_tree || tree == repo.tree_of(&fork)? {
                continue;
            }
            let may_be_there = repo.changed_paths(&fork, commit)?.is_subset(&changed_there);
            if self.is_among(&theirs, &fork, commit)? || (may_be_there && self.gives(&fork, commit, onto, onto)?) {
                landed.extend_from_slice(&commits[..=position]);
                landed_tree = tree;
            }
        }
        Ok(landed)
    }

    /// Git's patch ids will not do for this: they overlook white space, and where in a file a change is.
    fn is_among(&self, steps: &[Step], old: &CommitId, new: &CommitId) -> Result<bool> {
        let files = self.repo.changed_paths(old, new)?;
        for step in steps.iter().filter(|step| !files.is_empty() && step.files == files) {
            if self.gives(old, new, &step.parent, &step.commit)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the change from `old` to `new`, made on `tip`, gives the files of `result` by no driver's whim.
    fn gives(&self, old: &CommitId, new: &CommitId, tip: &CommitId, result: &CommitId) -> Result<bool> {
        let (MergeReport { merged, remarks }, wanted) =
            (self.merger.outcome_of_applying(old, tip, new)?, self.repo.tree_of(result)?);
        Ok(remarks.is_empty() && matches!(merged, Merged::Clean(tree) if tree == wanted))
    }

    /// Picks the commits without touching a file. A conflict that the rules do not settle stays in its file.
    pub(super) fn rehearse(&self, policy: &Policy, commits: &[CommitId]) -> Result<Rehearsal> {
        let mut tip = self.onto.clone();
        let mut rehearsal = Rehearsal::default();
        for commit in commits {
            let Some(parent) = self.parent_of(commit)? else { return Ok(rehearsal) };
            let MergeReport { merged, remarks } = self.merger.outcome_of_applying(&parent, &tip, commit)?;
            let merged = settle_by_rule(self.repo, policy, merged)?.merged;
            let (tree, conflicts) = merged.parts();
            rehearsal.conflicts.extend_from_slice(conflicts);
            let before = std::mem::replace(&mut tip, self.repo.scaffold_commit(tree, &[])?);
            if !rehearsal.conflicts.is_empty() {
                // What a driver does from here on depends on how the author settles that.
                continue;
            }
            let becomes_empty = *tree == self.repo.tree_of(&before)?;
            for remark in remarks {
                if becomes_empty && remark.dropped_the_change {
                    rehearsal.overruled_drivers.insert(remark.driver);
                    rehearsal.emptied.insert(commit.clone());
                } else {
                    rehearsal.remarks.push(remark);
                }
            }
        }
        rehearsal.tree = Some(self.repo.tree_of(&tip)?);
        Ok(rehearsal)
    }

    /// `None` if the picks give what the net change from `start` to `head` gives.
    pub(super) fn repair(&self, rehearsal: &Rehearsal, start: &CommitId, head: &CommitId) -> Result<Option<Repair>> {
        let (repo, Some(picked)) = (self.repo, &rehearsal.tree) else { return Ok(None) };
        let net = self.merger.apply(start, self.onto, head)?;
        let (net, conflicts) = net.parts();
        let changes = repo.changes(Some(picked), net)?.into_iter();
        let mut edits = BTreeMap::from_iter(changes.map(|change| (change.path.to_string(), change.new)));
        let conflicts = [conflicts, &rehearsal.conflicts].concat();
        edits.retain(|path, _| !is_in_conflict(path, &conflicts));
        // A conflict in a file that the branch deletes may be a missed rename, so the merge cannot speak for its new files.
        let own = repo.changes(Some(&repo.tree_of(start)?), &repo.tree_of(head)?)?;
        if own.iter().any(|change| change.new.is_none() && is_in_conflict(&change.path.to_string(), &conflicts)) {
            for added in own.iter().filter(|change| change.old.is_none()) {
                edits.remove(&added.path.to_string());
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        let files = Vec::from_iter(edits.keys().cloned());
        let message = format!("Keep the landed change to {}\n", some_of(&files));
        let (tree, parent) = (repo.edit_tree(picked, &edits)?, repo.scaffold_commit(picked, &[])?);
        Ok(Some(Repair { commit: Committer::new(repo)?.write_new(tree, vec![parent], &message)?, files }))
    }
}

/// One commit of the target.
struct Step {
    parent: CommitId,
    commit: CommitId,
    files: BTreeSet<String>,
}

#[derive(Default)]
pub struct Rehearsal {
    /// `None` if a commit has no parent.
    tree: Option<TreeId>,
    /// The files of `tree` that are left to the author.
    conflicts: Vec<String>,
    pub remarks: Vec<Remark>,
    /// The merge drivers that would leave nothing of a commit, so that git would drop it.
    pub overruled_drivers: BTreeSet<String>,
    /// The commits of which they would leave nothing.
    pub(super) emptied: HashSet<CommitId>,
}
