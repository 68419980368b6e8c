//! Three-way merges that touch no worktree, index or ref.

mod drivers;

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use gix::bstr::ByteSlice;
use gix::objs::Kind;
use gix::objs::tree::EntryMode;
use tempfile::TempDir;

use self::drivers::Drivers;
pub use self::drivers::Remark;
use super::command::{Git, failure};
use super::fault::Fault;
use super::objects::object_id;
use super::repo::Repo;
use super::trees::TreeEntry;
use crate::error::{Error, GitError, IoContext, Result};
use crate::model::{CommitId, TreeId};
use crate::os::{self, Signal};
use crate::process::{Limit, Output};
use crate::text::unique_name;

/// The result of a merge.
#[derive(Debug, Clone)]
pub enum Merged {
    Clean(TreeId),
    /// The tree holds conflict markers.
    Conflict {
        tree: TreeId,
        files: Vec<String>,
        versions: BTreeMap<String, Versions>,
    },
}

/// What a conflicting file was before the merge. A version is `None` where there was no such file.
#[derive(Debug, Clone, Copy, Default)]
pub struct Versions {
    pub base: Option<TreeEntry>,
    pub ours: Option<TreeEntry>,
    pub theirs: Option<TreeEntry>,
}

/// Whether `path` belongs to the conflict in one of `files`. Git moves a file that conflicts with a folder aside, as `path~COMMIT`.
pub fn is_in_conflict(path: &str, files: &[String]) -> bool {
    let mut rests = files.iter().filter_map(|file| path.strip_prefix(file.as_str()));
    rests.any(|rest| rest.is_empty() || rest.starts_with(['~', '/']))
}

impl Merged {
    /// The tree, and the files that conflict in it.
    pub fn parts(&self) -> (&TreeId, &[String]) {
        match self {
            Self::Clean(tree) => (tree, &[]),
            Self::Conflict { tree, files, .. } => (tree, files),
        }
    }

    /// Reads git's records of the form `MODE OBJECT STAGE<tab>NAME`. It is `None` if one has another form.
    pub(super) fn read_conflict(tree: TreeId, records: impl Iterator<Item = String>) -> Option<Self> {
        let mut files = BTreeSet::new();
        let mut versions = BTreeMap::<String, Versions>::new();
        for record in records {
            let (facts, name) = record.split_once('\t')?;
            let [mode, id, stage] = Vec::from_iter(facts.split(' '))[..] else { return None };
            let entry = TreeEntry { mode: EntryMode::try_from(mode.as_bytes()).ok()?, id: object_id(id).ok()? };
            let of_file = versions.entry(name.to_owned()).or_default();
            match stage {
                "1" => of_file.base = Some(entry),
                "2" => of_file.ours = Some(entry),
                _ => of_file.theirs = Some(entry),
            }
            // Where a file meets a folder, git calls the file `path~COMMIT`.
            files.insert(match name.rsplit_once('~') {
                Some((path, side)) if CommitId::parse(side).is_some() => path.to_owned(),
                _ => name.to_owned(),
            });
        }
        Some(Self::Conflict { tree, files: Vec::from_iter(files), versions })
    }
}

/// A merge, and what the merge drivers did in it.
pub struct MergeReport {
    pub merged: Merged,
    pub remarks: Vec<Remark>,
}

/// Merges commits as the user's own git would, with their merge drivers.
pub struct Merger<'a> {
    repo: &'a Repo,
    drivers: Rc<OnceCell<Drivers>>,
    limit: Limit<'a>,
}

/// `merge-tree` reads attributes from its worktree, and that must not be anyone's own.
struct Scratch {
    folder: TempDir,
    files: PathBuf,
}

