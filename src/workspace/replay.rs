//! Which of a branch's commits a sync keeps.

mod content;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use land_runner::Result;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::error::IoContext;
use land_runner::git::Repo;
use land_runner::model::{CommitId, Entry};
use land_runner::train::parent_heads;
use serde::{Deserialize, Serialize};

use self::content::{Comparison, Rehearsal, Repair};
use super::Trunk;

pub struct Replay {
    /// Parents first.
    pub kept: Vec<CommitId>,
    /// Those that have landed, and a peer's that it has rewritten since.
    pub dropped: Vec<CommitId>,
    /// The dropped ones that the peer has rewritten or given up, and that exist nowhere else.
    pub discarded: Vec<CommitId>,
    /// The dropped ones whose entry landed without them, because of a merge driver.
    pub lost_to_drivers: Vec<CommitId>,
    /// A reverted entry whose commits are among the kept ones.
    pub revived: Option<Entry>,
    /// One whose commits are among the dropped ones.
    pub undone: Option<Entry>,
    /// A rebase would lose what was done inside a merge commit.
    pub has_merges: bool,
    /// A person has removed some of its commits from main. They are among the dropped ones.
    pub has_removed_commits: bool,
    pub rehearsal: Rehearsal,
    /// To be picked after the kept ones.
    pub repair: Option<Repair>,
    borrowed: Vec<Borrowed>,
}

/// A commit that an earlier sync brought from a peer. The peer's later work stands for it.
#[derive(Serialize, Deserialize)]
struct Borrowed {
    commit: CommitId,
    peer: String,
    at_millis: i64,
}

fn borrowed_file(repo: &Repo) -> PathBuf {
    repo.git_dir().join("land-borrowed")
}

impl Replay {
    /// `peer` is the branch that `onto` is the tip of, or whose landed work it has.
    /// What the tips of `other_targets` have is left behind.
    pub fn plan(
        trunk: &Trunk<'_>,
        branch: &str,
        head: &CommitId,
        onto: &CommitId,
        peer: Option<&str>,
        other_targets: &[CommitId],
    ) -> Result<Self> {
        let (repo, store) = (&trunk.project.repo, &trunk.project.store);
        let graph = repo.graph(&[head], &Vec::from_iter([onto, &trunk.staging].into_iter().chain(other_targets)))?;
        let mut borrowed: Vec<Borrowed> =
            serde_json::from_slice(&std::fs::read(borrowed_file(repo)).unwrap_or_default()).unwrap_or_default();
        borrowed.retain(|borrowed| graph.contains(&borrowed.commit));

        let (mut replaced, mut rewritten) = (HashSet::new(), HashSet::new());
        if graph.contains(head) {
            rewritten.extend(peer.map(|peer| once_committed_on(repo, peer)).transpose()?.into_iter().flatten());
        }
        for Borrowed { commit, peer: lender, at_millis } in &borrowed {
            let entry = store.latest_entry_of(lender)?.filter(|entry| entry.enqueued_at.0 > *at_millis);
            let landed = entry.as_ref().and_then(Entry::landed);
            if peer == Some(lender) || landed.map_or(Ok(false), |landed| repo.holds(onto, &landed.commit))? {
                replaced.insert(commit.clone());
            }
        }
        // As in a train, a commit that has landed stands for all before it, whatever became of those.
        let (commits, mut done_with) = (graph.reachable_from(head), HashSet::new());
        let removed = land_runner::train::removed_among(trunk.project, &commits)?;
        for commit in commits.iter().rev() {
            if done_with.contains(commit) || removed.contains(commit) || trunk.landed.has_commit(commit)? {
                done_with.extend(graph.parents(commit).unwrap_or_default().iter().chain([commit]));
            }
        }
        let copies = land_runner::train::copies_of_removed(trunk.project, &commits)?;
        replaced.extend(copies.iter().cloned());
        let is_discarded = |commit: &&CommitId| {
            rewritten.contains(commit) && !done_with.contains(commit) && !replaced.contains(commit)
        };
        let discarded = Vec::from_iter(commits.iter().filter(is_discarded).cloned());
        let is_dropped =
            |commit: &CommitId| done_with.contains(commit) || replaced.contains(commit) || rewritten.contains(commit);
        let is_merge = |commit: &CommitId| graph.is_merge(commit);
        // The branch's own work begins after the last commit that the records account for.
        let own = &commits[commits.iter().rposition(is_dropped).map_or(0, |last| last + 1)..];
        let comparison = Comparison::with(repo, onto);
        let landed = HashSet::<CommitId>::from_iter(comparison.landed_among(&commits, !commits.iter().any(is_merge))?);
        let discarded = Vec::from_iter(discarded.into_iter().filter(|commit| !landed.contains(commit)));
        let is_dropped = |commit: &CommitId| is_dropped(commit) || landed.contains(commit);
        let (dropped, kept): (Vec<_>, Vec<_>) = commits.iter().cloned().partition(is_dropped);
        let absent =
            Vec::from_iter(dropped.iter().filter(|commit| !trunk.landed.has_commit(commit).unwrap_or(true)).cloned());
        let undone = store.reverted_among(&absent)?;
        let revived = store.reverted_among(&kept)?;
        if let Some(peer) = peer {
            let (incoming, at_millis) = (repo.graph(&[onto], &[head, &trunk.staging])?, Timestamp::now().0);
            let incoming = incoming.reachable_from(onto).into_iter();
            borrowed.extend(incoming.map(|commit| Borrowed { commit, peer: peer.into(), at_millis }));
        }
        let has_merges = kept.iter().any(is_merge);
        let mut replay = Self {
            lost_to_drivers: lost_to_drivers(trunk, &dropped)?,
            kept,
            dropped,
            discarded,
            revived,
            undone,
            has_merges,
            has_removed_commits: !removed.is_empty() || !copies.is_empty(),
            rehearsal: Rehearsal::default(),
            repair: None,
            borrowed,
        };
        if !has_merges && (!replay.dropped.is_empty() || !other_targets.is_empty() || !repo.is_ancestor(onto, head)?) {
            replay.rehearsal = comparison.rehearse(&trunk.policy, &replay.kept)?;
            replay.repair = replay.repair_of(trunk, &comparison, branch, own)?;
        }
        Ok(replay)
    }

