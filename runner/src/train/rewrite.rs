//! What a person removed from main stays removed.
//!
//! The store keeps the newest tip of each upstream that staging has taken in. If an upstream no longer
//! contains that tip, somebody has reset it or rewritten its history, and the next promote would undo that.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::base::Base;
use super::removed::origin_of;
use super::staging;
use super::upstream::{self, Upstream, UpstreamKind};
use crate::clock::{Timestamp, WallClock};
use crate::config::{Loaded, Policy};
use crate::error::{Error, MoveError, Result};
use crate::git::Remote;
use crate::lease::Lease;
use crate::model::{CommitId, Pause, PauseReason};
use crate::project::Project;
use crate::queue;
use crate::store::Tx;
use crate::text::{count, some_of};

/// The hint of the pause after a rewrite of main, and of every refusal because of it.
pub const WAYS_OUT_OF_REWRITE: &str = "land resume --rebuild, to start staging again from the new main with the entries that were not \
                        promoted; or land resume --keep, to let the dropped commits return to main";

/// Commits that an upstream had, that staging took in, and that the upstream has lost.
#[derive(Debug)]
pub struct Rewrite {
    /// Every upstream as it is now.
    pub(super) upstreams: Vec<Upstream>,
    /// The upstreams that have lost commits, each with the tip that it had.
    pub(super) old_tips: Vec<Upstream>,
    /// Each dropped commit, with the origin that its copies share.
    pub(super) dropped: BTreeMap<CommitId, String>,
    /// The upstreams that still have some of the dropped commits.
    pub(super) still_in: Vec<Upstream>,
    pub(super) staging: CommitId,
    is_in_staging: bool,
    /// The store's notes that it was found by. Either way out of the pause replaces them.
    taken_in: HashMap<String, CommitId>,
}

/// Looks for a rewrite, with the remote as last fetched.
pub fn find(project: &Project, loaded: &Loaded) -> Result<Option<Rewrite>> {
    let Project { repo, store } = project;
    // A promote moves a branch and then notes its tip, so the notes are read before the branches.
    let taken_in = store.tips_taken_in()?;
    let shared_note = read_shared_note(project, &loaded.policy)?;
    let mut upstreams = upstream::all(repo, &project.policy()?)?;
    upstreams.retain(|upstream| upstream.kind != UpstreamKind::MergedRequest);

    let mut old_tips = Vec::new();
    let mut dropped = BTreeSet::new();
    // Main comes first. A shared staging that was reset after it has also lost work that is only to be landed again.
    for now in upstreams.iter().rev() {
        if now.kind == UpstreamKind::SharedStaging && !dropped.is_empty() {
            continue;
        }
        let by_other_clones = shared_note.as_ref().filter(|_| now.kind == UpstreamKind::RemoteMain);
        for old in taken_in.get(&now.name).into_iter().chain(by_other_clones) {
            if *old == now.tip {
                continue;
            }
            if !repo.has_object(old.as_str())? {
                dropped.extend(lost_with_pruned_tip(project, [&now.tip, &staging::ensure(project, loaded)?])?);
            } else if !is_step_forward(project, now.kind, Some(old), &now.tip)? {
                dropped.extend(repo.graph(&[old], &[&now.tip])?.reachable_from(old));
                old_tips.push(Upstream { tip: old.clone(), ..now.clone() });
            }
        }
    }
    if dropped.is_empty() {
        return Ok(None);
    }

    let staging = staging::ensure(project, loaded)?;
    let has_dropped = |tip: &CommitId| -> Result<bool> {
        for old in &old_tips {
            if repo.merge_base(tip, &old.tip)?.is_some_and(|newest_shared| dropped.contains(&newest_shared)) {
                return Ok(true);
            }
        }
        Ok(false)
    };
    let is_in_staging = has_dropped(&staging)?;
    let mut still_in = Vec::new();
    for upstream in &upstreams {
        if has_dropped(&upstream.tip)? {
            still_in.push(upstream.clone());
        }
    }
    // A squashed pull request has its work on staging under other hashes.
    let merged = store.merged_pull_requests(u32::MAX)?;
    let mains = upstreams.iter().filter(|upstream| upstream.kind != UpstreamKind::SharedStaging);
    let mut kept = Vec::from_iter(mains.map(|upstream| &upstream.tip));
    for merged in merged.iter().rev() {
        if !repo.holds(&staging, &merged.outcome)? {
            continue;
        }
        if dropped.contains(&merged.merged_as) {
            dropped.extend(repo.graph(&[&merged.outcome], &kept)?.reachable_from(&merged.outcome));
        } else {
            kept.push(&merged.outcome);
        }
    }
    tracing::info!(dropped = dropped.len(), ?old_tips, "an upstream was rewritten");
    let dropped = dropped.into_iter().map(|id| Ok((id.clone(), origin_of(repo, &id)?))).collect::<Result<_>>()?;
    Ok(Some(Rewrite { upstreams, old_tips, dropped, still_in, staging, is_in_staging, taken_in }))
}