/// Makes a temporary folder in the cache, with an empty `files` in it for git to use as its worktree.
pub(super) fn merge_folder(repo: &Repo) -> Result<TempDir> {
    let merges = repo.scratch_dir().join("merges");
    std::fs::create_dir_all(&merges).doing("create", &merges)?;
    let folder = TempDir::new_in(&merges).doing("create a folder in", &merges)?;
    let files = folder.path().join("files");
    std::fs::create_dir(&files).doing("create", &files)?;
    Ok(folder)
}

/// Writes below `files` each `.gitattributes` of `tree` that bears on one of `paths`.
pub(super) fn write_attributes<'a>(
    repo: &Repo,
    tree: &TreeId,
    paths: impl Iterator<Item = &'a [u8]>,
    files: &Path,
) -> Result<()> {
    let mut folders = BTreeSet::from([&b""[..]]);
    for path in paths {
        folders.extend(path.find_iter("/").map(|slash| &path[..=slash]));
    }
    let stays_inside = |folder: &&[u8]| !folder.starts_with(b"/") && !folder.split_str("/").any(|name| name == b"..");
    for folder in folders.into_iter().filter(stays_inside) {
        let name = [folder, b".gitattributes"].concat();
        if let Some(entry) = repo.entry_at(tree, name.as_bstr())?.filter(|entry| entry.mode.is_blob()) {
            let path = files.join(os::os_str(&name));
            let bytes = repo.read_blob(entry.id)?;
            std::fs::create_dir_all(files.join(os::os_str(folder)))
                .and_then(|()| std::fs::write(&path, bytes))
                .doing("write", &path)?;
        }
    }
    Ok(())
}

impl Scratch {
    fn new(repo: &Repo) -> Result<Self> {
        let folder = merge_folder(repo)?;
        let files = folder.path().join("files");
        Ok(Self { folder, files })
    }

    fn git(&self, repo: &Repo) -> Git {
        Git::at(repo.common_dir(), Some(&self.files)).env("GIT_INDEX_FILE", self.folder.path().join("index"))
    }
}

impl<'a> Merger<'a> {
    pub fn new(repo: &'a Repo) -> Self {
        Self { repo, drivers: Rc::default(), limit: Limit::default() }
    }

