//! Puts one branch's commits on top of a tip.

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

type Settled = Result<TreeId, Vec<String>>;

impl Replay<'_> {
    pub(super) fn onto(mut self, tip: &CommitId, strategy: Strategy) -> Result<Replayed> {
        let Unlanded { commits, has_merges, .. } = self.unlanded;
        let is_plain =
            !has_merges && (strategy == Strategy::Rebase || (strategy == Strategy::Squash && commits.len() == 1));
        if is_plain {
            match self.pick_each(tip)? {
                Ok(new_tip) => return Ok(self.arrived(tip, new_tip)),
                Err(files) if commits.len() == 1 => return Ok(self.conflict(files)),
                Err(_) => {
                    self.notes = vec!["its commits conflict one by one but not as a whole, so it is one commit".into()]
                }
            }
        } else if strategy == Strategy::Rebase {
            self.notes.push("it contains merge commits, so its net change is one commit".into());
        }
        let new_tip = match self.net_change(tip)? {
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
        let note = if new_tip == *tip { ALREADY_THERE.to_owned() } else { self.notes.join("; ") };
        Replayed::At(new_tip, Some(note).filter(|note| !note.is_empty()))
    }

    fn conflict(&self, files: Vec<String>) -> Replayed {
        Replayed::Conflict { files, note: self.regenerator.take_failure() }
    }

    /// The rebase: commits that become empty are dropped, and those already in place keep their hashes.
    fn pick_each(&mut self, start: &CommitId) -> Result<Result<CommitId, Vec<String>>> {
        let (mut tip, mut dropped_any) = (start.clone(), false);
        for id in &self.unlanded.commits {
            let commit = self.repo.commit(id)?;
            let parent = commit.parents.first().unwrap_or(start).clone();
            if parent == tip {
                tip = id.clone();
                continue;
            }
            let tree = match self.settle(&tip, self.merger.apply(&parent, &tip, id)?)? {
                Ok(tree) => tree,
                Err(files) => return Ok(Err(files)),
            };
            if tree == self.repo.tree_of(&tip)? && commit.tree != self.repo.tree_of(&parent)? {
                dropped_any = true;
            } else {
                tip = self.committer.write(&Commit { tree, parents: vec![tip], ..commit })?;
            }
        }
        let adds_nothing = dropped_any && self.repo.tree_of(&tip)? == self.repo.tree_of(start)?;
        Ok(Ok(if adds_nothing { start.clone() } else { tip }))
    }

    fn net_change(&mut self, tip: &CommitId) -> Result<Settled> {
        let Unlanded { commits, landed_heads, has_merges } = self.unlanded;
        let first = commits.first().map(|first| self.repo.commit(first)).transpose()?;
        let merged = match first.as_ref().and_then(|first| first.parents.first()).filter(|_| !has_merges) {
            Some(fork) => self.merger.apply(fork, tip, &self.entry.head)?,
            None => {
                // With the landed heads among its parents, git finds the bases as if they had been merged.
                let parents = [std::slice::from_ref(tip), landed_heads].concat();
                self.merger.merge(&self.repo.scaffold_commit(&self.repo.tree_of(tip)?, &parents)?, &self.entry.head)?
            }
        };
        self.settle(tip, merged)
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
