//! Three-way merges that touch no worktree, index or ref.

mod drivers;

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use gix::bstr::{BString, ByteSlice};
use gix::objs::Kind;
use nix::sys::signal::Signal;
use tempfile::TempDir;

use self::drivers::Drivers;
pub use self::drivers::Remark;
use super::command::{Git, failure};
use super::fault::Fault;
use super::repo::Repo;
use crate::error::{IoContext, Result};
use crate::model::{CommitId, TreeId};
use crate::process::Output;
use crate::text::unique_name;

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

/// A merge, and what the merge drivers did in it.
pub struct Outcome {
    pub merged: Merged,
    pub remarks: Vec<Remark>,
}

pub struct Merger<'a> {
    repo: &'a Repo,
    drivers: OnceCell<Drivers>,
}

/// `merge-tree` reads attributes from its worktree, and that must not be anyone's own.
struct Scratch {
    folder: TempDir,
    files: PathBuf,
}

impl Scratch {
    fn new(repo: &Repo) -> Result<Self> {
        let merges = repo.scratch_dir().join("merges");
        std::fs::create_dir_all(&merges).doing("create", &merges)?;
        let folder = TempDir::new_in(&merges).doing("create a folder in", &merges)?;
        let files = folder.path().join("files");
        std::fs::create_dir(&files).doing("create", &files)?;
        Ok(Self { folder, files })
    }

    fn git(&self, repo: &Repo) -> Git {
        Git::at(repo.common_dir(), Some(&self.files)).env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }
}

