//! A repository that is known only by its git folder, such as a submodule's or a worker's.

use std::path::Path;

use super::command::Git;
use crate::error::Result;
use crate::model::CommitId;

/// A repository's objects, refs and settings. The worktree that its settings name may be gone.
#[derive(Clone, Copy)]
pub struct GitDir<'a>(pub &'a Path);

pub(super) fn one_per_line<'a>(prefix: &str, commits: impl IntoIterator<Item = &'a CommitId>) -> String {
    commits.into_iter().map(|commit| format!("{prefix}{commit}\n")).collect()
}

impl GitDir<'_> {
    pub(super) fn git(self) -> Git {
        Git::at(self.0, Some(self.0))
    }

    /// Says whether the commit is here. A repository that cannot be read has none.
    pub(crate) fn has_commit(self, commit: &CommitId) -> bool {
        self.git().args(["cat-file", "-e", commit.as_str()]).run().is_ok()
    }

    /// Returns those of `commits` that are here, without fetching any.
    pub(crate) fn present_among(self, commits: &[CommitId]) -> Result<Vec<CommitId>> {
        if commits.is_empty() {
            return Ok(Vec::new());
        }
        let check = self.git().env("GIT_NO_LAZY_FETCH", "1").args(["cat-file", "--batch-check=%(objectname)"]);
        Ok(check.input(one_per_line("", commits)).run()?.commits())
    }

    /// Says whether anything is stashed.
    pub fn has_stash(self) -> Result<bool> {
        Ok(self.git().args(["rev-parse", "--quiet", "--verify", "refs/stash"]).ask()?.is_some())
    }

    /// Lists the commits that no remote-tracking branch has, newest first. Stashes do not count.
    pub fn unpushed_commits(self) -> Result<Vec<CommitId>> {
        Ok(self.git().args(["rev-list", "--exclude=refs/stash", "--all", "--not", "--remotes"]).run()?.commits())
    }

    /// Says whether the refs here reach all of these commits.
    pub fn refs_reach(self, commits: &[CommitId]) -> bool {
        let beyond = self.git().args(["rev-list", "--stdin", "--not", "--all"]).input(one_per_line("", commits)).run();
        beyond.is_ok_and(|beyond| beyond.stdout.is_empty())
    }
}
