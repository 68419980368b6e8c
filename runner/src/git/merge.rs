//! Three-way merges that touch no worktree, index or ref.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use gix::bstr::{BString, ByteSlice};
use tempfile::TempDir;

use super::command::{Git, failure};
use super::repo::Repo;
use crate::error::{IoContext, Result};
use crate::model::{CommitId, TreeId};

#[derive(Debug, Clone)]
pub enum Merged {
    Clean(TreeId),
    /// The tree holds conflict markers.
    Conflict {
        tree: TreeId,
        files: Vec<String>,
    },
}

impl Merged {
    /// From the names that git lists. Where a file meets a folder, git calls the file `path~COMMIT`.
    pub fn conflict(tree: TreeId, names: impl Iterator<Item = String>) -> Self {
        let real = |name: String| match name.rsplit_once('~') {
            Some((path, side)) if CommitId::parse(side).is_some() => path.to_owned(),
            _ => name,
        };
        Self::Conflict { tree, files: Vec::from_iter(BTreeSet::from_iter(names.map(real))) }
    }
}

pub struct Merger<'a> {
    repo: &'a Repo,
    has_drivers: OnceCell<bool>,
}

impl<'a> Merger<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, has_drivers: OnceCell::new() }
    }

    /// Applies the change from `base` to `theirs` on top of `ours`.
    pub fn apply(&self, base: &CommitId, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        let repo = self.repo;
        let (base_tree, our_tree, their_tree) = (repo.tree_of(base)?, repo.tree_of(ours)?, repo.tree_of(theirs)?);
        if let Some(tree) = repo.merge_disjoint(&base_tree, &our_tree, &their_tree)? {
            return Ok(Merged::Clean(tree));
        }
        // `merge-tree --merge-base` is newer than the oldest git that we support.
        let root = [repo.scaffold_commit(&base_tree, &[])?];
        self.merge(&repo.scaffold_commit(&our_tree, &root)?, &repo.scaffold_commit(&their_tree, &root)?)
    }

    /// Merges two commits from the bases that their history gives.
    pub fn merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        // `merge-tree` reads attributes from its worktree, and that must not be anyone's own.
        let scratch = self.repo.scratch_dir().join("merges");
        std::fs::create_dir_all(&scratch).doing("create", &scratch)?;
        let folder = TempDir::new_in(&scratch).doing("create a folder in", &scratch)?;
        let files = folder.path().join("files");
        std::fs::create_dir(&files).doing("create", &files)?;
        let git = || Git::at(self.repo.common_dir(), Some(&files)).env("GIT_INDEX_FILE", folder.path().join("index"));

        self.write_attributes(ours, theirs, &files)?;
        let merged = git().merge_commits(ours, theirs);
        if matches!(merged, Ok(Merged::Clean(_))) || !self.has_drivers()? {
            return merged;
        }
        // A driver may be a script of the project, which needs the project's files around it.
        git().config("core.sparseCheckout=false").args(["read-tree", "--reset", "-u", ours.as_str()]).run()?;
        git().merge_commits(ours, theirs)
    }

    fn has_drivers(&self) -> Result<bool> {
        if let Some(&known) = self.has_drivers.get() {
            return Ok(known);
        }
        self.repo.git().has_merge_drivers().map(|found| *self.has_drivers.get_or_init(|| found))
    }

    /// Writes our side's `.gitattributes` for each folder in which the two sides differ.
    fn write_attributes(&self, ours: &CommitId, theirs: &CommitId, files: &Path) -> Result<()> {
        let our_tree = self.repo.tree_of(ours)?;
        let mut folders = BTreeSet::from([BString::default()]);
        for change in self.repo.changes(Some(&our_tree), &self.repo.tree_of(theirs)?)? {
            folders.extend(change.path.find_iter("/").map(|slash| change.path[..=slash].into()));
        }
        let stays_inside =
            |folder: &&BString| !folder.starts_with(b"/") && !folder.split_str("/").any(|name| name == b"..");
        for folder in folders.iter().filter(stays_inside) {
            let name = [folder.as_slice(), b".gitattributes"].concat();
            if let Some(entry) = self.repo.entry_at(&our_tree, name.as_bstr())?.filter(|entry| entry.mode.is_blob()) {
                let (path, bytes) = (files.join(OsStr::from_bytes(&name)), self.repo.read_blob(entry.id)?);
                std::fs::create_dir_all(files.join(OsStr::from_bytes(folder)))
                    .and_then(|()| std::fs::write(&path, bytes))
                    .doing("write", &path)?;
            }
        }
        Ok(())
    }
}

impl Git {
    /// `merge-tree`, with the user's settings that would change its result overruled.
    pub fn merge_tree(self) -> Self {
        ["merge.renames=true", "merge.directoryRenames=conflict", "merge.renormalize=false"]
            .into_iter()
            .fold(self, Self::config)
            .args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"])
    }

    pub fn merge_commits(self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        let output = self.merge_tree().args([ours.as_str(), theirs.as_str()]).output()?;
        let mut records = output.records().into_iter();
        // Exit status 1 also stands for some errors; only a conflict comes with a tree.
        match (output.status.code(), records.next().and_then(|hex| TreeId::parse(&hex))) {
            (Some(0), Some(tree)) => Ok(Merged::Clean(tree)),
            (Some(1), Some(tree)) => Ok(Merged::conflict(tree, records)),
            _ => Err(failure("merge-tree", &output)),
        }
    }

    pub fn has_merge_drivers(self) -> Result<bool> {
        Ok(self.args(["config", "--get-regexp", r"^merge\..*\.driver$"]).ask()?.is_some())
    }
}
