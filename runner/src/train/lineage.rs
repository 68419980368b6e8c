//! Which of a branch's commits it was stacked on, where hashes no longer tell.
//!
//! A child that undoes its parent looks just like a branch that borrowed a peer's change and gave
//! it back: staging has the first commits' change, and a later commit takes it away. Only the
//! records of where the commits were made tell the two apart.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::error::Result;
use crate::git::ReflogEntry;
use crate::model::{CommitId, State};
use crate::project::Project;

/// Those of `commits` at which another branch's work ends, or work that this branch has landed. Newest first.
pub fn parent_heads(project: &Project, own_branch: &str, commits: &[CommitId]) -> Result<Vec<CommitId>> {
    let Project { repo, store } = project;
    let own: HashSet<&CommitId> = commits.iter().collect();
    let mut heads = HashSet::new();
    let mut seen_branches = HashSet::new();
    let mut originals = Vec::new();
    for ReflogEntry { name: branch, commit, action } in repo.reflog_of_all_branches()? {
        if branch == own_branch {
            originals.extend(stood_on(commit, &action));
        } else if own.contains(&commit) && !action.starts_with("branch:") && seen_branches.insert(branch) {
            heads.insert(commit);
        }
    }
    for earlier in store.entries_of(own_branch)? {
        if earlier.state == State::Landed {
            originals.push(earlier.head);
        }
    }

    // A rebase may have copied the originals since.
    let mut by_marks = HashMap::new();
    for original in originals {
        if own.contains(&original) {
            heads.insert(original);
        } else if repo.has_object(original.as_str())? {
            by_marks.insert(marks_of(project, &original)?, original);
        }
    }
    let mut found = Vec::new();
    for commit in commits.iter().rev().skip(1) {
        let was_enqueued = store.entries_with_head(commit)?.iter().any(|other| other.branch != own_branch);
        // A script can give two commits in a row the same marks, but a copy does not stand on its original.
        let is_copy = match by_marks.get(&marks_of(project, commit)?) {
            Some(original) => !repo.is_ancestor(original, commit)?,
            None => false,
        };
        if was_enqueued || heads.contains(commit) || is_copy {
            found.push(commit.clone());
        }
    }
    Ok(found)
}

/// The commit that a line of a branch's reflog says it was put on.
fn stood_on(commit: CommitId, action: &str) -> Option<CommitId> {
    if action.starts_with("branch:") || (action.starts_with("merge ") && action.ends_with("Fast-forward")) {
        return Some(commit);
    }
    CommitId::parse(action.strip_prefix("rebase")?.rsplit_once(" onto ")?.1)
}

/// What a commit has in common with its rebased copies.
#[derive(PartialEq, Eq, Hash)]
struct Marks {
    author: Vec<u8>,
    message: Vec<u8>,
    files: BTreeSet<String>,
}

fn marks_of(Project { repo, .. }: &Project, id: &CommitId) -> Result<Marks> {
    let commit = repo.commit(id)?;
    let files = match commit.parents.first() {
        // A shallow clone may lack it.
        Some(parent) if repo.has_object(parent.as_str())? => repo.changed_paths(parent, id)?,
        _ => BTreeSet::new(),
    };
    Ok(Marks { author: commit.author, message: commit.message, files })
}