/// Git can no longer say what a pruned tip had. So this gives what is left of the last shipped entries that the
/// `tips` of main and staging lack: the commits that they landed as, or else their authors' own.
fn lost_with_pruned_tip(Project { repo, store }: &Project, tips: [&CommitId; 2]) -> Result<Vec<CommitId>> {
    let mut lost = Vec::new();
    for (landed, original) in store.originals_of_shipped()? {
        if repo.has_object(landed.as_str())? {
            let beyond_tips = repo.graph(&[&landed], &tips)?.reachable_from(&landed);
            if beyond_tips.is_empty() {
                break;
            }
            lost.extend(beyond_tips);
        } else if repo.has_object(original.as_str())? {
            lost.push(original);
        }
    }
    Ok(lost)
}

impl Rewrite {
    /// Whether the queue, left alone, would bring the dropped commits back.
    pub fn would_come_back(&self) -> bool {
        self.is_in_staging || !self.still_in.is_empty()
    }

    fn describe(&self) -> String {
        let names: BTreeSet<&String> = self.old_tips.iter().map(|old| &old.name).collect();
        let last = self.old_tips.first().map(|old| old.tip.short()).unwrap_or_default();
        format!(
            "{} was reset or rewritten, and has dropped {} (the last: {last}) that the next promote would bring back",
            some_of(&Vec::from_iter(names)),
            count(self.dropped.len(), "commit")
        )
    }

    /// Pauses the queue, unless somebody has dealt with the rewrite since it was found.
    pub fn pause_queue(&self, tx: &Tx<'_>) -> Result<()> {
        if tx.tips_taken_in()? != self.taken_in {
            return tx.announce_work();
        }
        let pause = Pause::new(PauseReason::MainRewritten, self.describe(), WAYS_OUT_OF_REWRITE, Timestamp::now());
        queue::set_pause(tx, &pause, None).map(drop)
    }

    /// The refusal of any command that would go on as if nothing had happened.
    pub fn refusal(&self) -> Error {
        MoveError::MainRewritten { description: self.describe() }.into()
    }

    /// Takes the upstreams as they are now, and has every later replay leave the dropped commits out.
    pub(super) fn accept(&self, tx: &Tx<'_>) -> Result<()> {
        tx.note_removed(&self.dropped)?;
        self.forget(tx)
    }

    /// Takes the upstreams as they are now, and lets the dropped commits come back.
    pub(super) fn forget(&self, tx: &Tx<'_>) -> Result<()> {
        for upstream in &self.upstreams {
            tx.replace_taken_in(&upstream.name, &upstream.tip)?;
        }
        tx.mark_dropped(&Vec::from_iter(self.dropped.keys()))
    }
}

/// Runs `fetch`, which says whether it reached the remote, and notes if the remote has dropped what this clone pulled.
///
/// No runner may ever have seen such a commit on the remote. Only git's record of the remote-tracking branch
/// then tells it from a hotfix that has yet to be pushed.
pub(super) fn fetch_watching_main(
    project: &Project,
    policy: &Policy,
    fetch: impl FnOnce() -> Result<bool>,
) -> Result<()> {
    let Project { repo, store } = project;
    let Some(remote) = staging::remote(repo, policy, &|| false) else { return Ok(()) };
    // This comes first, so that a pull during the fetch cannot look like a loss.
    let pulled =
        repo.fork_point(&format!("refs/remotes/{}/{}", remote.name, policy.target.main), &policy.target.main)?;
    let was_reached = fetch()?;
    let (true, Some(pulled), Some(tip)) = (was_reached, pulled, remote.last_seen(&policy.target.main)?) else {
        return Ok(());
    };
    let name = upstream::name_on_remote(remote.name, &policy.target.main);
    // Each such commit counts once, so that `land resume --keep` is the last word on it.
    let name_of_last_loss = format!("{name} as pulled");
    let taken_in = store.tips_taken_in()?;
    if taken_in.get(&name_of_last_loss) == Some(&pulled) || repo.is_ancestor(&pulled, &tip)? {
        return Ok(());
    }
    let has_newer_loss = match taken_in.get(&name) {
        Some(old) => repo.has_object(old.as_str())? && repo.is_ancestor(&pulled, old)?,
        None => false,
    };
    store.write(|tx| {
        if !has_newer_loss {
            tx.replace_taken_in(&name, &pulled)?;
        }
        tx.replace_taken_in(&name_of_last_loss, &pulled)
    })
}

