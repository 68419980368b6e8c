//! Adding and removing worktrees, and the branches that go with them.

use std::path::Path;

use crate::error::Result;
use crate::git::Repo;
use crate::git::command::Git;
use crate::model::CommitId;
use crate::process::Output;

/// Writes the files of a worktree that [`Repo::add_empty_worktree`] has made, through the user's filters.
pub fn fill_worktree(root: &Path) -> Result<()> {
    Git::as_user(root).args(["reset", "--quiet", "--hard", "--no-recurse-submodules"]).run().map(drop)
}

impl Repo {
    /// Adds a worktree with no files yet: on `branch`, or else detached at `start`.
    pub fn add_empty_worktree(&self, path: &Path, branch: Option<&str>, start: &CommitId) -> Result<()> {
        let git = self.git().args(["worktree", "add", "--quiet", "--no-checkout"]).arg(path);
        let git = match branch {
            Some(branch) => git.arg(branch),
            None => git.args(["--detach", start.as_str()]),
        };
        git.run().map(drop)
    }

    /// Removes a worktree, and returns how git ended. Without `force`, git refuses one that has changes,
    /// untracked files or submodules.
    pub fn remove_worktree(&self, path: &Path, force: bool) -> Result<Output> {
        let mut git = self.git().config("status.showUntrackedFiles=normal").args(["worktree", "remove"]);
        if force {
            git = git.arg("--force");
        }
        git.arg(path).output()
    }

    /// Removes a worktree, whatever it holds.
    pub fn discard_worktree(&self, path: &Path) -> Result<()> {
        self.git().args(["worktree", "remove", "--force"]).arg(path).run().map(drop)
    }

    /// Deletes a branch. It fails if the branch has moved from `at`.
    pub fn delete_branch(&self, branch: &str, at: &CommitId) -> Result<()> {
        let delete = ["update-ref", "-d", &format!("refs/heads/{branch}"), at.as_str()];
        self.git().config("core.packedRefsTimeout=5000").args(delete).run().map(drop)
    }

    /// Makes `branch` track the ref `upstream`.
    pub fn set_upstream(&self, branch: &str, upstream: &str) -> Result<()> {
        self.git_here().args(["branch", "--set-upstream-to", upstream, branch]).run().map(drop)
    }
}
