//! Puts one branch's commits on top of a tip.

use std::collections::{BTreeSet, HashMap, HashSet};

mod rules;

use super::lineage::parent_heads;
use super::regenerate::{Regenerated, Regeneration, RegenerationKey};
use crate::config::Policy;
use crate::conflicts::{self, ByRule};
use crate::error::{Error, Result};
use crate::git::{Commit, Committer, Fault, MergeReport, Merged, Merger, Remark, is_in_conflict};
use crate::model::{CommitId, Entry, Strategy, TreeId};
use crate::project::Project;
use crate::text::some_of;

/// The part of a branch that has yet to land.
#[derive(Default)]
pub(super) struct Unlanded {
    /// Parents first.
    pub commits: Vec<CommitId>,
    /// The newest of its commits that have landed or ride ahead, under whatever hashes.
    pub landed_heads: Vec<CommitId>,
    pub has_merges: bool,
    /// Its history has commits that a person removed from main, so it must not become a parent of anything that lands.
    pub has_removed_commits: bool,
}

/// Why a replay could not be finished.
pub(super) enum Halt {
    Git(Fault),
    /// It needs this regeneration, which has no result yet.
    NotRegenerated(Box<Regeneration>),
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Git(fault)
    }
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Git(error.into())
    }
}

pub(super) enum Replayed {
    At(Arrival),
    Conflict { files: Vec<String>, note: String },
}

pub(super) struct Arrival {
    pub tip: CommitId,
    /// Anything about it that its author would not expect.
    pub notes: Vec<String>,
    /// Each of the author's commits that got a new hash, with that hash.
    pub rewritten: Vec<(CommitId, CommitId)>,
    /// The files in which a conflict was settled by rule.
    pub resolved: Vec<String>,
}

impl Arrival {
    pub(super) fn already_at(tip: &CommitId) -> Self {
        let notes = vec!["its changes were already on staging, so it added no commit".into()];
        Self { tip: tip.clone(), notes, rewritten: Vec::new(), resolved: Vec::new() }
    }
}

#[derive(Clone)]
pub(super) struct Replay<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub merger: &'a Merger<'a>,
    pub committer: &'a Committer<'a>,
    pub regenerated: &'a HashMap<RegenerationKey, Regenerated>,
    /// Why the last conflict that a rule covered is still a conflict.
    pub regeneration_failure: Option<String>,
    /// Some conflict was settled by regenerating, which may have rewritten any generated file.
    pub has_regenerated: bool,
    /// The files settled by rule so far. It is `None` while the rules are not in use.
    pub resolved: Option<BTreeSet<String>>,
    pub entry: &'a Entry,
    pub unlanded: &'a Unlanded,
    pub notes: Vec<String>,
    /// Of the merges that the result is made from.
    pub remarks: Vec<Remark>,
}

/// When a commit conflicts, try squashing it with up to this many of the next commits.
/// The whole remainder of the branch is always tried too.
const MAX_COMMITS_TO_FOLD: usize = 32;

struct Picked {
    tip: CommitId,
    /// Some commits applied only together.
    is_folded: bool,
    /// The tip had what some commits change.
    dropped_any: bool,
    rewritten: Vec<(CommitId, CommitId)>,
}

/// A tree, or the files that conflict.
type Settled = Result<TreeId, Vec<String>>;

