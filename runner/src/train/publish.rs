//! Moving a branch to a gated commit: record the intent, move, record the outcome.
//!
//! `complete` does the last two steps from whatever state it finds, so it is also the recovery.

use super::upstream::{Footing, shared_staging};
use crate::config::Policy;
use crate::error::{Error, Result};
use crate::failpoint;
use crate::gate::Green;
use crate::git::{Checkout, Pushed, Remote};
use crate::lease::Lease;
use crate::model::Landing;
use crate::project::Project;
use crate::store::{Move, MoveKind, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Published {
    Done,
    /// Someone else moved the branch first. Nothing of ours moved.
    LostRace,
    /// A car was withdrawn, or the queue paused, before the intent was recorded.
    Withdrawn,
}

/// Who makes a move.
pub(super) struct Mover<'a> {
    pub project: &'a Project,
    /// Staging moves only under the lease; main moves under the promote lock instead.
    pub lease: Option<&'a Lease>,
    pub agent: Option<&'a str>,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// Moves staging to a gated commit, unless the lease, staging or a car changed meanwhile.
pub(super) fn publish(
    (project, lease): (&Project, &Lease),
    policy: &Policy,
    footing: &Footing,
    green: &Green,
    landings: &[Landing],
    should_stop: &dyn Fn() -> bool,
) -> Result<Published> {
    let repo = &project.repo;
    Checkout { repo, branch: &policy.staging, from: &footing.staging, to: green.commit() }.check()?;
    let remote = policy.remote.as_deref().filter(|_| policy.push_staging);
    let from = if remote.is_some() { shared_staging(repo, policy)? } else { Some(footing.staging.clone()) };
    if let Some(from) = &from
        && !repo.is_ancestor(from, green.commit())?
    {
        return Ok(Published::LostRace);
    }
    failpoint::reach("before-intent");
    let intent = lease.write(&project.store, |tx| {
        let intend = || tx.intend(MoveKind::Landing, (remote, &policy.staging), from.as_ref(), green, landings);
        may_land(tx, policy, landings)?.then(intend).transpose()
    })?;
    let Some(intent) = intent else { return Ok(Published::Withdrawn) };
    failpoint::reach("intent-recorded");
    Mover { project, lease: Some(lease), agent: None, should_stop }.complete(MoveKind::Landing, &intent)
}

/// The last look before the point of no return.
pub(super) fn may_land(tx: &Tx<'_>, policy: &Policy, landings: &[Landing]) -> Result<bool> {
    for landing in landings {
        let entry = tx.entry(landing.entry)?;
        if !entry.state.is_open() || !tx.is_approved(&entry, policy.review.required)? {
            return Ok(false);
        }
    }
    Ok(!tx.is_paused_by_hand()?)
}

impl Mover<'_> {
    /// Completes a move that an earlier process recorded and did not finish.
    pub(super) fn recover(&self, kind: MoveKind) -> Result<()> {
        self.project.store.pending_move(kind)?.map_or(Ok(()), |pending| self.complete(kind, &pending).map(drop))
    }

    /// After an error the move stays pending, for the next attempt to complete.
    pub(super) fn complete(&self, kind: MoveKind, intent: &Move) -> Result<Published> {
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
                    let message =
                        format!("the push of {} to {name} was refused, and nothing moved:\n{words}", intent.branch);
                    return Err(Error::refused("push_refused", message, refusal_hint(kind)));
                }
            }
        }
        // Once the remote holds the commit the move has happened, whatever the local branch has done.
        if kind != MoveKind::Proposal && !self.move_local_branch(intent)? && intent.remote.is_none() {
            return self.abandon(intent, "the branch moved first");
        }
        failpoint::reach("branch-moved");
        super::notes::copy(repo, &intent.landings);
        let event = match kind {
            MoveKind::Landing => "published",
            MoveKind::Promotion => "promoted",
            MoveKind::Proposal => "proposed",
        };
        self.write(|tx| tx.complete_move(intent, event, self.agent))?;
        failpoint::reach("move-recorded");
        Ok(Published::Done)
    }

    /// Whether the local branch now holds the commit.
    fn move_local_branch(&self, intent: &Move) -> Result<bool> {
        let repo = &self.project.repo;
        let Some(tip) = repo.branch_tip(&intent.branch)? else { return Ok(false) };
        let may_move = match intent.remote {
            None => intent.from.as_ref() == Some(&tip),
            Some(_) => tip != intent.to && repo.is_ancestor(&tip, &intent.to)?,
        };
        if !may_move {
            return repo.is_ancestor(&intent.to, &tip);
        }
        match (Checkout { repo, branch: &intent.branch, from: &tip, to: &intent.to }).perform(self.lease, "gated") {
            Err(_) if repo.branch_tip(&intent.branch)? != Some(tip) => self.move_local_branch(intent),
            moved => moved.map(|()| true),
        }
    }

    fn abandon(&self, intent: &Move, cause: &str) -> Result<Published> {
        self.write(|tx| tx.abandon_move(intent, cause)).map(|()| Published::LostRace)
    }

    fn write(&self, change: impl FnOnce(&Tx<'_>) -> Result<()>) -> Result<()> {
        match self.lease {
            Some(lease) => lease.write(&self.project.store, change),
            None => self.project.store.write(change),
        }
    }
}

fn refusal_hint(kind: MoveKind) -> &'static str {
    match kind {
        MoveKind::Promotion => "if main takes only pull requests: land promote --reuse --branch NAME",
        MoveKind::Landing | MoveKind::Proposal => "make the remote accept that push",
    }
}