    /// The same merger, with this limit for each merge in which a driver or a filter may run.
    pub fn within<'b>(&self, limit: Limit<'b>) -> Merger<'b>
    where
        'a: 'b,
    {
        Merger { repo: self.repo, drivers: Rc::clone(&self.drivers), limit }
    }

    /// Applies the change from `base` to `theirs` on top of `ours`.
    pub fn apply(&self, base: &CommitId, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        Ok(self.outcome_of_applying(base, ours, theirs)?.merged)
    }

    /// Merges two commits from the bases that their history gives.
    pub fn merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        Ok(self.outcome_of_merging(ours, theirs)?.merged)
    }

    pub fn outcome_of_applying(
        &self,
        base: &CommitId,
        ours: &CommitId,
        theirs: &CommitId,
    ) -> Result<MergeReport, Fault> {
        let repo = self.repo;
        let base_tree = repo.tree_of(base)?;
        let our_tree = repo.tree_of(ours)?;
        let their_tree = repo.tree_of(theirs)?;
        if let Some(tree) = repo.merge_disjoint(&base_tree, &our_tree, &their_tree)? {
            return Ok(MergeReport { merged: Merged::Clean(tree), remarks: Vec::new() });
        }
        // `merge-tree --merge-base` is newer than the oldest git that we support.
        let root = [repo.scaffold_commit(&base_tree, &[])?];
        self.outcome_of_merging(&repo.scaffold_commit(&our_tree, &root)?, &repo.scaffold_commit(&their_tree, &root)?)
    }

    pub fn outcome_of_merging(&self, ours: &CommitId, theirs: &CommitId) -> Result<MergeReport, Fault> {
        let scratch = Scratch::new(self.repo)?;
        let our_tree = self.repo.tree_of(ours)?;
        let changes = self.repo.changes(Some(&our_tree), &self.repo.tree_of(theirs)?)?;
        write_attributes(self.repo, &our_tree, changes.iter().map(|change| change.path.as_slice()), &scratch.files)?;
        let mut outcome = self.attempt(&scratch, ours, theirs, false);
        if matches!(&outcome, Err(Fault::Driver(error)) if error.is_cut_short()) {
            return outcome;
        }
        let is_clean =
            |outcome: &Result<MergeReport, Fault>| matches!(outcome, Ok(MergeReport { merged: Merged::Clean(_), .. }));
        if !is_clean(&outcome) && !self.drivers()?.is_empty() {
            // A driver may be a script of the project, which needs the project's files around it.
            scratch.git(self.repo).check_out_for_drivers(ours, self.limit).map_err(fault_of)?;
            outcome = self.attempt(&scratch, ours, theirs, false);
        }
        // Only a conflict is tried again, so that the setting never alters a clean merge.
        if outcome.is_ok() && !is_clean(&outcome) && self.repo.config_is_true("merge.renormalize")? {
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
    ) -> Result<MergeReport, Fault> {
        let drivers = self.drivers()?;
        let folder = scratch.folder.path();
        let mut has_died = false;
        loop {
            let records = TempDir::new_in(folder).doing("create a folder in", folder)?;
            let git = drivers.watched(scratch.git(self.repo), records.path()).merge_tree_with(renormalize);
            let git = git.args([ours.as_str(), theirs.as_str()]);
            // Renormalizing runs filters.
            let output = if drivers.is_empty() && !renormalize { git.output() } else { git.output_within(self.limit) };
            let output = output.map_err(|error| match error {
                Error::Git(GitError::TimedOut { limit, .. }) => {
                    Fault::Driver(drivers.overrun(records.path(), limit).unwrap_or(error))
                }
                error => fault_of(error),
            })?;
            if let Some(merged) = read_merge(&output) {
                return Ok(MergeReport { merged, remarks: drivers.remarks(self.repo, records.path())? });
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
}

/// What hangs is a program that only some merges need, so other merges can go on.
fn fault_of(error: Error) -> Fault {
    if error.is_cut_short() { Fault::Driver(error) } else { Fault::Machine(error) }
}

/// `None` if git made no merge. Exit status 1 also stands for some errors; only a conflict comes with a tree.
fn read_merge(output: &Output) -> Option<Merged> {
    let mut records = output.records().into_iter();
    let tree = TreeId::parse(&records.next()?)?;
    match output.status.code()? {
        0 => Some(Merged::Clean(tree)),
        1 => Merged::read_conflict(tree, records),
        _ => None,
    }
}

/// Git ended by itself, rather than by a signal from outside.
fn gave_up(output: &Output) -> bool {
    output.status.code().is_some() || matches!(os::fatal_signal(output.status), Some(Signal::SIGABRT | Signal::SIGSEGV))
}

impl Git {
    /// `merge-tree`, with the user's settings that would change its result overruled.
    pub(super) fn merge_tree(self) -> Self {
        self.merge_tree_with(false)
    }

    fn merge_tree_with(self, renormalize: bool) -> Self {
        ["merge.renames=true", "merge.directoryRenames=conflict", &format!("merge.renormalize={renormalize}")]
            .into_iter()
            .fold(self, Self::config)
            .args(["merge-tree", "--write-tree", "--no-messages", "-z"])
    }

    pub(super) fn merge_commits(self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        let output = self.merge_tree().args([ours.as_str(), theirs.as_str()]).output_within(Limit::default())?;
        read_merge(&output).ok_or_else(|| failure("merge-tree", &output))
    }

    /// Writes all the files of a commit to an empty worktree.
    pub(super) fn check_out_for_drivers(self, commit: &CommitId, limit: Limit<'_>) -> Result<()> {
        self.config("core.sparseCheckout=false")
            .args(["read-tree", "--reset", "-u", commit.as_str()])
            .run_within(limit)
            .map(drop)
    }
}
