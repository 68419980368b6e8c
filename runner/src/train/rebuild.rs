//! The two ways out of the pause `main_rewritten`.

use super::publish;
use super::rewrite::{self, Rewrite};
use super::upstream::{Upstream, UpstreamKind};
use crate::config::{Loaded, Policy};
use crate::error::{Cleanup, MoveError, Result};
use crate::git::{BranchMove, RefEdit};
use crate::lease::{self, Lease};
use crate::model::BranchName;
use crate::model::{CommitId, Entry, Shipping};
use crate::project::Project;
use crate::queue;
use crate::store::{MoveKind, Tx};

/// Staging's tips from before each rebuild are kept under this.
const OLD_TIPS: &str = "refs/land/before-rebuild";

/// What `land resume --rebuild` did.
#[derive(Debug)]
pub struct Rebuilt {
    /// The ref that keeps staging's old tip.
    pub old_tip_ref: String,
    /// Staging's new tip.
    pub start: CommitId,
    /// The new entries, one for each that had landed and was not promoted.
    pub entries: Vec<Entry>,
    /// The unpromoted commits that somebody put on staging by hand. Only the old tip has them now.
    pub left_behind: Vec<CommitId>,
}

/// Lets the dropped commits stay on staging, and so return to main.
pub fn keep(project: &Project, loaded: &Loaded, rewrite: &Rewrite, agent: &str) -> Result<()> {
    reset_shared_note(project, &loaded.policy, rewrite)?;
    project.store.write(|tx| {
        rewrite.forget(tx)?;
        resume(tx, agent)
    })
}

/// Starts staging again from the new main, and enqueues again what had landed and was not promoted.
///
/// The move is recorded with the new entries. If a runner is alive, that runner makes it.
pub fn rebuild(project: &Project, loaded: &Loaded, rewrite: &Rewrite, agent: &str) -> Result<Rebuilt> {
    let Project { repo, store } = project;
    let policy = &loaded.policy;
    let local_main = local_main_after(project, loaded, rewrite)?;
    let start = tip_of(&rewrite.upstreams, UpstreamKind::SharedStaging).unwrap_or(&local_main).clone();
    BranchMove { repo, branch: &policy.target.staging, from: &rewrite.staging, to: &start }.check()?;
    let Unpromoted { entries: unpromoted, by_hand: left_behind } = Unpromoted::read(project, rewrite)?;

    let old_tip_ref = format!("{OLD_TIPS}/{}", rewrite.staging.short());
    repo.transaction(&[RefEdit::set(&old_tip_ref, rewrite.staging.as_str())]).because("before the rebuild").commit()?;
    let entries = store.write(|tx| {
        if tx.pending_move(MoveKind::Landing)?.is_some()
            || repo.branch_tip(&policy.target.staging)?.as_ref() != Some(&rewrite.staging)
        {
            return Err(MoveError::StagingIsMoving { staging: policy.target.staging.clone() }.into());
        }
        if local_main != loaded.main_tip {
            tx.intend_rebuild(&policy.target.main, &loaded.main_tip, &local_main)?;
        }
        tx.intend_rebuild(&policy.target.staging, &rewrite.staging, &start)?;
        rewrite.accept(tx)?;
        tx.replace_taken_in(&policy.target.main, &local_main)?;
        let mut entries = Vec::new();
        for (old, commits) in &unpromoted {
            entries.push(queue::enqueue_again(tx, old, commits)?);
        }
        resume(tx, agent)?;
        Ok(entries)
    })?;
    reset_shared_note(project, policy, rewrite)?;
    if lease::live_runner(project)?.is_none() {
        let lease = Lease::acquire(project, agent, false)?;
        publish::finish_moves_of_staging(project, &lease, &|| false)?;
        lease.write(store, |tx| tx.release_lease())?;
    }
    Ok(Rebuilt { old_tip_ref, start, entries, left_behind })
}

fn resume(tx: &Tx<'_>, agent: &str) -> Result<()> {
    queue::end_pause(tx, Some(agent))?;
    tx.announce_work()
}

