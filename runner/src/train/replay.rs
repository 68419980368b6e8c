//! Puts one branch's commits on top of a tip.

use std::collections::BTreeSet;

use crate::error::Result;
use crate::git::{Commit, Committer, Merged, Merger, Repo};
use crate::model::{CommitId, Entry, Strategy, TreeId};
use crate::text::some_of;

use super::regenerate::Regenerator;

/// The part of a branch that has yet to land.
pub(super) struct Unlanded {
    /// Parents first.
    pub commits: Vec<CommitId>,
    /// The newest of its commits that have landed or ride ahead, under whatever hashes.
    pub landed_heads: Vec<CommitId>,
    pub has_merges: bool,
}

pub(super) enum Replayed {
    /// The new tip, with anything about it that its author would not expect.
    At(CommitId, Option<String>),
    Conflict {
        files: Vec<String>,
        note: Option<String>,
    },
}

pub(super) struct Replay<'a> {
    pub repo: &'a Repo,
    pub merger: &'a Merger<'a>,
    pub committer: &'a Committer<'a>,
    pub regenerator: &'a Regenerator<'a>,
    pub entry: &'a Entry,
    pub unlanded: &'a Unlanded,
    pub notes: Vec<String>,
}

pub(super) const ALREADY_THERE: &str = "its changes were already on staging, so it added no commit";

/// Short of the whole rest of a branch.
const MOST_TAKEN_AS_ONE: usize = 32;

struct Picked {
    tip: CommitId,
    /// Some commits applied only together.
    is_folded: bool,
    /// The tip had what some commits change.
    dropped_any: bool,
}

type Settled = Result<TreeId, Vec<String>>;

