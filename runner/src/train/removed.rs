//! Finds copies of the commits that a person has removed from main or from a pull request. A rebase or a cherry-pick makes those.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use crate::error::Result;
use crate::git::{Repo, TreeEntry};
use crate::model::{CommitId, Entry, QueueEvent, Shipping};
use crate::project::Project;
use crate::store::EventFilter;
use crate::text::sha256_hex;

/// A branch that is older than this many removals and edits by reviewers is unlikely to be enqueued.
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

/// A landed entry's commits that git still has: the author's and the landed ones, which differ after a squash.
pub(super) fn commits_of(Project { repo, store }: &Project, entry: &Entry) -> Result<BTreeSet<CommitId>> {
    let Some([from, to]) = entry.landed_change() else { return Ok(BTreeSet::new()) };
    let written = store.commits_of(entry.id)?;
    let landed = commits_down_from(repo, to, written.len())?;
    still_there(repo, landed.into_iter().take_while(|commit| commit != from).chain(written))
}

fn dropped_from(Project { repo, store }: &Project, edited: &Entry) -> Result<BTreeSet<CommitId>> {
    let filter = EventFilter { entry: Some(edited.id), kind: Some("edited".into()), ..EventFilter::default() };
    let dropped = store.events(&filter)?.into_iter().flat_map(|event| match event.read() {
        Some(QueueEvent::Edited { dropped, .. }) => dropped,
        _ => Vec::new(),
    });
    still_there(repo, dropped)
}

fn still_there(repo: &Repo, commits: impl Iterator<Item = CommitId>) -> Result<BTreeSet<CommitId>> {
    let mut there = BTreeSet::new();
    for commit in commits {
        if repo.has_object(commit.as_str())? {
            there.insert(commit);
        }
    }
    Ok(there)
}

/// The commits that reviewers took out, alone or with their whole entry, by their origin.
pub(super) struct TakenOut(HashMap<String, Vec<(CommitId, Entry)>>);

impl TakenOut {
    pub(super) fn read(project: &Project) -> Result<Self> {
        let mut by_origin = HashMap::<_, Vec<_>>::new();
        for entry in project.store.last_taken_out_or_edited(TAKE_OUTS_SEARCHED)? {
            let is_whole = entry.shipping == Some(Shipping::TakenOut);
            for commit in if is_whole { commits_of(project, &entry)? } else { dropped_from(project, &entry)? } {
                by_origin.entry(origin_of(&project.repo, &commit)?).or_default().push((commit, entry.clone()));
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
    for commit in commits_down_from(repo, head, depth)? {
        if origin_of(repo, &commit)? == origin && is_unchanged_copy(repo, &commit, copy)? {
            return Ok(Some(commit));
        }
    }
    Ok(None)
}

/// `head` and up to `depth` first parents below it, as far as git has them.
fn commits_down_from(repo: &Repo, head: &CommitId, depth: usize) -> Result<Vec<CommitId>> {
    let (mut commits, mut next) = (Vec::new(), Some(head.clone()));
    while let Some(commit) = next
        && commits.len() <= depth
        && repo.has_object(commit.as_str())?
    {
        next = repo.commit(&commit)?.parents.into_iter().next();
        commits.push(commit);
    }
    Ok(commits)
}

/// For two commits of one origin. A copy that was amended to add other lines is new work.
fn is_unchanged_copy(repo: &Repo, original: &CommitId, copy: &CommitId) -> Result<bool> {
    // Once git has pruned the original, the origin is all that there is to go by.
    Ok(!repo.has_object(original.as_str())? || changed_lines(repo, original)? == changed_lines(repo, copy)?)
}

/// For each file and line: how many more or fewer of that line the file has after the commit.
/// This is the same wherever the commit is applied.
fn changed_lines(repo: &Repo, id: &CommitId) -> Result<BTreeMap<String, HashMap<Vec<u8>, isize>>> {
    let text_of = |entry: Option<TreeEntry>| {
        entry.filter(|entry| !entry.mode.is_commit()).map_or(Ok(Vec::new()), |file| repo.read_blob(file.id))
    };
    let commit = repo.commit(id)?;
    let before = commit.parents.first().map(|parent| repo.tree_of(parent)).transpose()?;
    let mut files = BTreeMap::new();
    for change in repo.changes(before.as_ref(), &commit.tree)? {
        let mut counts = HashMap::new();
        for (text, step) in [(text_of(change.old)?, -1), (text_of(change.new)?, 1)] {
            for line in text.split(|&byte| byte == b'\n') {
                *counts.entry(line.to_vec()).or_default() += step;
            }
        }
        counts.retain(|_, count| *count != 0);
        files.insert(change.path.to_string(), counts);
    }
    Ok(files)
}