impl<'a> Merger<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, drivers: OnceCell::new() }
    }

    /// Applies the change from `base` to `theirs` on top of `ours`.
    pub fn apply(&self, base: &CommitId, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        Ok(self.outcome_of_applying(base, ours, theirs)?.merged)
    }

    /// Merges two commits from the bases that their history gives.
    pub fn merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        Ok(self.outcome_of_merging(ours, theirs)?.merged)
    }

    pub fn outcome_of_applying(&self, base: &CommitId, ours: &CommitId, theirs: &CommitId) -> Result<Outcome, Fault> {
        let repo = self.repo;
        let (base_tree, our_tree, their_tree) = (repo.tree_of(base)?, repo.tree_of(ours)?, repo.tree_of(theirs)?);
        if let Some(tree) = repo.merge_disjoint(&base_tree, &our_tree, &their_tree)? {
            return Ok(Outcome { merged: Merged::Clean(tree), remarks: Vec::new() });
        }
        // `merge-tree --merge-base` is newer than the oldest git that we support.
        let root = [repo.scaffold_commit(&base_tree, &[])?];
        self.outcome_of_merging(&repo.scaffold_commit(&our_tree, &root)?, &repo.scaffold_commit(&their_tree, &root)?)
    }

    pub fn outcome_of_merging(&self, ours: &CommitId, theirs: &CommitId) -> Result<Outcome, Fault> {
        let scratch = Scratch::new(self.repo)?;
        self.write_attributes(ours, theirs, &scratch.files)?;
        let mut outcome = self.attempt(&scratch, ours, theirs, false);
        let is_clean =
            |outcome: &Result<Outcome, Fault>| matches!(outcome, Ok(Outcome { merged: Merged::Clean(_), .. }));
        if !is_clean(&outcome) && !self.drivers()?.is_empty() {
            // A driver may be a script of the project, which needs the project's files around it.
            let git = scratch.git(self.repo).config("core.sparseCheckout=false");
            git.args(["read-tree", "--reset", "-u", ours.as_str()]).run()?;
            outcome = self.attempt(&scratch, ours, theirs, false);
        }
        // Only a conflict is tried again, so that the setting never alters a clean merge.
        if outcome.is_ok() && !is_clean(&outcome) && self.user_renormalizes()? {
            let renormalized = self.attempt(&scratch, ours, theirs, true);
            if is_clean(&renormalized) {
                return renormalized;
            }
        }
        outcome
    }

    fn attempt(
        &self,
        scratch: &Scratch,
        ours: &CommitId,
        theirs: &CommitId,
        renormalize: bool,
    ) -> Result<Outcome, Fault> {
        let (drivers, folder) = (self.drivers()?, scratch.folder.path());
        let mut has_died = false;
        loop {
            let records = TempDir::new_in(folder).doing("create a folder in", folder)?;
            let git = drivers.watched(scratch.git(self.repo), records.path()).merge_tree_with(renormalize);
            let output = git.args([ours.as_str(), theirs.as_str()]).output()?;
            if let Some(merged) = read_merge(&output) {
                return Ok(Outcome { merged, remarks: drivers.remarks(self.repo, records.path())? });
            }
            if !gave_up(&output) || !self.machine_can_merge(scratch, ours, theirs)? {
                return Err(failure("merge-tree", &output).into());
            }
            if has_died {
                return Err(Fault::Input(format!(
                    "git merges other commits, but dies on these: {}",
                    output.complaint()
                )));
            }
            has_died = true;
        }
    }

    /// Whether git can read our side of the merge, and merge and store a made-up file as large as those in it.
    fn machine_can_merge(&self, scratch: &Scratch, ours: &CommitId, theirs: &CommitId) -> Result<bool> {
        let repo = self.repo;
        // In a partial clone a merge may need the remote.
        if repo
            .git()
            .args(["config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"])
            .ask()?
            .is_some()
        {
            return Ok(false);
        }
        let mut largest = 0;
        for change in repo.changes(Some(&repo.tree_of(theirs)?), &repo.tree_of(ours)?)? {
            if let Some(file) = change.new.filter(|entry| !entry.mode.is_commit()) {
                largest = largest.max(repo.read_blob(file.id)?.len());
            }
        }
        let middle = String::from_iter((0..=largest / 16).map(|_| unique_name() + "\n"));
        let commit = |first: &str, last: &str, parents: &[CommitId]| {
            let blob = repo.write_object(Kind::Blob, format!("{first}\n-\n{middle}-\n{last}\n").as_bytes())?;
            let tree = repo.write_object(Kind::Tree, &[b"100644 trial\0", blob.as_bytes()].concat())?;
            repo.scaffold_commit(&TreeId::from_bytes(tree.as_bytes()), parents)
        };
        let root = [commit("", "", &[])?];
        let merged = scratch.git(repo).merge_commits(&commit("ours", "", &root)?, &commit("", "theirs", &root)?);
        Ok(merged.is_ok())
    }

    fn drivers(&self) -> Result<&Drivers> {
        match self.drivers.get() {
            Some(drivers) => Ok(drivers),
            None => Drivers::configured(self.repo).map(|drivers| self.drivers.get_or_init(|| drivers)),
        }
    }

    fn user_renormalizes(&self) -> Result<bool> {
        let answer = self.repo.git().args(["config", "--type=bool", "--get", "merge.renormalize"]).ask()?;
        Ok(answer.is_some_and(|answer| answer.text() == "true"))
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

/// `None` if git made no merge. Exit status 1 also stands for some errors; only a conflict comes with a tree.
fn read_merge(output: &Output) -> Option<Merged> {
    let mut records = output.records().into_iter();
    let tree = TreeId::parse(&records.next()?)?;
    match output.status.code()? {
        0 => Some(Merged::Clean(tree)),
        1 => Some(Merged::conflict(tree, records)),
        _ => None,
    }
}

/// Git ended by itself, rather than by a signal from outside.
fn gave_up(output: &Output) -> bool {
    output.status.signal().is_none_or(|signal| signal == Signal::SIGABRT as i32 || signal == Signal::SIGSEGV as i32)
}

impl Git {
    /// `merge-tree`, with the user's settings that would change its result overruled.
    pub fn merge_tree(self) -> Self {
        self.merge_tree_with(false)
    }

    fn merge_tree_with(self, renormalize: bool) -> Self {
        ["merge.renames=true", "merge.directoryRenames=conflict", &format!("merge.renormalize={renormalize}")]
            .into_iter()
            .fold(self, Self::config)
            .args(["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z"])
    }

    pub fn merge_commits(self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        let output = self.merge_tree().args([ours.as_str(), theirs.as_str()]).output()?;
        read_merge(&output).ok_or_else(|| failure("merge-tree", &output))
    }

    pub fn has_merge_drivers(self) -> Result<bool> {
        Ok(self.args(["config", "--get-regexp", r"^merge\..*\.driver$"]).ask()?.is_some())
    }
}
