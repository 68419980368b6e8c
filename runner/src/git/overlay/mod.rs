//! A temporary object store in front of the repository's own, for commits and merges that leave nothing behind.

mod commits;
mod diffs;

use std::path::PathBuf;

use tempfile::TempDir;

pub use self::commits::Draft;
pub use self::diffs::{ChangedFile, TextMerge};
use super::command::Git;
use super::merge::{Merged, merge_folder, write_attributes};
use super::repo::Repo;
use crate::error::{IoContext, Result};
use crate::model::{CommitId, TreeId};
use crate::process::Limit;

/// Reads the repository's objects, and writes new ones to a folder that goes when this is dropped.
pub struct Overlay {
    common_dir: PathBuf,
    folder: TempDir,
}

/// C-style quotes, which every git command that reads paths by the line accepts.
fn quoted(path: &[u8]) -> String {
    let spell = |&byte: &u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(path.iter().map(spell)))
}

impl Overlay {
    /// Makes one that merges `paths` by the attributes of the commit `attributes_from`.
    pub fn new<'a>(repo: &Repo, attributes_from: &CommitId, paths: impl Iterator<Item = &'a [u8]>) -> Result<Self> {
        let overlay = Self { common_dir: repo.common_dir().to_owned(), folder: merge_folder(repo)? };
        let real_objects = quoted(repo.common_dir().join("objects").as_os_str().as_encoded_bytes());
        let info = overlay.path("objects/info");
        std::fs::create_dir_all(&info)
            .and_then(|()| std::fs::write(info.join("alternates"), format!("{real_objects}\n")))
            .doing("write", info.join("alternates"))?;
        write_attributes(repo, &repo.tree_of(attributes_from)?, paths, &overlay.path("files"))?;
        Ok(overlay)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn writing_here(&self, git: Git) -> Git {
        git.env("GIT_OBJECT_DIRECTORY", self.path("objects")).config("core.fsync=none").config("core.compression=0")
    }

    fn git(&self) -> Git {
        self.writing_here(Git::at(&self.common_dir, Some(&self.path("files"))))
            .env("GIT_INDEX_FILE", self.path("index"))
    }

    /// Says whether the user has configured any merge driver.
    pub fn has_merge_drivers(&self) -> Result<bool> {
        Ok(self.git().args(["config", "--get-regexp", r"^merge\..*\.driver$"]).ask()?.is_some())
    }

    /// Says whether the user has set `merge.default` or `merge.renormalize`, which bear on every file.
    pub fn has_general_merge_settings(&self) -> Result<bool> {
        Ok(self.git().args(["config", "--get-regexp", r"^merge\.(default|renormalize)$"]).ask()?.is_some())
    }

    /// Writes all the files of a commit to the folder in which merge drivers run.
    pub fn check_out(&self, commit: &CommitId) -> Result<()> {
        self.git().check_out_for_drivers(commit, Limit::default())
    }

    /// Says whether [`Self::check_out`] has been called.
    pub fn is_checked_out(&self) -> bool {
        self.path("index").exists()
    }

    /// Merges two commits from the base that their history gives.
    pub fn merge(&self, ours: &CommitId, theirs: &CommitId) -> Result<Merged> {
        self.git().merge_commits(ours, theirs)
    }

    /// Merges each pair, all in one spawn. `None` if git fails on any, and always with git 2.38.
    pub fn merge_all(&self, pairs: &[[CommitId; 2]]) -> Option<Vec<Merged>> {
        let input = String::from_iter(pairs.iter().map(|[ours, theirs]| format!("{ours} {theirs}\n")));
        let output = self.git().merge_tree().arg("--stdin").input(input).run_within(Limit::default()).ok()?;
        let read = |answer: &str| {
            let mut fields = answer.split('\0');
            match (fields.next()?, TreeId::parse(fields.next()?)?) {
                ("1", tree) => Some(Merged::Clean(tree)),
                ("0", tree) => Merged::read_conflict(tree, fields.map(str::to_owned)),
                _ => None,
            }
        };
        let merged: Vec<Merged> =
            String::from_utf8_lossy(&output.stdout).split_terminator("\0\0").map(read).collect::<Option<_>>()?;
        if merged.len() == pairs.len() { Some(merged) } else { None }
    }
}