impl Replay<'_> {
    /// The first two rungs of the ladder: git with the user's drivers, and `[[regenerate]]`.
    fn without_rules(mut self, tip: &CommitId) -> Result<Replayed, Halt> {
        let (repo, strategy) = (&self.project.repo, self.strategy());
        let Unlanded { commits, has_merges, .. } = self.unlanded;
        if *has_merges {
            let tree = self.net_change(tip)?;
            if let Ok(tree) = &tree {
                self.note_changes_taken_back(tip, &repo.scaffold_commit(tree, &[])?)?;
            }
            return self.in_one_commit(tip, tree, "it contains merge commits, so its net change is one commit");
        }
        let keeps_commits = strategy == Strategy::Rebase || (strategy == Strategy::Squash && commits.len() == 1);
        let picked = match self.pick_each(tip, keeps_commits)? {
            Ok(picked) => picked,
            Err(files) => return Ok(self.conflict(files)),
        };
        let picked_tree = repo.tree_of(&picked.tip)?;
        if let Some(tree) = self.correction(tip, &picked.tip)? {
            if let Ok(tree) = &tree {
                self.note_changes_taken_back(tip, &repo.scaffold_commit(tree, &[])?)?;
            }
            return self.in_one_commit(
                tip,
                tree,
                "its commits differ one by one from its net change, so it is one commit",
            );
        }
        if picked.is_folded || picked.dropped_any {
            self.note_changes_taken_back(tip, &picked.tip)?;
        }
        if keeps_commits && !picked.is_folded {
            return Ok(self.arrived(tip, picked.tip, picked.rewritten)?);
        }
        self.in_one_commit(
            tip,
            Ok(picked_tree),
            "its commits conflict one by one but not as a whole, so it is one commit",
        )
    }

    fn strategy(&self) -> Strategy {
        match self.policy.train.strategy {
            // A merge would bring the whole history along.
            Strategy::Merge if self.unlanded.has_removed_commits || self.entry.backports.is_some() => Strategy::Rebase,
            chosen => chosen,
        }
    }

    fn in_one_commit(mut self, tip: &CommitId, tree: Settled, why: &str) -> Result<Replayed, Halt> {
        let tree = match tree {
            Ok(tree) => tree,
            Err(files) => return Ok(self.conflict(files)),
        };
        if tree == self.project.repo.tree_of(tip)? {
            return Ok(self.arrived(tip, tip.clone(), Vec::new())?);
        }
        if self.strategy() == Strategy::Merge {
            let summary = self.entry.summary.as_ref().map(|summary| format!("\n{}\n", summary.trim_end()));
            let message = format!("Merge branch '{}'\n{}", self.entry.branch, summary.unwrap_or_default());
            let merge = self.committer.authored_now(tree, vec![tip.clone(), self.entry.head.clone()], &message);
            let merge = self.committer.write(&merge)?;
            return Ok(self.arrived(tip, merge, Vec::new())?);
        }
        if self.strategy() == Strategy::Rebase {
            self.notes.push(why.into());
        }
        let squash = self.committer.write(&Commit { tree, parents: vec![tip.clone()], ..self.squashed()? })?;
        let rewritten = self.unlanded.commits.iter().map(|old| (old.clone(), squash.clone())).collect();
        Ok(self.arrived(tip, squash, rewritten)?)
    }

    /// A change that is nowhere, because a merge driver dropped it, has not landed.
    fn arrived(mut self, tip: &CommitId, new_tip: CommitId, rewritten: Vec<(CommitId, CommitId)>) -> Result<Replayed> {
        self.regeneration_failure = None;
        let dropped = self.remarks.iter().filter(|remark| remark.dropped_the_change);
        let dropped = BTreeSet::from_iter(dropped.map(|remark| remark.file.clone()));
        if !dropped.is_empty() && self.project.repo.tree_of(tip)? == self.project.repo.tree_of(&new_tip)? {
            return Ok(self.conflict(Vec::from_iter(dropped)));
        }
        if new_tip == *tip {
            return Ok(Replayed::At(Arrival::already_at(tip)));
        }
        self.notes.extend(self.words_on_drivers());
        let resolved = Vec::from_iter(self.resolved.unwrap_or_default());
        if !resolved.is_empty() {
            self.notes.push(format!("a conflict in {} was settled by keeping both sides", some_of(&resolved)));
        }
        Ok(Replayed::At(Arrival { tip: new_tip, notes: self.notes, rewritten, resolved }))
    }

    fn conflict(&self, files: Vec<String>) -> Replayed {
        let causes = Vec::from_iter(self.regeneration_failure.clone().into_iter().chain(self.words_on_drivers()));
        Replayed::Conflict { files, note: causes.join("; ") }
    }

    fn words_on_drivers(&self) -> Option<String> {
        let words = Vec::from_iter(BTreeSet::from_iter(self.remarks.iter().map(|remark| &remark.words)));
        if words.is_empty() { None } else { Some(some_of(&words)) }
    }

    /// The rebase: commits that become empty are dropped, and those already in place keep their hashes.
    ///
    /// The other strategies take their tree from it too, so that all of them land the same files.
    fn pick_each(&mut self, start: &CommitId, may_land: bool) -> Result<Result<Picked, Vec<String>>, Halt> {
        let (repo, mut rest) = (&self.project.repo, self.unlanded.commits.as_slice());
        let mut picked = Picked { tip: start.clone(), is_folded: false, dropped_any: false, rewritten: Vec::new() };
        while let [id, later @ ..] = rest {
            let commit = repo.commit(id)?;
            let parent = commit.parents.first().unwrap_or(start).clone();
            if parent == picked.tip {
                (picked.tip, rest) = (id.clone(), later);
                continue;
            }
            let (taken, tree) = match self.fewest_that_apply(&parent, &picked.tip, rest)? {
                Ok(applied) => applied,
                Err(files) => return Ok(Err(files)),
            };
            rest = &rest[taken..];
            if tree == repo.tree_of(&picked.tip)? && (taken > 1 || commit.tree != repo.tree_of(&parent)?) {
                picked.dropped_any = true;
                continue;
            }
            picked.is_folded |= taken > 1;
            if may_land && !picked.is_folded {
                picked.tip = self.committer.write(&Commit { tree, parents: vec![picked.tip], ..commit })?;
                picked.rewritten.push((id.clone(), picked.tip.clone()));
            } else {
                picked.tip = repo.scaffold_commit(&tree, &[picked.tip])?;
            }
        }
        if picked.dropped_any && repo.tree_of(&picked.tip)? == repo.tree_of(start)? {
            picked.tip = start.clone();
        }
        Ok(Ok(picked))
    }

    /// Where the unlanded commits begin.
    fn fork(&self) -> Result<Option<CommitId>> {
        let Some(first) = self.unlanded.commits.first() else { return Ok(None) };
        Ok(self.project.repo.commit(first)?.parents.into_iter().next())
    }

    /// The branch's net change on the tip, if picking its commits has given something else.
    ///
    /// Picked one by one, a commit that makes a peer's change too comes to nothing, and the commit
    /// that takes it back then undoes the peer's. Only a child may do that, to its own parent.
    fn correction(&mut self, tip: &CommitId, picked: &CommitId) -> Result<Option<Settled>, Halt> {
        let Some(fork) = self.fork()?.filter(|_| self.unlanded.commits.len() > 1) else { return Ok(None) };
        let mut net = self.merger.outcome_of_applying(&fork, tip, &self.entry.head)?;
        if self.differences(&net.merged, picked)?.is_empty() {
            return Ok(None);
        }
        if let Some(parent) = self.landed_parent(tip, |head| self.merger.outcome_of_applying(&fork, tip, head))? {
            net = self.merger.outcome_of_applying(&parent, tip, &self.entry.head)?;
            if self.differences(&net.merged, picked)?.is_empty() {
                return Ok(None);
            }
        }
        self.notes.clear();
        self.remarks.clear();
        Ok(Some(self.settle(tip, net)?))
    }

    /// The files in which a merge is sure of another result than the picked one.
    fn differences(&self, merged: &Merged, picked: &CommitId) -> Result<Vec<String>> {
        let (tree, unsure) = merged.parts();
        let repo = &self.project.repo;
        let changes = repo.changes(Some(tree), &repo.tree_of(picked)?)?;
        let is_generated = |path: &String| self.has_regenerated && self.policy.is_generated(path);
        let paths = changes.iter().map(|change| change.path.to_string());
        Ok(paths.filter(|path| !is_in_conflict(path, unsure) && !is_generated(path)).collect())
    }

    /// The newest commit that the branch was stacked on, and all of whose change the tip has under other hashes.
    fn landed_parent(
        &self,
        tip: &CommitId,
        put_on_tip: impl Fn(&CommitId) -> Result<MergeReport, Fault>,
    ) -> Result<Option<CommitId>, Fault> {
        let tree = self.project.repo.tree_of(tip)?;
        // A subtree's commits cannot be merged by themselves.
        let related = self.related_commits()?;
        for head in parent_heads(self.project, &self.entry.branch, &self.unlanded.commits)? {
            if !related.contains(&head) {
                continue;
            }
            let MergeReport { merged, remarks } = put_on_tip(&head)?;
            if remarks.is_empty() && matches!(merged, Merged::Clean(merged) if merged == tree) {
                return Ok(Some(head));
            }
        }
        Ok(None)
    }

    /// Where a branch changes a file and changes it back, and staging has changed it too, the author is told which stands.
    fn note_changes_taken_back(&mut self, tip: &CommitId, result: &CommitId) -> Result<()> {
        let repo = &self.project.repo;
        let Some(fork) = self.fork()? else { return Ok(()) };
        let (mut touched, mut before) = (BTreeSet::new(), &fork);
        for commit in &self.unlanded.commits {
            touched.extend(repo.changed_paths(std::mem::replace(&mut before, commit), commit)?);
        }
        let doubtful = &(&touched - &repo.changed_paths(&fork, &self.entry.head)?) & &repo.changed_paths(&fork, tip)?;
        let landing = repo.changed_paths(tip, result)?;
        for (files, outcome) in [
            (&doubtful & &landing, "that undoes staging's change, which it was stacked on"),
            (&doubtful - &landing, "staging's change stands"),
        ] {
            if !files.is_empty() {
                self.notes
                    .push(format!("it changes {} and changes it back; {outcome}", some_of(&Vec::from_iter(files))));
            }
        }
        Ok(())
    }

    /// How many of the first commits apply when taken as one, and the tree that they give.
    fn fewest_that_apply(
        &mut self,
        parent: &CommitId,
        tip: &CommitId,
        commits: &[CommitId],
    ) -> Result<Result<(usize, TreeId), Vec<String>>, Halt> {
        let (mut conflicts, earlier_remarks) = (Vec::new(), self.remarks.len());
        for (last, taken) in commits.iter().zip(1..) {
            let is_an_end = taken == 1 || taken == commits.len();
            if !is_an_end && taken > MAX_COMMITS_TO_FOLD {
                continue;
            }
            let outcome = self.merger.outcome_of_applying(parent, tip, last)?;
            // Regenerating takes too long to try for every length.
            if !is_an_end && matches!(outcome.merged, Merged::Conflict { .. }) {
                continue;
            }
            self.remarks.truncate(earlier_remarks);
            match self.settle(tip, outcome)? {
                Ok(tree) => return Ok(Ok((taken, tree))),
                Err(files) => conflicts = files,
            }
        }
        Ok(Err(conflicts))
    }

    fn net_change(&mut self, tip: &CommitId) -> Result<Settled, Halt> {
        self.settle(tip, self.merge_whole_branch(tip)?)
    }

    fn merge_whole_branch(&self, tip: &CommitId) -> Result<MergeReport, Fault> {
        let repo = &self.project.repo;
        // With the landed heads among its parents, git finds the bases as if they had been merged.
        let mut parents = [std::slice::from_ref(tip), &self.unlanded.landed_heads].concat();
        let mut ours = repo.scaffold_commit(&repo.tree_of(tip)?, &parents)?;
        if let Some(parent) = self.landed_parent(tip, |head| self.merger.outcome_of_merging(&ours, head))? {
            parents.push(parent);
            ours = repo.scaffold_commit(&repo.tree_of(tip)?, &parents)?;
        }
        self.merger.outcome_of_merging(&ours, &self.entry.head)
    }

    fn settle(&mut self, tip: &CommitId, MergeReport { mut merged, remarks }: MergeReport) -> Result<Settled, Halt> {
        self.remarks.extend(remarks);
        // The rules leave generated files alone. They go first, so that a regenerate command meets no markers.
        if let Some(resolved_so_far) = &mut self.resolved {
            let ByRule { merged: rest, resolved } = conflicts::settle_by_rule(&self.project.repo, self.policy, merged)?;
            resolved_so_far.extend(resolved);
            merged = rest;
        }
        let (tree, files) = match merged {
            Merged::Clean(tree) => return Ok(Ok(tree)),
            Merged::Conflict { tree, files, .. } => (tree, files),
        };
        let Some(regeneration) = Regeneration::of_conflict(&self.project.repo, self.policy, tip, &tree, &files)? else {
            return Ok(Err(files));
        };
        let tree = match self.regenerated.get(regeneration.key()) {
            Some(Regenerated::Settled(tree)) => tree.clone(),
            Some(Regenerated::Failed(words)) => {
                self.regeneration_failure = Some(words.clone());
                return Ok(Err(files));
            }
            Some(Regenerated::OutOfOrder(_)) | None => return Err(Halt::NotRegenerated(Box::new(regeneration))),
        };
        self.has_regenerated = true;
        self.notes.push(format!("a conflict in {} was settled by regenerating", some_of(&files)));
        self.notes.dedup();
        Ok(Ok(tree))
    }

    /// The unlanded commits, without the history of other projects that they merge in.
    fn related_commits(&self) -> Result<HashSet<CommitId>> {
        let mut foreign = HashSet::new();
        for id in &self.unlanded.commits {
            if self.project.repo.commit(id)?.parents.iter().all(|parent| foreign.contains(parent)) {
                foreign.insert(id);
            }
        }
        Ok(self.unlanded.commits.iter().filter(|id| !foreign.contains(id)).cloned().collect())
    }

    /// The first author, and every message.
    fn squashed(&self) -> Result<Commit> {
        let (repo, related) = (&self.project.repo, self.related_commits()?);
        let own = self.unlanded.commits.iter().filter(|id| related.contains(id));
        let all = own.map(|id| repo.commit(id)).collect::<Result<Vec<_>>>()?;
        let written: Vec<&Commit> = all.iter().filter(|commit| commit.parents.len() < 2).collect();
        let Some(&first) = written.first() else { return repo.commit(&self.entry.head) };
        let summary = self.entry.summary.iter().map(|summary| summary.as_bytes());
        let messages = summary.chain(written.iter().map(|commit| commit.message.as_slice()));
        let joined =
            messages.map(|message| [message.trim_ascii_end(), b"\n"].concat()).collect::<Vec<_>>().join(&b'\n');
        Ok(if written.len() == 1 { first.clone() } else { Commit { message: joined, ..first.clone() } })
    }
}
