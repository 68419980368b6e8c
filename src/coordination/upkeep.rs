//! Drawing the consequences of time, of removed worktrees and of the train's verdicts.

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::model::{Entry, State};
use land_runner::store::Tx;
use land_runner::store::coordination::Claim;
use land_runner::text::some_of;
use land_runner::{Project, Result};

use super::endings::{Ending, by_holder, end, scopes_of};
use super::scope::stored_pattern;
use super::{notices, seat, work};
use crate::ops::Outcome;

const READER: &str = "upkeep";

/// Writes only if there is something to do, and never waits long to.
pub fn refresh(project: &Project) -> Result<()> {
    let store = &project.store;
    let is_due = !store.verdicts_unseen_by(READER, Some(1))?.is_empty()
        || !store.due_claims()?.is_empty()
        || !orphans(project)?.is_empty();
    if is_due {
        store.write_if_free(|tx| run(project, tx))?;
    }
    Ok(())
}

/// Every write to the claims starts with this, so that a landing never ends a claim made after it.
pub fn run(project: &Project, tx: &Tx<'_>) -> Result<()> {
    for (event, entry) in tx.verdicts_unseen_by(READER, None)? {
        conclude(project, tx, entry)?;
        tx.move_cursor(READER, event)?;
    }
    end(project, tx, &orphans(project)?, Ending::WorktreeGone)?;
    let now = Timestamp::now();
    let (expired, expiring): (Vec<_>, Vec<_>) = tx.due_claims()?.into_iter().partition(|claim| claim.expires_at <= now);
    end(project, tx, &expired, Ending::Expired)?;
    for ((agent, _), claims) in by_holder(&expiring) {
        claims.iter().try_for_each(|claim| tx.mark_warned(claim.id))?;
        let left = claims.iter().map(|claim| claim.expires_at.since(now)).min().unwrap_or_default();
        let message = format!("your claim on {} expires in {}", some_of(&scopes_of(claims)), brief(left));
        tx.notify(agent, notices::CLAIM_EXPIRING, &message, "land extend, or land release if you are done")?;
    }
    Ok(())
}

/// The claims whose worktree is gone.
fn orphans(project: &Project) -> Result<Vec<Claim>> {
    let Project { repo, store } = project;
    let mut orphans = Vec::new();
    for (worktree, oldest) in store.claiming_worktrees()? {
        if !seat::has_lasted(repo, &worktree, oldest) {
            let claims = store.claims_in_worktree(&worktree)?.into_iter();
            orphans.extend(claims.filter(|claim| !seat::has_lasted(repo, &worktree, claim.claimed_at)));
        }
    }
    Ok(orphans)
}

fn conclude(project: &Project, tx: &Tx<'_>, entry: Entry) -> Result<()> {
    let mut claims = tx.claims_on_branch(&entry.branch)?;
    let Outcome { entry, mut message, hint, .. } = Outcome::without_log(entry);
    // Whoever enqueued it need not be who works on it.
    let mut told = std::collections::BTreeSet::from([entry.agent.clone()]);
    told.extend(claims.iter().map(|claim| claim.agent.clone()));
    if entry.state == State::Landed {
        // A claim made after the enqueue, on something that the landing did not touch, is for the next piece of work.
        if claims.iter().any(|claim| claim.claimed_at > entry.enqueued_at) {
            let files = work::files_landed_by(project, &entry);
            let was_used = |glob: &String| files.iter().any(|file| stored_pattern(glob).covers(file));
            claims
                .retain(|claim| claim.claimed_at <= entry.enqueued_at || claim.pattern.as_ref().is_some_and(was_used));
        }
        end(project, tx, &claims, Ending::Landed(&entry))?;
        if !claims.is_empty() {
            message += &format!("; that ends the claim on {}", some_of(&scopes_of(&claims)));
        }
    } else if !entry.files.is_empty() {
        message += &format!(" ({})", some_of(&entry.files));
    } else if let Some(log) = &entry.log {
        message += &format!(" (log: {})", log.display());
    }
    let hint = hint.unwrap_or_else(|| "land sync, before more work on this branch".into());
    told.iter().try_for_each(|agent| tx.notify(agent, entry.state.as_str(), &message, &hint))
}
