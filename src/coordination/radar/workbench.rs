//! A temporary object store in front of the repository's own, so that radar leaves not even an object behind.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::error::IoContext;
use land_runner::git::{Git, Merged, Repo, Worktree};
use land_runner::model::{CommitId, TreeId};
use tempfile::TempDir;

use super::footprint::{GitPath, folders_of};
use super::parallel;
use super::sides::{Edit, on_disk, unjudgeable};

/// Fewer are not worth a git of their own; more would let its memory grow.
const MERGES_IN_A_BATCH: std::ops::RangeInclusive<usize> = 16..=256;
/// `fast-import` needs a name to commit under. It is reset before git would write it.
const UNWRITTEN_REF: &str = "refs/land/radar";

pub struct Workbench {
    common_dir: PathBuf,
    folder: TempDir,
}

/// A commit to be made: its parent's tree, changed by `fast-import` commands.
pub struct Draft {
    pub parent: CommitId,
    pub commands: Vec<u8>,
}

impl Draft {
    pub fn of_tree(parent: &CommitId, tree: &TreeId) -> Self {
        Self { parent: parent.clone(), commands: format!("M 040000 {tree} \"\"\n").into_bytes() }
    }
}

/// C-style quotes, which every git command that reads paths by the line accepts.
fn quoted(path: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(path.iter().map(spell)))
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, bytes))
        .doing("write", path)
}

