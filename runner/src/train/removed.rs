//! Finds copies of the commits that a person has removed from main or from a pull request. A rebase or a cherry-pick makes those.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::error::Result;
use crate::git::{Repo, TreeEntry};
use crate::model::{CommitId, Entry};
use crate::project::Project;
use crate::text::sha256_hex;

/// A branch that is older than this many removals by reviewers is unlikely to be enqueued.
const TAKE_OUTS_SEARCHED: u32 = 50;

/// Stands for what a commit has in common with its copies: the author, the time of writing and the message.
pub(super) fn origin_of(repo: &Repo, id: &CommitId) -> Result<String> {
    let commit = repo.commit(id)?;
    Ok(sha256_hex([commit.author, commit.message].concat()))
}

/// Those of `commits` that copy a removed commit. One that was amended to add other lines is no copy.
pub fn copies_of_removed(project: &Project, commits: &[CommitId]) -> Result<HashSet<CommitId>> {
    let Project { repo, store } = project;
    let mut copies = HashSet::new();
    if !store.has_removed_commits()? {
        return Ok(copies);
    }
    for commit in commits {
        for original in store.removed_with_origin(&origin_of(repo, commit)?)? {
            // Once git has pruned the original, the origin is all that there is to go by.
            if !repo.has_object(original.as_str())? || changed_lines(repo, &original)? == changed_lines(repo, commit)? {
                copies.insert(commit.clone());
            }
        }
    }
    Ok(copies)
}

/// Those of `commits` that copy a commit of an entry that reviewers took out, each with that entry.
pub(super) fn copies_of_taken_out(project: &Project, commits: &[CommitId]) -> Result<HashMap<CommitId, Entry>> {
    let Project { repo, store } = project;
    let (entries, mut copies) = (store.last_taken_out(TAKE_OUTS_SEARCHED)?, HashMap::new());
    if entries.is_empty() {
        return Ok(copies);
    }
    let origins = commits.iter().map(|commit| origin_of(repo, commit)).collect::<Result<Vec<_>>>()?;
    for entry in entries {
        let Some([from, to]) = entry.landed_change() else { continue };
        if !repo.has_object(to.as_str())? {
            continue;
        }
        for original in repo.graph(&[to], &[from])?.reachable_from(to) {
            let origin = origin_of(repo, &original)?;
            for (commit, _) in commits.iter().zip(&origins).filter(|(_, other)| **other == origin) {
                if changed_lines(repo, &original)? == changed_lines(repo, commit)? {
                    copies.entry(commit.clone()).or_insert_with(|| entry.clone());
                }
            }
        }
    }
    Ok(copies)
}

/// Each file that the commit changes, with the lines that it adds there or takes away.
fn changed_lines(repo: &Repo, id: &CommitId) -> Result<BTreeSet<(String, BTreeSet<Vec<u8>>)>> {
    let lines_of = |entry: Option<TreeEntry>| -> Result<BTreeSet<Vec<u8>>> {
        let Some(file) = entry.filter(|entry| !entry.mode.is_commit()) else { return Ok(BTreeSet::new()) };
        Ok(repo.read_blob(file.id)?.split(|&byte| byte == b'\n').map(<[u8]>::to_vec).collect())
    };
    let commit = repo.commit(id)?;
    let before = commit.parents.first().map(|parent| repo.tree_of(parent)).transpose()?;
    let mut files = BTreeSet::new();
    for change in repo.changes(before.as_ref(), &commit.tree)? {
        files.insert((change.path.to_string(), &lines_of(change.old)? ^ &lines_of(change.new)?));
    }
    Ok(files)
}
