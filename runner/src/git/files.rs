//! Listing a worktree's files: tracked, untracked, ignored or staged.

use std::ffi::OsStr;
use std::path::Path;

use super::command::Git;
use super::repo::Repo;
use super::worktrees::Worktree;
use crate::error::Result;

/// One path in an index.
pub struct IndexEntry {
    pub path: String,
    pub is_submodule: bool,
}

pub(super) fn index_entries(git: Git) -> Result<Vec<IndexEntry>> {
    let records = git.args(["ls-files", "--stage", "-z"]).run()?.records();
    let parse = |record: &String| {
        let (fields, path) = record.split_once('\t')?;
        Some(IndexEntry { path: path.to_owned(), is_submodule: fields.starts_with("160000 ") })
    };
    Ok(records.iter().filter_map(parse).collect())
}

pub(super) fn tracked(git: Git) -> Result<Vec<String>> {
    Ok(git.args(["ls-files", "-z"]).run()?.records())
}

/// Lists the files that the worktree at `root` tracks.
pub(crate) fn tracked_files_in(root: &Path) -> Result<Vec<String>> {
    tracked(Git::as_user(root))
}

/// Says whether the worktree at `root` tracks `file`.
pub fn is_tracked_in(root: &Path, file: &Path) -> Result<bool> {
    Ok(!Git::as_user(root).args(["ls-files", "--"]).arg(file).run()?.stdout.is_empty())
}

/// Lists the untracked files, ignored or not, that match a glob or lie in a folder that does.
/// Another repository is listed as its folder, with a slash at the end.
pub(crate) fn untracked_files_matching(root: &Path, globs: &[impl std::fmt::Display]) -> Result<Vec<String>> {
    let pathspecs = globs.iter().flat_map(|glob| [format!(":(glob){glob}"), format!(":(glob){glob}/**")]);
    Ok(Git::as_user(root).args(["ls-files", "--others", "-z", "--"]).args(pathspecs).run()?.records())
}

/// Lists the ignored files below `folder`. A folder outside the worktree at `root` has none.
pub fn ignored_files_below(root: &Path, folder: &Path) -> Result<Vec<String>> {
    let git = Git::as_user(root).env("GIT_LITERAL_PATHSPECS", "1");
    let list = ["ls-files", "--others", "--ignored", "--exclude-standard", "-z", "--"];
    Ok(git.args(list).arg(folder).output()?.records())
}

impl Worktree {
    /// Lists this worktree's index.
    pub fn index_entries(&self) -> Result<Vec<IndexEntry>> {
        index_entries(self.git())
    }
}

impl Repo {
    /// Lists the files that the caller's worktree tracks.
    pub fn tracked_files(&self) -> Result<Vec<String>> {
        tracked(self.git_here())
    }

    /// Lists the staged files that differ from `base`, or else from `HEAD`. `index` replaces the worktree's own.
    pub fn staged_files(&self, index: Option<&OsStr>, base: Option<&str>) -> Result<Vec<String>> {
        let mut git = self.git_here();
        if let Some(index) = index {
            git = git.env("GIT_INDEX_FILE", index);
        }
        let diff = ["diff", "--cached", "--name-only", "--no-renames", "--ignore-submodules=none", "-z"];
        Ok(git.args(diff).args(base).arg("--").run()?.records())
    }
}
