//! What main has of each entry of a request. This reads the files, and `land_core::pull_request` compares their lines.

use std::collections::HashSet;

use gix::bstr::ByteSlice;
use land_core::pull_request::{Fate, FileHistory, Proposal, Trace};

use super::Proposer;
use super::outcome::last_merged;
use crate::error::Result;
use crate::git::{Change, Merged, Repo, TreeEntry};
use crate::model::{CommitId, Entry, Shipping};
use crate::project::Project;
use crate::queue::Reviewed;
use crate::train::removed::{commits_of, origin_of};

/// The commits that an entry's change is compared with.
struct Scene<'a> {
    proposed: &'a CommitId,
    /// Main without the request.
    before_merge: &'a CommitId,
    merged: &'a CommitId,
}

impl Proposer<'_> {
    /// The fate of each entry of a proposal whose final `head` was merged as `merged`.
    ///
    /// Of one that has shipped whole, `files` are those that show it.
    pub(super) fn review(
        &self,
        proposal: &Proposal,
        head: &CommitId,
        merged: &CommitId,
        main: &CommitId,
    ) -> Result<Vec<Reviewed>> {
        let Some(base) = self.base_of(proposal, main)? else { return Ok(Vec::new()) };
        let before_merge = &self.main_before(merged, head, &base)?;
        let mut reviewed = Vec::new();
        for entry in self.entries_of(proposal, &base)? {
            let scene = Scene { proposed: &proposal.staging, before_merge, merged };
            let mut found = self.fate_in(&scene, entry.landed_change())?;
            // A later commit of main may have brought it after all.
            if found.0 != Fate::Shipped && merged != main {
                let later = self.fate_in(&Scene { merged: main, ..scene }, entry.landed_change())?;
                found = if later.0 == Fate::Shipped { later } else { found };
            }
            let dropped = if found.0 == Fate::Edited { self.dropped_commits(&scene, &entry)? } else { Vec::new() };
            reviewed.push(Reviewed { entry, fate: found.0, files: found.1, dropped });
        }
        Ok(reviewed)
    }

    fn dropped_commits(&self, scene: &Scene<'_>, entry: &Entry) -> Result<Vec<CommitId>> {
        let mut dropped = Vec::new();
        for commit in commits_of(self.project, entry)? {
            if let [parent] = self.project.repo.commit(&commit)?.parents.as_slice()
                && self.fate_in(scene, Some([parent, &commit]))?.0 == Fate::TakenOut
            {
                dropped.push(commit);
            }
        }
        Ok(dropped)
    }

    /// Whether main has much of what the proposal adds to some file.
    pub(super) fn has_part_of(&self, proposal: &Proposal, main: &CommitId) -> Result<bool> {
        let repo = &self.project.repo;
        let Some(base) = self.base_of(proposal, main)?.filter(|base| base != main) else { return Ok(false) };
        let tree = repo.tree_of(main)?;
        for Change { path, old, new } in repo.changes(Some(&repo.tree_of(&base)?), &repo.tree_of(&proposal.staging)?)? {
            let on_main = repo.entry_at(&tree, path.as_bstr())?;
            if on_main != old {
                let [before, after, merged] = &[text(repo, old)?, text(repo, new)?, text(repo, on_main)?];
                let file = FileHistory { before, after, proposed: after, on_main: before, merged };
                if on_main == new || file.has_most_additions() {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Those that it lists, and those that it stands for without a commit of their own.
    fn entries_of(&self, proposal: &Proposal, base: &CommitId) -> Result<Vec<Entry>> {
        let Project { repo, store } = self.project;
        let earlier = last_merged(self.project, &proposal.staging)?.map(|merged| merged.outcome);
        let graph = repo.graph(&[&proposal.staging], &Vec::from_iter([base].into_iter().chain(&earlier)))?;
        let mut entries = store.entries_landed_among(&graph.reachable_from(&proposal.staging))?;
        for &id in &proposal.entries {
            if entries.iter().all(|entry| entry.id != id) {
                entries.push(store.entry(id)?);
            }
        }
        // The last release did not record which of staging's commits an earlier request had shipped.
        entries.retain(|entry| entry.shipping != Some(Shipping::Shipped) || proposal.entries.contains(&entry.id));
        Ok(entries)
    }

    /// Main's last commit before a merge. After a rebase that is before all the copies of the request's commits.
    fn main_before(&self, merged: &CommitId, head: &CommitId, base: &CommitId) -> Result<CommitId> {
        let repo = &self.project.repo;
        let origins = self.origins(head, base)?;
        for commit in repo.first_parents(base, merged)?.into_iter().rev().skip(1) {
            if !origins.contains(&origin_of(repo, &commit)?) {
                return Ok(commit);
            }
        }
        Ok(base.clone())
    }

    /// Of the change from one commit to another.
    fn fate_in(&self, scene: &Scene<'_>, change: Option<[&CommitId; 2]>) -> Result<(Fate, Vec<String>)> {
        let repo = &self.project.repo;
        let (from, to) = match change {
            Some([from, to]) if repo.has_object(to.as_str())? => (from, to),
            _ => return Ok((Fate::Shipped, Vec::new())),
        };
        let (mut traces, mut files) = (Vec::new(), Vec::new());
        for change in repo.changes(Some(&repo.tree_of(from)?), &repo.tree_of(to)?)? {
            if let Some(trace) = trace_of(repo, scene, &change)? {
                traces.push(trace);
                files.push(change.path.to_string());
            }
        }
        let changes_nothing = |from: &CommitId, to: &CommitId| -> Result<bool> {
            let applied = self.merger().apply(from, scene.merged, to)?;
            Ok(matches!(applied, Merged::Clean(tree) if tree == repo.tree_of(scene.merged)?))
        };
        // Git follows renames and knows where a line stands, so where it is sure it has the last word.
        let fate = match Fate::of(&traces) {
            Fate::Shipped => return Ok((Fate::Shipped, files)),
            _ if changes_nothing(from, to)? => return Ok((Fate::Shipped, files)),
            Fate::Edited if changes_nothing(to, from)? => Fate::TakenOut,
            fate => fate,
        };
        let differing = files.into_iter().zip(traces).filter(|(_, trace)| *trace != Trace::Whole);
        Ok((fate, differing.map(|(file, _)| file).collect()))
    }
}

/// It is `None` if a later entry of the request has undone or replaced the change.
fn trace_of(repo: &Repo, scene: &Scene<'_>, Change { path, old, new }: &Change) -> Result<Option<Trace>> {
    let at = |commit| repo.entry_at(&repo.tree_of(commit)?, path.as_bstr());
    let (proposed, merged) = (at(scene.proposed)?, at(scene.merged)?);
    if proposed == *old {
        return Ok(None);
    }
    if merged == proposed || merged.is_none() && was_moved(repo, scene, proposed)? {
        return Ok(Some(Trace::Whole));
    }
    let file = FileHistory {
        before: &text(repo, *old)?,
        after: &text(repo, *new)?,
        proposed: &text(repo, proposed)?,
        on_main: &text(repo, at(scene.before_merge)?)?,
        merged: &text(repo, merged)?,
    };
    let by_contents = if merged == *old { Trace::Gone } else { Trace::Rewritten };
    Ok(file.trace().or((proposed == *new).then_some(by_contents)))
}

/// Whether main has the very same file under another name.
fn was_moved(repo: &Repo, scene: &Scene<'_>, file: Option<TreeEntry>) -> Result<bool> {
    let changes = repo.changes(Some(&repo.tree_of(scene.proposed)?), &repo.tree_of(scene.merged)?)?;
    let added: HashSet<_> =
        changes.iter().filter(|change| change.old.is_none()).filter_map(|change| Some(change.new?.id)).collect();
    Ok(file.is_some_and(|file| added.contains(&file.id)))
}

fn text(repo: &Repo, file: Option<TreeEntry>) -> Result<Vec<u8>> {
    file.filter(|file| file.mode.is_blob_or_symlink()).map_or(Ok(Vec::new()), |file| repo.read_blob(file.id))
}
