//! What the user's filters keep in the git folder, as git-crypt and transcrypt keep their keys.
//!
//! Each tool has a name of its own for that, so a slot gets whatever is small and not git's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::mirror::mirror;
use super::tree::remove_folder;
use crate::error::Result;
use crate::folder::entries_of;
use crate::git::Repo;

/// How the names begin that are git's, Git LFS's or ours, apart from those in capitals.
const KNOWN: &str = "branches commondir config description fsmonitor gc. gitdir hooks index info land lfs locked logs \
                     modules objects packed-refs rebase- refs reftable remotes rr-cache sequencer shallow sharedindex \
                     worktrees";
const MOST_FILES: usize = 100;
const MOST_BYTES: u64 = 1 << 20;

pub(super) fn copy_keys(git_dir: &Path, repo: &Repo, has_filters: bool) -> Result<()> {
    let mut wanted = BTreeMap::new();
    if has_filters {
        // In a bare repository only a linked worktree can have been unlocked.
        let linked = repo.linked_git_dirs().into_iter().map(|(linked, _)| linked);
        for holder in [repo.common_dir().to_owned()].into_iter().chain(linked) {
            for (name, path) in of_other_tools(&holder) {
                wanted.entry(name).or_insert(path);
            }
        }
        // A bare repository may have its worktrees inside it.
        wanted.retain(|_, path| !path.join(".git").exists() && is_small(path));
    }
    for (name, path) in of_other_tools(git_dir) {
        if !wanted.contains_key(&name) {
            remove_folder(&path)?;
        }
    }
    for (name, path) in wanted {
        // Another tool's file may be gone by now, or be unreadable. A filter that misses it will say so.
        if let Err(error) = mirror(&path, &git_dir.join(name)) {
            tracing::warn!(%error, "cannot copy a file of the git folder to a slot");
        }
    }
    Ok(())
}

fn of_other_tools(git_dir: &Path) -> BTreeMap<String, PathBuf> {
    let is_known = |name: &str| {
        name.starts_with(|first: char| first == '.' || first.is_ascii_uppercase())
            || KNOWN.split(' ').any(|known| name.starts_with(known))
    };
    let named = entries_of(git_dir).into_iter().filter_map(|path| Some((path.file_name()?.to_str()?.to_owned(), path)));
    named.filter(|(name, _)| !is_known(name)).collect()
}

fn is_small(path: &Path) -> bool {
    let mut unread = vec![path.to_owned()];
    let mut files = 0;
    let mut bytes = 0;
    while let Some(path) = unread.pop() {
        files += 1;
        bytes += path.metadata().map_or(0, |metadata| metadata.len());
        if files > MOST_FILES || bytes > MOST_BYTES {
            return false;
        }
        unread.extend(entries_of(&path));
    }
    true
}
