//! Reading reflogs, and so the stash.

use super::repo::Repo;
use crate::error::Result;
use crate::model::CommitId;

/// One move of a ref.
#[derive(PartialEq)]
pub struct ReflogEntry {
    /// The ref's name, without `refs/heads/`.
    pub name: String,
    /// Where the ref was moved to.
    pub commit: CommitId,
    /// What moved it, such as `commit: Add a test`.
    pub action: String,
}

impl Repo {
    /// Lists the moves of one branch, newest first.
    pub fn reflog_of_branch(&self, branch: &str) -> Result<Vec<ReflogEntry>> {
        self.reflog(&format!("refs/heads/{branch}"))
    }

    /// Lists the moves of all branches, newest first.
    pub fn reflog_of_all_branches(&self) -> Result<Vec<ReflogEntry>> {
        self.reflog("--branches")
    }

    /// Lists the stash's entries, newest first.
    pub fn stash(&self) -> Result<Vec<ReflogEntry>> {
        if self.ref_target("refs/stash")?.is_none() {
            return Ok(Vec::new());
        }
        self.reflog("refs/stash")
    }

    fn reflog(&self, refs: &str) -> Result<Vec<ReflogEntry>> {
        let log = ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gD %gs", refs, "--"];
        Ok(self.git().args(log).run()?.text().lines().filter_map(parse).collect())
    }
}

fn parse(line: &str) -> Option<ReflogEntry> {
    let (commit, rest) = line.split_once(' ')?;
    let (selector, action) = rest.split_once(' ')?;
    let (name, _position) = selector.split_once("@{")?;
    let name = name.strip_prefix("refs/heads/").unwrap_or(name);
    Some(ReflogEntry { name: name.into(), commit: CommitId::parse(commit)?, action: action.into() })
}
