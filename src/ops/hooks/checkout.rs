//! A worktree that plain git has just made.

use land_runner::git::Repo;

use crate::error::Result;

pub fn guard_new_worktree(repo: Repo) -> Result<()> {
    super::open(repo, None)?.map_or(Ok(()), |caller| Ok(crate::install::guard_worktree(&caller, &caller.folder)?))
}
