//! Moving a branch to a gated commit: record the intent, move, record the outcome.
//!
//! The last two steps start from whatever state they find, so they are also the recovery.
//!
//! A move needs a fence, which shows that the mover is the one writer, and the gate's proof for that kind of move:
//!
//! ```no_run
//! # use land_runner::{Project, config::Policy, gate::{ForStaging, Green}, lease::Lease, train::move_staging};
//! fn land(project: &Project, lease: &Lease, policy: &Policy, green: &Green<ForStaging>) {
//!     move_staging(project, lease, policy, green, &[], &|| false);
//! }
//! ```
//!
//! Staging does not move under the promote lock, or with no fence:
//!
//! ```compile_fail,E0308
//! # use land_runner::{Project, config::Policy, gate::{ForStaging, Green}, train::{Fence, move_staging}};
//! fn land(project: &Project, fence: &Fence<'_>, policy: &Policy, green: &Green<ForStaging>) {
//!     move_staging(project, fence, policy, green, &[], &|| false);
//! }
//! ```
//!
//! Main does not move on the checks that were enough for staging:
//!
//! ```compile_fail,E0308
//! # use land_runner::{gate::{ForStaging, Green}, train::{Destination, Mover}};
//! fn promote(mover: &Mover<'_>, to: &Destination<'_>, green: &Green<ForStaging>) {
//!     mover.move_main(to, green);
//! }
//! ```

use super::upstream::name_on_remote;
use super::{notes, staging};
use crate::config::Policy;
use crate::error::{RemoteError, Result};
use crate::failpoint;
use crate::gate::{ForMain, ForStaging, Green};
use crate::git::{BranchMove, Pushed, Remote};
use crate::lease::Lease;
use crate::lock::{FairLock, LockRequest, Ticket};
use crate::model::{CommitId, Landing};
use crate::project::Project;
use crate::queue;
use crate::store::{Move, MoveKind, Tx};

/// How an attempt to move a branch ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Published {
    Done,
    /// Someone else moved the branch first. Nothing of ours moved.
    LostRace,
    /// A car was withdrawn, or the queue paused, before the intent was recorded.
    Withdrawn,
}

/// Shows that whoever moves a branch is the one process that may.
#[derive(Clone, Copy)]
pub enum Fence<'a> {
    /// A runner moves every branch under its lease.
    Runner(&'a Lease),
    /// `land promote` moves main while it has the promote lock.
    Promote(&'a PromoteLock),
}

/// The lock under which promotes take turns.
pub struct PromoteLock(Ticket);

impl PromoteLock {
    /// Waits for the lock while `keep_waiting` holds. A runner gives its `lease`, so that its successor can revoke the lock.
    pub(super) fn take(
        project: &Project,
        agent: &str,
        lease: Option<&Lease>,
        keep_waiting: impl Fn() -> bool,
    ) -> Result<Option<Self>> {
        let lock = FairLock::new(project.target_dir().join("promotes"));
        let (target, epoch) = (project.store.target(), lease.map(Lease::epoch));
        if let Some(epoch) = epoch {
            lock.revoke_before(target, epoch);
        }
        let ticket = lock.join(&LockRequest { epoch, target, ..LockRequest::new(agent, 1) })?;
        Ok(ticket.wait(|_| keep_waiting()).then_some(Self(ticket)))
    }

    pub(super) fn is_revoked(&self) -> bool {
        self.0.is_revoked()
    }
}

/// Makes moves, and completes those that were cut short.
pub struct Mover<'a> {
    pub project: &'a Project,
    pub fence: Fence<'a>,
    /// Who is named in the record.
    pub agent: Option<&'a str>,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// The branch that a promote moves.
pub struct Destination<'a> {
    /// `Promotion` for main, or `Proposal` for the branch of a pull request.
    pub kind: MoveKind,
    /// With a remote, the branch there moves first.
    pub remote: Option<&'a str>,
    pub branch: &'a str,
    /// Where the branch has to be: on the remote, if there is one.
    pub from: Option<&'a CommitId>,
}

/// Moves staging to a gated commit, unless the lease, staging or a car has changed meanwhile.
pub fn move_staging(
    project: &Project,
    lease: &Lease,
    policy: &Policy,
    green: &Green<ForStaging>,
    landings: &[Landing],
    should_stop: &dyn Fn() -> bool,
) -> Result<Published> {
    let repo = &project.repo;
    BranchMove { repo, branch: &policy.target.staging, from: green.staging(), to: green.commit() }.check()?;
    let remote = policy.remote.as_deref().filter(|_| policy.push_staging);
    let from = if remote.is_some() { staging::shared_tip(repo, policy)? } else { Some(green.staging().clone()) };
    if let Some(from) = &from
        && !repo.is_ancestor(from, green.commit())?
    {
        return Ok(Published::LostRace);
    }
    failpoint::reach("before-intent");
    let intent = lease.write(&project.store, |tx| {
        if !may_land(tx, policy.review.required, landings)? {
            return Ok(None);
        }
        tx.intend(
            MoveKind::Landing,
            (remote, &policy.target.staging),
            from.as_ref(),
            green.commit(),
            green.checks(),
            landings,
        )
        .map(Some)
    })?;
    let Some(intent) = intent else { return Ok(Published::Withdrawn) };
    failpoint::reach("intent-recorded");
    Mover { project, fence: Fence::Runner(lease), agent: None, should_stop }.complete(MoveKind::Landing, &intent)
}

