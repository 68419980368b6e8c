//! The commits of a pull request: staging's unshipped work, replayed on main.

use std::collections::{HashMap, HashSet};

use super::Proposer;
use crate::conflicts::{ByRule, settle_by_rule};
use crate::error::Result;
use crate::git::{Commit, Committer, Graph, Merged};
use crate::model::{CommitId, Entry, TreeId};
use crate::text::some_of;
use crate::train::backport::has_landed_own_merges;

/// What staging has beyond some commits.
pub(super) struct Work {
    staging: CommitId,
    graph: Graph,
    /// The entries among it that added commits, by their last commit.
    entries: HashMap<CommitId, Entry>,
}

/// One change of staging, to be made again as one commit.
struct Step {
    commit: CommitId,
    /// The commit that it was made on. The first commit of a history has none.
    on: Option<CommitId>,
    /// The author's own last commit, if the step is an entry that landed as a merge.
    merged: Option<CommitId>,
}

impl Work {
    pub(super) fn beyond(proposer: &Proposer<'_>, staging: &CommitId, bases: &[&CommitId]) -> Result<Self> {
        let graph = proposer.project.repo.graph(&[staging], bases)?;
        let mut entries = HashMap::new();
        for entry in proposer.project.store.entries_landed_among(&graph.reachable_from(staging))? {
            if let Some(landed) = entry.landed().filter(|landed| !landed.is_empty()) {
                entries.insert(landed.commit.clone(), entry);
            }
        }
        Ok(Self { staging: staging.clone(), graph, entries })
    }

    /// Parents first.
    pub(super) fn commits(&self) -> Vec<CommitId> {
        self.graph.reachable_from(&self.staging)
    }

    /// In the order in which they landed.
    pub(super) fn entries(&self) -> Vec<Entry> {
        self.commits().iter().filter_map(|commit| self.entries.get(commit).cloned()).collect()
    }

    /// The author's last commit, if `commit` is the merge by which an entry landed.
    fn merged_by(&self, commit: &CommitId) -> Option<&CommitId> {
        let [on, head] = self.graph.parents(commit)? else { return None };
        let entry = self.entries.get(commit)?;
        (entry.landed()?.on == *on && entry.head == *head).then_some(head)
    }

    /// Whether it has a merge that took main in.
    pub(super) fn has_merges_of_main(&self, proposer: &Proposer<'_>) -> Result<bool> {
        let carried = self.carried_by_merges(proposer)?;
        let takes_main_in = |id| self.graph.is_merge(id) && self.merged_by(id).is_none() && !carried.contains(id);
        Ok(self.commits().iter().any(takes_main_in))
    }

    /// The authors' own commits of the entries that landed as merges.
    fn carried_by_merges(&self, proposer: &Proposer<'_>) -> Result<HashSet<CommitId>> {
        let mut carried = HashSet::new();
        for (commit, entry) in &self.entries {
            if let Some((head, landed)) = self.merged_by(commit).zip(entry.landed()) {
                carried.extend(proposer.project.repo.graph(&[head], &[&landed.on])?.reachable_from(head));
            }
        }
        Ok(carried)
    }

    fn steps(&self, proposer: &Proposer<'_>) -> Result<Vec<Step>> {
        let carried = self.carried_by_merges(proposer)?;
        let mut steps = Vec::new();
        for commit in self.commits().into_iter().filter(|commit| !carried.contains(commit)) {
            let (parents, merged) = (self.graph.parents(&commit).unwrap_or_default(), self.merged_by(&commit).cloned());
            if parents.len() < 2 || merged.is_some() {
                steps.push(Step { on: parents.first().cloned(), commit, merged });
            }
        }
        Ok(steps)
    }

    /// The tree of `start` with the work made again on it, and the files that the rules settled.
    ///
    /// It is `None` after a conflict, and if an author has merged main by hand, since that merge may hold work too.
    pub(super) fn tree_on(&self, proposer: &Proposer<'_>, start: &CommitId) -> Result<Option<(TreeId, Vec<String>)>> {
        let repo = &proposer.project.repo;
        for entry in self.entries.values() {
            if has_landed_own_merges(repo, entry)? {
                return Ok(None);
            }
        }
        let (mut tip, mut all_resolved) = (start.clone(), Vec::new());
        for Step { commit, on, .. } in self.steps(proposer)? {
            let Some(on) = on else { return Ok(None) };
            let applied = proposer.merger().apply(&on, &tip, &commit)?;
            let ByRule { merged: Merged::Clean(tree), resolved } = settle_by_rule(repo, proposer.policy, applied)?
            else {
                return Ok(None);
            };
            tip = repo.scaffold_commit(&tree, &[])?;
            all_resolved.extend(resolved);
        }
        Ok(Some((repo.tree_of(&tip)?, all_resolved)))
    }

    /// Replays the work on `start`, and gives the last commit, which has exactly staging's tree.
    ///
    /// A commit that conflicts with main is left to that last commit, which then has it as staging settled it.
    pub(super) fn replay_on(&self, proposer: &Proposer<'_>, start: &CommitId) -> Result<CommitId> {
        let (repo, merger) = (&proposer.project.repo, proposer.merger());
        let committer = Committer::new(repo)?;
        let (mut tip, mut left_over) = (start.clone(), Vec::new());
        for Step { commit: id, on, merged } in self.steps(proposer)? {
            let mut commit = repo.commit(&id)?;
            if on.as_ref() == Some(&tip) && merged.is_none() {
                tip = id;
                continue;
            }
            // A merge becomes a plain commit, since its author's history may have work that has shipped.
            if let Some(head) = &merged {
                commit.author = repo.commit(head)?.author;
            }
            match on.map(|on| merger.apply(&on, &tip, &id)).transpose()? {
                Some(Merged::Clean(tree)) if tree == repo.tree_of(&tip)? => {}
                Some(Merged::Clean(tree)) => tip = committer.write(&Commit { tree, parents: vec![tip], ..commit })?,
                Some(Merged::Conflict { .. }) | None => left_over.push(commit),
            }
        }
        let tree = repo.tree_of(&self.staging)?;
        if tree == repo.tree_of(&tip)? {
            return Ok(tip);
        }
        let target = &proposer.policy.target;
        let message = match left_over.as_slice() {
            [only] => return Ok(committer.write(&Commit { tree, parents: vec![tip], ..only.clone() })?),
            [] => format!("Settle conflicts with {} as {} did\n", target.main, target.staging),
            several => {
                let subjects = Vec::from_iter(several.iter().map(Commit::subject));
                format!("Add the work that conflicted with {}\n\n{}\n", target.main, some_of(&subjects))
            }
        };
        committer.write_new(tree, vec![tip], &message)
    }
}