impl Workbench {
    /// With staging's `.gitattributes` for the paths that may be merged, as the train would have them.
    pub fn new<'a>(repo: &Repo, staging: &CommitId, paths: impl Iterator<Item = &'a GitPath>) -> Result<Self> {
        let parent = repo.scratch_dir().join("merges");
        let folder = std::fs::create_dir_all(&parent)
            .and_then(|()| TempDir::new_in(&parent))
            .doing("create a folder in", &parent)?;
        let bench = Self { common_dir: repo.common_dir().to_owned(), folder };
        let real_objects = quoted(repo.common_dir().join("objects").as_os_str().as_bytes());
        write(&bench.path("objects/info/alternates"), format!("{real_objects}\n").as_bytes())?;
        std::fs::create_dir(bench.path("files")).doing("create", bench.path("files"))?;

        let tree = repo.tree_of(staging)?;
        let folders =
            BTreeSet::from_iter(paths.flat_map(|path| folders_of(path)).map(|folder| [folder, b"/"].concat()));
        for folder in folders.into_iter().chain([Vec::new()]) {
            let name = [&folder[..], b".gitattributes"].concat();
            let place = Path::new(OsStr::from_bytes(&name));
            let stays_inside = place.components().all(|part| matches!(part, std::path::Component::Normal(_)));
            if let Some(entry) =
                repo.entry_at(&tree, name[..].into())?.filter(|entry| stays_inside && entry.mode.is_blob())
            {
                write(&bench.path("files").join(place), &repo.read_blob(entry.id)?)?;
            }
        }
        Ok(bench)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn writing_here(&self, git: Git) -> Git {
        git.env("GIT_OBJECT_DIRECTORY", self.path("objects")).config("core.fsync=none").config("core.compression=0")
    }

    pub fn git(&self) -> Git {
        self.writing_here(Git::at(&self.common_dir, Some(&self.path("files"))))
            .env("GIT_INDEX_FILE", self.path("index"))
    }

    /// The commands that make these edits, with the files stored as `git add` would store them.
    pub fn commands_for(&self, worktree: &Worktree, edits: &[(&GitPath, &Edit)]) -> Result<Vec<u8>> {
        let files = edits.iter().filter(|(_, edit)| matches!(edit, Edit::File { .. }));
        let listing = String::from_iter(files.map(|(path, _)| quoted(path) + "\n"));
        let git = self.writing_here(worktree.git()).config("core.safecrlf=false").args([
            "hash-object",
            "-w",
            "--stdin-paths",
        ]);
        let ids = if listing.is_empty() { String::new() } else { git.input(listing).run()?.text() };
        let (mut ids, mut deletions, mut writes) = (ids.lines(), Vec::new(), Vec::new());
        for (path, edit) in edits {
            let name = quoted(path);
            match edit {
                Edit::Deleted => deletions.extend(format!("D {name}\n").bytes()),
                Edit::File { executable } => {
                    let id = ids.next().ok_or_else(|| unjudgeable("git hash-object left out a file"))?;
                    writes.extend(format!("M {} {id} {name}\n", if *executable { 755 } else { 644 }).bytes());
                }
                Edit::Submodule { commit } => writes.extend(format!("M 160000 {commit} {name}\n").bytes()),
                Edit::Link => {
                    let link = on_disk(worktree, path);
                    let target = link.read_link().doing("read", &link)?.into_os_string();
                    writes.extend(format!("M 120000 inline {name}\ndata {}\n", target.len()).bytes());
                    writes.extend(target.as_bytes().iter().chain(b"\n"));
                }
            }
        }
        // A file may take the place of a folder, or the other way round.
        Ok([deletions, writes].concat())
    }

    /// All in one spawn.
    pub fn commit(&self, drafts: &[Draft]) -> Result<Vec<CommitId>> {
        if drafts.is_empty() {
            return Ok(Vec::new());
        }
        let (mut script, now) = (Vec::new(), Timestamp::now().0 / 1000);
        for Draft { parent, commands } in drafts {
            let committer = format!("committer land <land@localhost> {now} +0000");
            script.extend(format!("commit {UNWRITTEN_REF}\nmark :1\n{committer}\ndata 0\nfrom {parent}\n").bytes());
            script.extend(commands);
            script.extend(format!("\nget-mark :1\nreset {UNWRITTEN_REF}\n\n").bytes());
        }
        script.extend(b"done\n");
        let git = self.git().config("fastimport.unpackLimit=0").args(["fast-import", "--quiet", "--done"]);
        let commits = Vec::from_iter(git.input(script).run()?.text().lines().filter_map(CommitId::parse));
        if commits.len() == drafts.len() { Ok(commits) } else { Err(unjudgeable("git fast-import left out a commit")) }
    }

    /// Merges each pair from the base that its history gives.
    pub fn merge(&self, staging: &CommitId, pairs: &[[CommitId; 2]]) -> Result<Vec<Result<Merged>>> {
        let merged = self.merge_in_batches(pairs);
        let has_conflict = merged.iter().any(|merged| !matches!(merged, Ok(Merged::Clean(_))));
        if !has_conflict || self.path("index").exists() || !self.git().has_merge_drivers()? {
            return Ok(merged);
        }
        // A merge driver may be a script of the project, which needs the project's files around it.
        self.git().config("core.sparseCheckout=false").args(["read-tree", "--reset", "-u", staging.as_str()]).run()?;
        Ok(self.merge_in_batches(pairs))
    }

    fn merge_in_batches(&self, pairs: &[[CommitId; 2]]) -> Vec<Result<Merged>> {
        let size =
            pairs.len().div_ceil(parallel::threads()).clamp(*MERGES_IN_A_BATCH.start(), *MERGES_IN_A_BATCH.end());
        let merge_batch = |batch: &&[[CommitId; 2]]| -> Vec<Result<Merged>> {
            match self.merge_together(batch) {
                Some(merged) => merged.into_iter().map(Ok).collect(),
                // One pair that git cannot merge ends its batch, and git 2.38 takes no batches.
                None => batch.iter().map(|[ours, theirs]| self.git().merge_commits(ours, theirs)).collect(),
            }
        };
        parallel::map(&Vec::from_iter(pairs.chunks(size)), merge_batch).into_iter().flatten().collect()
    }

    fn merge_together(&self, pairs: &[[CommitId; 2]]) -> Option<Vec<Merged>> {
        let input = String::from_iter(pairs.iter().map(|[ours, theirs]| format!("{ours} {theirs}\n")));
        let output = self.git().merge_tree().arg("--stdin").input(input).run().ok()?;
        let read = |answer: &str| {
            let mut fields = answer.split('\0');
            match (fields.next()?, TreeId::parse(fields.next()?)?) {
                ("1", tree) => Some(Merged::Clean(tree)),
                ("0", tree) => Some(Merged::conflict(tree, fields.map(str::to_owned))),
                _ => None,
            }
        };
        let merged: Vec<Merged> =
            String::from_utf8_lossy(&output.stdout).split_terminator("\0\0").map(read).collect::<Option<_>>()?;
        (merged.len() == pairs.len()).then_some(merged)
    }
}