/// Completes the landing or the rebuild that an earlier process recorded and did not finish.
pub(super) fn finish_moves_of_staging(project: &Project, lease: &Lease, should_stop: &dyn Fn() -> bool) -> Result<()> {
    let mover = Mover { project, fence: Fence::Runner(lease), agent: None, should_stop };
    mover.finish_pending(MoveKind::Landing)?;
    mover.finish_pending(MoveKind::Rebuild)
}

/// The last look before the point of no return: every entry is still open and approved, and nobody has paused the queue.
pub(super) fn may_land(tx: &Tx<'_>, approvals: u32, landings: &[Landing]) -> Result<bool> {
    for landing in landings {
        let entry = tx.entry(landing.entry)?;
        if !entry.state.is_open() || !queue::is_approved(tx, &entry, approvals)? {
            return Ok(false);
        }
    }
    Ok(!tx.is_paused_for_person()? && tx.pending_move(MoveKind::Rebuild)?.is_none())
}

impl Mover<'_> {
    /// Moves main, or the branch of a pull request, to a commit that has passed every check.
    pub fn move_main(&self, to: &Destination<'_>, green: &Green<ForMain>) -> Result<Published> {
        failpoint::reach("before-intent");
        let intent = self.write(|tx| {
            tx.intend(to.kind, (to.remote, &to.branch.into()), to.from, green.commit(), green.checks(), &[])
        })?;
        failpoint::reach("intent-recorded");
        self.complete(to.kind, &intent)
    }

    /// Completes the moves of this kind that an earlier process recorded and did not finish.
    pub(super) fn finish_pending(&self, kind: MoveKind) -> Result<()> {
        while let Some(pending) = self.project.store.pending_move(kind)? {
            self.complete(kind, &pending)?;
        }
        Ok(())
    }

    /// After an error the move stays pending, for the next attempt to complete.
    #[tracing::instrument(name = "move", skip_all, fields(?kind, branch = %intent.branch, to = %intent.to))]
    fn complete(&self, kind: MoveKind, intent: &Move) -> Result<Published> {
        let repo = &self.project.repo;
        if !repo.has_object(intent.to.as_str())? {
            return self.abandon(intent, "its commit was pruned");
        }
        if let Some(name) = &intent.remote {
            let remote = Remote { repo, name, should_stop: self.should_stop };
            match remote.push(&intent.branch, intent.from.as_ref(), &intent.to)? {
                Pushed::Accepted => failpoint::reach("pushed"),
                Pushed::LostRace => return self.abandon(intent, "the remote's branch moved first"),
                Pushed::Refused(words) => {
                    self.abandon(intent, "the remote refused it")?;
                    return Err(RemoteError::PushRefused {
                        branch: intent.branch.clone(),
                        remote: name.to_string(),
                        complaint: words,
                        is_promotion: kind == MoveKind::Promotion,
                        target: self.project.store.target(),
                    }
                    .into());
                }
            }
        }
        let has_moved_here = kind != MoveKind::Proposal && self.move_local_branch(kind, intent)?;
        // Once the remote holds the commit the move has happened, whatever the local branch has done.
        if !has_moved_here && intent.remote.is_none() {
            return self.abandon(intent, "the branch moved first");
        }
        failpoint::reach("branch-moved");
        notes::copy(repo, &intent.landings);
        self.write(|tx| {
            if let Some(remote) = intent.remote.as_ref().filter(|_| kind != MoveKind::Proposal) {
                tx.replace_taken_in(&name_on_remote(remote, &intent.branch), &intent.to)?;
            }
            if kind == MoveKind::Promotion && has_moved_here {
                tx.replace_taken_in(&intent.branch, &intent.to)?;
            }
            queue::complete_move(tx, kind, intent, self.agent)
        })?;
        failpoint::reach("move-recorded");
        tracing::info!("moved");
        Ok(Published::Done)
    }

    /// Gives whether the local branch now holds the commit.
    fn move_local_branch(&self, kind: MoveKind, intent: &Move) -> Result<bool> {
        let repo = &self.project.repo;
        let Some(tip) = repo.branch_tip(&intent.branch)? else { return Ok(false) };
        let may_move = match intent.remote {
            None => intent.from.as_ref() == Some(&tip),
            Some(_) => tip != intent.to && repo.is_ancestor(&tip, &intent.to)?,
        };
        if !may_move {
            return repo.is_ancestor(&intent.to, &tip);
        }
        let guard = match self.fence {
            Fence::Runner(lease) => Some(lease.ref_guard()),
            Fence::Promote(_) => None,
        };
        let reason = if kind == MoveKind::Rebuild { "rebuild" } else { "gated" };
        match (BranchMove { repo, branch: &intent.branch, from: &tip, to: &intent.to }).perform(guard, reason) {
            Err(_) if repo.branch_tip(&intent.branch)? != Some(tip) => self.move_local_branch(kind, intent),
            moved => moved.map(|()| true),
        }
    }

    fn abandon(&self, intent: &Move, cause: &str) -> Result<Published> {
        tracing::info!(cause, "abandoned");
        self.write(|tx| tx.abandon_move(intent, cause))?;
        Ok(Published::LostRace)
    }

    fn write<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        match self.fence {
            Fence::Runner(lease) => lease.write(&self.project.store, change),
            Fence::Promote(_) => self.project.store.write(change),
        }
    }
}