impl Replay<'_> {
    pub(super) fn onto(mut self, tip: &CommitId, strategy: Strategy) -> Result<Replayed> {
        let Unlanded { commits, has_merges, .. } = self.unlanded;
        let keeps_commits = strategy == Strategy::Rebase || (strategy == Strategy::Squash && commits.len() == 1);
        let (tree, why_one_commit) = if *has_merges {
            (self.net_change(tip)?, "it contains merge commits, so its net change is one commit")
        } else {
            let tree = match self.pick_each(tip, keeps_commits)? {
                Ok(picked) => {
                    self.note_second_thoughts(tip, &picked)?;
                    if keeps_commits && !picked.is_folded {
                        return Ok(self.arrived(tip, picked.tip));
                    }
                    Ok(self.repo.tree_of(&picked.tip)?)
                }
                Err(files) => Err(files),
            };
            (tree, "its commits conflict one by one but not as a whole, so it is one commit")
        };
        self.notes.extend((strategy == Strategy::Rebase).then(|| why_one_commit.into()));
        let new_tip = match tree {
            Err(files) => return Ok(self.conflict(files)),
            Ok(tree) if tree == self.repo.tree_of(tip)? => tip.clone(),
            Ok(tree) if strategy == Strategy::Merge => {
                let summary = self.entry.summary.as_ref().map(|summary| format!("\n{}\n", summary.trim_end()));
                let message = format!("Merge branch '{}'\n{}", self.entry.branch, summary.unwrap_or_default());
                self.committer.write_new(tree, vec![tip.clone(), self.entry.head.clone()], &message)?
            }
            Ok(tree) => self.committer.write(&Commit { tree, parents: vec![tip.clone()], ..self.squashed()? })?,
        };
        Ok(self.arrived(tip, new_tip))
    }

    fn arrived(self, tip: &CommitId, new_tip: CommitId) -> Replayed {
        self.regenerator.take_failure();
        let note = if new_tip == *tip { ALREADY_THERE.to_owned() } else { self.notes.join("; ") };
        Replayed::At(new_tip, Some(note).filter(|note| !note.is_empty()))
    }

    fn conflict(&self, files: Vec<String>) -> Replayed {
        Replayed::Conflict { files, note: self.regenerator.take_failure() }
    }

    /// The rebase: commits that become empty are dropped, and those already in place keep their hashes.
    ///
    /// The other strategies take their tree from it too. A net change would hide that a commit undoes
    /// part of an earlier one, which has landed under another hash.
    fn pick_each(&mut self, start: &CommitId, may_land: bool) -> Result<Result<Picked, Vec<String>>> {
        let (repo, mut rest) = (self.repo, self.unlanded.commits.as_slice());
        let (mut tip, mut dropped_any, mut is_folded) = (start.clone(), false, false);
        while let [id, later @ ..] = rest {
            let commit = repo.commit(id)?;
            let parent = commit.parents.first().unwrap_or(start).clone();
            if parent == tip {
                (tip, rest) = (id.clone(), later);
                continue;
            }
            let (taken, tree) = match self.fewest_that_apply(&parent, &tip, rest)? {
                Ok(applied) => applied,
                Err(files) => return Ok(Err(files)),
            };
            rest = &rest[taken..];
            if tree == repo.tree_of(&tip)? && (taken > 1 || commit.tree != repo.tree_of(&parent)?) {
                dropped_any = true;
                continue;
            }
            is_folded |= taken > 1;
            tip = match may_land && !is_folded {
                true => self.committer.write(&Commit { tree, parents: vec![tip], ..commit })?,
                false => repo.scaffold_commit(&tree, &[tip])?,
            };
        }
        let adds_nothing = dropped_any && repo.tree_of(&tip)? == repo.tree_of(start)?;
        Ok(Ok(Picked { tip: if adds_nothing { start.clone() } else { tip }, is_folded, dropped_any }))
    }

    /// Where a branch changes a file and changes it back, and staging has changed it too, nothing says
    /// whose word is the later. So the author is told which stands.
    fn note_second_thoughts(&mut self, tip: &CommitId, picked: &Picked) -> Result<()> {
        let repo = self.repo;
        let first = self.unlanded.commits.first().filter(|_| picked.is_folded || picked.dropped_any);
        let parents = first.map(|first| repo.commit(first)).transpose()?.map(|first| first.parents).unwrap_or_default();
        let Some(fork) = parents.into_iter().next() else { return Ok(()) };
        let (mut touched, mut before) = (BTreeSet::new(), &fork);
        for commit in &self.unlanded.commits {
            touched.extend(repo.changed_paths(std::mem::replace(&mut before, commit), commit)?);
        }
        let doubtful = &(&touched - &repo.changed_paths(&fork, &self.entry.head)?) & &repo.changed_paths(&fork, tip)?;
        let landing = repo.changed_paths(tip, &picked.tip)?;
        for (files, outcome) in
            [(&doubtful & &landing, "that undoes staging's change"), (&doubtful - &landing, "staging's change stands")]
        {
            let files = Vec::from_iter(files);
            self.notes.extend(
                (!files.is_empty()).then(|| format!("it changes {} and changes it back; {outcome}", some_of(&files))),
            );
        }
        Ok(())
    }

    /// How many of the first commits apply when taken as one, and the tree that they give.
    fn fewest_that_apply(
        &mut self,
        parent: &CommitId,
        tip: &CommitId,
        commits: &[CommitId],
    ) -> Result<Result<(usize, TreeId), Vec<String>>> {
        let mut conflicts = Vec::new();
        for (last, taken) in commits.iter().zip(1..) {
            let is_an_end = taken == 1 || taken == commits.len();
            if !is_an_end && taken > MOST_TAKEN_AS_ONE {
                continue;
            }
            let settled = match self.merger.apply(parent, tip, last)? {
                // Regenerating takes too long to try for every length.
                Merged::Conflict { .. } if !is_an_end => continue,
                merged => self.settle(tip, merged)?,
            };
            match settled {
                Ok(tree) => return Ok(Ok((taken, tree))),
                Err(files) => conflicts = files,
            }
        }
        Ok(Err(conflicts))
    }

    fn net_change(&mut self, tip: &CommitId) -> Result<Settled> {
        // With the landed heads among its parents, git finds the bases as if they had been merged.
        let parents = [std::slice::from_ref(tip), &self.unlanded.landed_heads].concat();
        let ours = self.repo.scaffold_commit(&self.repo.tree_of(tip)?, &parents)?;
        self.settle(tip, self.merger.merge(&ours, &self.entry.head)?)
    }

    fn settle(&mut self, tip: &CommitId, merged: Merged) -> Result<Settled> {
        let (tree, files) = match merged {
            Merged::Clean(tree) => return Ok(Ok(tree)),
            Merged::Conflict { tree, files } => (tree, files),
        };
        let Some(tree) = self.regenerator.settle(tip, &tree, &files)? else { return Ok(Err(files)) };
        self.notes.push(format!("a conflict in {} was settled by regenerating", some_of(&files)));
        self.notes.dedup();
        Ok(Ok(tree))
    }

    /// The first author, and every message.
    fn squashed(&self) -> Result<Commit> {
        let all = self.unlanded.commits.iter().map(|id| self.repo.commit(id)).collect::<Result<Vec<_>>>()?;
        let written: Vec<&Commit> = all.iter().filter(|commit| commit.parents.len() < 2).collect();
        let Some(&first) = written.first() else { return self.repo.commit(&self.entry.head) };
        let summary = self.entry.summary.iter().map(|summary| summary.as_bytes());
        let messages = summary.chain(written.iter().map(|commit| commit.message.as_slice()));
        let joined =
            messages.map(|message| [message.trim_ascii_end(), b"\n"].concat()).collect::<Vec<_>>().join(&b'\n');
        Ok(if written.len() == 1 { first.clone() } else { Commit { message: joined, ..first.clone() } })
    }
}