/// Fails, and pauses the queue, if going on would bring back what main has dropped.
pub(super) fn refuse_if_found(project: &Project, loaded: &Loaded) -> Result<()> {
    let Some(rewrite) = find(project, loaded)?.filter(Rewrite::would_come_back) else { return Ok(()) };
    project.store.write(|tx| {
        rewrite.pause_queue(tx)?;
        tx.announce_work()
    })?;
    Err(rewrite.refusal())
}

/// Those of `commits` that a person has removed from main, whether or not a runner has noticed that yet.
pub fn removed_among(project: &Project, commits: &[CommitId]) -> Result<HashSet<CommitId>> {
    if let Some(rewrite) = find(project, &project.policy()?)?.filter(|rewrite| !rewrite.would_come_back()) {
        project.store.write(|tx| rewrite.accept(tx))?;
    }
    project.store.removed_among(commits)
}

/// Whether `head` has a commit, beyond those of `bases`, that a person has removed from main.
pub(super) fn has_removed_commits(project: &Project, head: &CommitId, bases: &[&CommitId]) -> Result<bool> {
    let commits = project.repo.graph(&[head], bases)?.reachable_from(head);
    Ok(!project.store.removed_among(&commits)?.is_empty())
}

/// Notes each tip of the base's upstreams that staging contains.
pub(super) fn note_taken_in(
    project: &Project,
    policy: &Policy,
    base: &Base,
    lease: &Lease,
    should_stop: &dyn Fn() -> bool,
) -> Result<()> {
    let Project { repo, store } = project;
    let taken_in = store.tips_taken_in()?;
    let shared_note = read_shared_note(project, policy)?;
    for Upstream { kind, name, tip } in base.upstreams.iter().filter(|one| one.kind != UpstreamKind::MergedRequest) {
        let old = taken_in.get(name);
        let is_due_on_remote =
            policy.push_staging && *kind == UpstreamKind::RemoteMain && shared_note.as_ref() != Some(tip);
        if (old == Some(tip) && !is_due_on_remote) || !repo.is_ancestor(tip, &base.staging)? {
            continue;
        }
        if old != Some(tip) && is_step_forward(project, *kind, old, tip)? {
            lease.write(store, |tx| tx.note_taken_in(name, old, tip))?;
        }
        if is_due_on_remote {
            advance_shared_note(project, policy, tip, should_stop);
        }
    }
    Ok(())
}

/// Whether an upstream has lost nothing between these tips.
fn is_step_forward(project: &Project, kind: UpstreamKind, old: Option<&CommitId>, new: &CommitId) -> Result<bool> {
    let Project { repo, store } = project;
    // `find` deals with one that git has pruned.
    let Some(old) = old else { return Ok(true) };
    if !repo.has_object(old.as_str())? || repo.is_ancestor(old, new)? {
        return Ok(true);
    }
    // The local main may give up commits of its own for their squash, as in `git pull --rebase`.
    match store.merged_pull_requests(1)?.pop().filter(|_| kind == UpstreamKind::LocalMain) {
        Some(merged) if repo.holds(new, &merged.merged_as)? && repo.has_object(merged.staging.as_str())? => {
            repo.is_ancestor(old, &merged.staging)
        }
        _ => Ok(false),
    }
}

/// Clones that share a staging also keep a note on the remote: the newest tip of main that any of them has taken in.
/// Without it, a clone that never saw a commit on main would take it for work that has yet to be promoted.
fn read_shared_note(project: &Project, policy: &Policy) -> Result<Option<CommitId>> {
    match staging::remote(&project.repo, policy, &|| false) {
        Some(remote) if policy.push_staging => remote.last_seen(&Remote::marker_of(&policy.target.main)),
        _ => Ok(None),
    }
}

/// Moves the shared note forward to `tip`. A remote that takes no such ref must not stop the queue, so this cannot fail.
pub(super) fn advance_shared_note(project: &Project, policy: &Policy, tip: &CommitId, should_stop: &dyn Fn() -> bool) {
    let advance = || -> Result<()> {
        let old = read_shared_note(project, policy)?;
        if is_step_forward(project, UpstreamKind::RemoteMain, old.as_ref(), tip)? {
            set_shared_note(project, policy, tip, should_stop)
        } else {
            Ok(())
        }
    };
    if let Err(error) = advance() {
        tracing::warn!(%error, "cannot tell other clones how far main has come");
    }
}

pub(super) fn set_shared_note(
    project: &Project,
    policy: &Policy,
    tip: &CommitId,
    should_stop: &dyn Fn() -> bool,
) -> Result<()> {
    let old = read_shared_note(project, policy)?;
    match staging::remote(&project.repo, policy, should_stop) {
        Some(remote) if policy.push_staging && old.as_ref() != Some(tip) => {
            remote.set_marker(&policy.target.main, old.as_ref(), tip)
        }
        _ => Ok(()),
    }
}
