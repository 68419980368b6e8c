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

/// Those of `commits` that copy a removed commit.
pub fn copies_of_removed(project: &Project, commits: &[CommitId]) -> Result<HashSet<CommitId>> {
    let Project { repo, store } = project;
    let mut copies = HashSet::new();
    if !store.has_removed_commits()? {
        return Ok(copies);
    }
    for commit in commits {
        for original in store.removed_with_origin(&origin_of(repo, commit)?)? {
            if is_unchanged_copy(repo, &original, commit)? {
                copies.insert(commit.clone());
            }
        }
    }
    Ok(copies)
}

/// The commits of the entries that reviewers took out, by their origin.
pub(super) struct TakenOut(HashMap<String, Vec<(CommitId, Entry)>>);

impl TakenOut {
    pub(super) fn read(Project { repo, store }: &Project) -> Result<Self> {
        let mut by_origin = HashMap::<_, Vec<_>>::new();
        for entry in store.last_taken_out(TAKE_OUTS_SEARCHED)? {
            let Some([from, to]) = entry.landed_change() else { continue };
            if repo.has_object(to.as_str())? {
                for commit in repo.graph(&[to], &[from])?.reachable_from(to) {
                    by_origin.entry(origin_of(repo, &commit)?).or_default().push((commit, entry.clone()));
                }
            }
        }
        Ok(Self(by_origin))
    }

    pub(super) fn copies_among(&self, repo: &Repo, commits: &[CommitId]) -> Result<HashMap<CommitId, &Entry>> {
        let mut copies = HashMap::new();
        if self.0.is_empty() {
            return Ok(copies);
        }
        for commit in commits {
            for (original, entry) in self.0.get(&origin_of(repo, commit)?).into_iter().flatten() {
                if is_unchanged_copy(repo, original, commit)? {
                    copies.entry(commit.clone()).or_insert(entry);
                }
            }
        }
        Ok(copies)
    }
}

/// The commit that `copy` copies, among `head` and the `depth` commits below it.
pub(super) fn original_below(repo: &Repo, head: &CommitId, depth: usize, copy: &CommitId) -> Result<Option<CommitId>> {
    let origin = origin_of(repo, copy)?;
    let mut commit = head.clone();
    for _ in 0..=depth {
        if !repo.has_object(commit.as_str())? {
            break;
        }
        if origin_of(repo, &commit)? == origin && is_unchanged_copy(repo, &commit, copy)? {
            return Ok(Some(commit));
        }
        let Some(parent) = repo.commit(&commit)?.parents.into_iter().next() else { break };
        commit = parent;
    }
    Ok(None)
}

/// For two commits of one origin. A copy that was amended to add other lines is new work.
fn is_unchanged_copy(repo: &Repo, original: &CommitId, copy: &CommitId) -> Result<bool> {
    // Once git has pruned the original, the origin is all that there is to go by.
    Ok(!repo.has_object(original.as_str())? || changed_lines(repo, original)? == changed_lines(repo, copy)?)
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
