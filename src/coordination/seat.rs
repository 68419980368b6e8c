//! The worktree that a claim was made in, found without a spawn.

use land_runner::clock::{Timestamp, WallClock};
use land_runner::git::Repo;

/// Git's name for the worktree that `repo` was opened from; empty for the main one.
pub fn name(repo: &Repo) -> String {
    let linked = repo.git_dir().file_name().filter(|_| repo.git_dir() != repo.common_dir());
    linked.unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether the worktree is there, and is not a new one that has taken the name since `then`.
pub fn has_lasted(repo: &Repo, name: &str, then: Timestamp) -> bool {
    if name.is_empty() {
        return true;
    }
    let git_dir = repo.common_dir().join("worktrees").join(name);
    let has_files = || {
        std::fs::read_to_string(git_dir.join("gitdir"))
            .is_ok_and(|link| git_dir.join(link.trim_end_matches('\n')).exists())
    };
    // Git writes `commondir` once. Locking a worktree says that its folder may be away.
    Timestamp::modified(&git_dir.join("commondir")).is_some_and(|made| made <= then)
        && (has_files() || git_dir.join("locked").exists())
}
