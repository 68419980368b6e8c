//! Making up a history in a repository that nobody else uses, as the demo does.

use std::path::Path;

use super::command::Git;
use crate::error::Result;

/// A repository that land has made, and will delete.
pub struct ThrowawayRepo<'a> {
    pub root: &'a Path,
    /// The variables that every git command in it is given.
    pub environment: &'a [(&'a str, &'a str)],
}

impl ThrowawayRepo<'_> {
    /// Makes the folder a repository whose first branch is `branch`.
    pub fn init(&self, branch: &str) -> Result<()> {
        self.run(&["init", "--initial-branch", branch])
    }

    /// Commits every file.
    pub fn commit_all(&self, message: &str) -> Result<()> {
        self.run(&["add", "--all", "--force"])?;
        self.run(&["commit", "--message", message])
    }

    /// Creates a branch at `start`, and switches to it.
    pub fn start_branch(&self, branch: &str, start: &str) -> Result<()> {
        self.run(&["switch", "--create", branch, start])
    }

    /// Switches to a branch that exists.
    pub fn switch(&self, branch: &str) -> Result<()> {
        self.run(&["switch", branch])
    }

    fn run(&self, args: &[&str]) -> Result<()> {
        let mut git = Git::as_user(self.root);
        for (name, value) in self.environment {
            git = git.env(name, value);
        }
        git.args(args).run().map(drop)
    }
}