    /// As in a train, a branch that borrowed a peer's change and gave it back must not undo it.
    fn repair_of(
        &self,
        trunk: &Trunk<'_>,
        comparison: &Comparison<'_>,
        branch: &str,
        own: &[CommitId],
    ) -> Result<Option<Repair>> {
        let [first, .., head] = own else { return Ok(None) };
        // A net change from there would lack the kept commits before it.
        if !self.rehearsal.overruled_drivers.is_empty() || !self.kept.iter().all(|commit| own.contains(commit)) {
            return Ok(None);
        }
        let Some(start) = comparison.parent_of(first)? else { return Ok(None) };
        let Some(repair) = comparison.repair(&self.rehearsal, &start, head)? else { return Ok(None) };
        let landed = Vec::from_iter(own.iter().take_while(|commit| self.dropped.contains(commit)));
        let parents = parent_heads(trunk.project, branch, own)?;
        match parents.iter().find(|parent| landed.contains(parent)) {
            Some(parent) => comparison.repair(&self.rehearsal, parent, head),
            None => Ok(Some(repair)),
        }
    }

    /// The commits to pick, in order.
    pub fn picks(&self) -> impl Iterator<Item = &CommitId> {
        self.kept.iter().chain(self.repair.iter().map(|repair| &repair.commit))
    }

    /// Notes whose commits the branch is about to stand on, for the next sync.
    pub fn remember(&self, repo: &Repo) -> Result<()> {
        let path = borrowed_file(repo);
        std::fs::write(&path, serde_json::json!(self.borrowed).to_string()).doing("write", &path)
    }
}

/// Those of `commits`, parents first, of which a merge driver left nothing when their entry landed.
pub(super) fn lost_to_drivers(trunk: &Trunk<'_>, commits: &[CommitId]) -> Result<Vec<CommitId>> {
    let mut landed_on: HashMap<CommitId, Vec<CommitId>> = HashMap::new();
    for commit in commits {
        for entry in trunk.project.store.entries_that_brought(commit)? {
            // Whatever a driver drops is noted, so other landings need no second look.
            if let Some(landed) = entry.landed().filter(|landed| landed.note.is_some())
                && trunk.landed.history_has(&entry)?
            {
                landed_on.entry(landed.on.clone()).or_default().push(commit.clone());
            }
        }
    }
    let mut lost = HashSet::new();
    for (tip, brought) in &landed_on {
        lost.extend(Comparison::with(&trunk.project.repo, tip).rehearse(&trunk.policy, brought)?.emptied);
    }
    Ok(commits.iter().filter(|commit| lost.contains(commit)).cloned().collect())
}

/// What the peer wrote itself, by its reflog. Commits that only passed through it may be ours.
fn once_committed_on(repo: &Repo, peer: &str) -> Result<Vec<CommitId>> {
    let moves = repo.reflog_of_branch(peer)?.into_iter();
    Ok(moves.filter(|entry| entry.action.starts_with("commit")).map(|entry| entry.commit).collect())
}
