//! What each worktree holds that has not landed, read without touching its index.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use land_runner::Project;
use land_runner::git::{Edit, Graph, Repo, Worktree};
use land_runner::model::CommitId;
use land_runner::os;

use super::footprint::{Footprint, GitPath};
use crate::coordination::work;
use crate::error::{Error, Result, Unjudgeable};

pub type Edits = BTreeMap<GitPath, Edit>;

pub struct Side {
    pub name: String,
    pub worktree: Worktree,
    pub head: CommitId,
    /// The commit after which its work begins.
    pub start: CommitId,
    /// Its commits since then, parents first.
    pub commits: Vec<CommitId>,
    commit_set: HashSet<CommitId>,
    pub edits: Edits,
    /// All of its work, committed or not.
    pub footprint: Footprint,
}

pub fn on_disk(worktree: &Worktree, path: &[u8]) -> PathBuf {
    worktree.path.join(os::os_str(path))
}

pub fn read_edits(worktree: &Worktree) -> Result<Edits> {
    if !worktree.is_present() {
        return Err(Unjudgeable::FolderMissing { folder: worktree.path.to_path_buf() }.into());
    } else if worktree.operation() == Some("rebase") {
        return Err(Unjudgeable::Rebasing.into());
    }
    worktree.uncommitted_edits()?.ok_or_else(|| Error::from(Unjudgeable::OpenConflicts))
}

fn changes(repo: &Repo, old: &CommitId, new: &CommitId) -> Result<impl Iterator<Item = (GitPath, bool)>> {
    let changes = repo.changes(Some(&repo.tree_of(old)?), &repo.tree_of(new)?)?;
    Ok(changes.into_iter().map(|change| (change.path.into(), change.new.is_none())))
}

/// What has landed since `start`.
pub fn footprint_of_staging(repo: &Repo, start: &CommitId, staging: &CommitId) -> Result<Footprint> {
    let tree = repo.tree_of(staging)?;
    Ok(Footprint::new(changes(repo, start, staging)?, |folder| matches!(repo.entry_at(&tree, folder.into()), Ok(None))))
}

impl Side {
    /// `graph` has the commits that staging lacks.
    pub fn read(
        project: &Project,
        graph: &Graph,
        staging: &CommitId,
        name: &str,
        worktree: &Worktree,
        edits: Edits,
    ) -> Result<Self> {
        let head = worktree.head.clone().ok_or_else(|| Error::from(Unjudgeable::NoCommit))?;
        let start = work::start_in(project, graph, &head, staging)?;
        let start = start.ok_or_else(|| Error::from(Unjudgeable::UnrelatedHistory))?;
        let landed = HashSet::<CommitId>::from_iter(graph.reachable_from(&start));
        let commits = Vec::from_iter(graph.reachable_from(&head).into_iter().filter(|commit| !landed.contains(commit)));
        let commit_set = commits.iter().cloned().collect();
        let (name, worktree) = (name.to_owned(), worktree.clone());
        let side = Self { name, worktree, head, start, commits, commit_set, edits, footprint: Footprint::default() };
        Ok(Self { footprint: side.footprint_since(&project.repo, &side.start)?, ..side })
    }

    pub fn footprint_since(&self, repo: &Repo, base: &CommitId) -> Result<Footprint> {
        let edited = self.edits.iter().map(|(path, edit)| (path.clone(), *edit == Edit::Deleted));
        // A folder that is emptied but still on disk is gone for git.
        let is_gone = |folder: &[u8]| !has_files(&on_disk(&self.worktree, folder));
        Ok(Footprint::new(changes(repo, base, &self.head)?.chain(edited), is_gone))
    }

    /// The newest unlanded commit that both have, if one is stacked on the other.
    pub fn last_shared_with(&self, other: &Self) -> Option<&CommitId> {
        self.commits.iter().rfind(|commit| other.commit_set.contains(commit))
    }
}

fn has_files(folder: &std::path::Path) -> bool {
    let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_type().is_ok_and(|kind| !kind.is_dir()) || has_files(&entry.path()))
}