fn tip_of(upstreams: &[Upstream], kind: UpstreamKind) -> Option<&CommitId> {
    upstreams.iter().find(|upstream| upstream.kind == kind).map(|upstream| &upstream.tip)
}

fn reset_shared_note(project: &Project, policy: &Policy, rewrite: &Rewrite) -> Result<()> {
    match tip_of(&rewrite.upstreams, UpstreamKind::RemoteMain) {
        Some(tip) => rewrite::set_shared_note(project, policy, tip, &|| false),
        None => Ok(()),
    }
}

/// Where the local main will be. It follows a rewrite on the remote if it has no commits of its own.
///
/// This fails, with the steps to take, while any other branch would bring the dropped commits back.
fn local_main_after(project: &Project, loaded: &Loaded, rewrite: &Rewrite) -> Result<CommitId> {
    let repo = &project.repo;
    let policy = &loaded.policy;
    let remote = policy.remote.clone().unwrap_or_default();
    let main: BranchName = policy.target.main.clone();
    let on_remote = tip_of(&rewrite.upstreams, UpstreamKind::RemoteMain);
    let refuse = |upstream: &Upstream, cleanup| {
        Err(MoveError::DroppedCommitsRemain { upstream: upstream.name.to_string(), cleanup: Box::new(cleanup) }.into())
    };
    let still_in = |kind| rewrite.still_in.iter().find(|upstream| upstream.kind == kind);
    if let Some(upstream) = still_in(UpstreamKind::RemoteMain) {
        return refuse(upstream, Cleanup::PushMain { remote, main });
    }
    if let Some(upstream) = still_in(UpstreamKind::SharedStaging) {
        let new_main = on_remote.unwrap_or(&loaded.main_tip);
        return refuse(
            upstream,
            Cleanup::PushStaging { remote, staging: policy.target.staging.clone(), new_main: new_main.clone() },
        );
    }
    let Some(local) = still_in(UpstreamKind::LocalMain) else { return Ok(loaded.main_tip.clone()) };
    let (Some(new), Some(old)) = (on_remote, tip_of(&rewrite.old_tips, UpstreamKind::RemoteMain)) else {
        return refuse(local, Cleanup::EditMain { main });
    };
    if !repo.is_ancestor(&local.tip, old)? {
        return refuse(local, Cleanup::RebaseMain { main, old: old.clone(), new: new.clone() });
    }
    BranchMove { repo, branch: &policy.target.main, from: &local.tip, to: new }.check()?;
    Ok(new.clone())
}

/// What is on staging and was never on main, oldest first.
struct Unpromoted {
    /// Each with its commits on staging.
    entries: Vec<(Entry, Vec<CommitId>)>,
    by_hand: Vec<CommitId>,
}

impl Unpromoted {
    fn read(Project { repo, store }: &Project, rewrite: &Rewrite) -> Result<Self> {
        let upstreams = Vec::from_iter(rewrite.upstreams.iter().chain(&rewrite.old_tips).map(|upstream| &upstream.tip));
        let graph = repo.graph(&[&rewrite.staging], &upstreams)?;
        let (mut entries, mut by_hand) = (Vec::new(), Vec::new());
        for commit in graph.reachable_from(&rewrite.staging).into_iter().filter(|id| !rewrite.dropped.contains_key(id))
        {
            let entry = store.entry_landed_as(&commit)?;
            let Some((entry, landed)) = entry.as_ref().and_then(|entry| Some((entry, entry.landed()?))) else {
                by_hand.extend(Some(commit).filter(|commit| !graph.is_merge(commit)));
                continue;
            };
            let commits = repo.graph(&[&commit], &[&landed.on])?.reachable_from(&commit);
            by_hand.retain(|other| !commits.contains(other));
            if !matches!(entry.shipping, Some(Shipping::Shipped | Shipping::TakenOut)) {
                entries.push((entry.clone(), commits));
            }
        }
        Ok(Self { entries, by_hand })
    }
}
