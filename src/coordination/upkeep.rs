//! Drawing the consequences of time, of removed worktrees and of the train's verdicts.

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::model::{Entry, EntryId, State};
use land_runner::store::{Queries, Tx};
use land_runner::text::some_of;
use land_runner::{Project, Result};

use super::endings::{Ending, by_holder, end, scopes_of};
use super::scope::stored_pattern;
use super::tables::{self, Claim, Subject};
use super::{after_landing, notices, seat, work};
use crate::json::FailedTest;
use crate::outcome::Outcome;

const READER: &str = "upkeep";
/// This reader's cursor is the id of an entry, not of an event.
const READER_OF_REPAIRS: &str = "repairs";

/// Writes only if there is something to do, and never waits long to.
pub fn refresh(project: &Project) -> Result<()> {
    let store = &project.store;
    let is_due = !tables::verdicts_unseen_by(store, READER, Some(1))?.is_empty()
        || !new_repairs(store)?.is_empty()
        || !tables::events_after_landing_unseen_by(store, after_landing::READER)?.is_empty()
        || !tables::due_claims(store)?.is_empty()
        || !orphans(project)?.is_empty();
    if is_due {
        store.write_if_free(|tx| run(project, tx))?;
    }
    Ok(())
}

/// Every write to the claims starts with this, so that a landing never ends a claim made after it.
pub fn run(project: &Project, tx: &Tx<'_>) -> Result<()> {
    for (event, entry) in tables::verdicts_unseen_by(tx, READER, None)? {
        conclude(project, tx, entry)?;
        tables::move_cursor(tx, READER, event)?;
    }
    for entry in new_repairs(tx)? {
        tell_of_repair(tx, &entry)?;
        tables::move_cursor(tx, READER_OF_REPAIRS, entry.id.0)?;
    }
    after_landing::tell_authors(tx)?;
    end(project, tx, &orphans(project)?, Ending::WorktreeGone)?;
    let now = Timestamp::now();
    let (expired, expiring): (Vec<_>, Vec<_>) =
        tables::due_claims(tx)?.into_iter().partition(|claim| claim.expires_at <= now);
    end(project, tx, &expired, Ending::Expired)?;
    for ((agent, _), claims) in by_holder(&expiring) {
        claims.iter().try_for_each(|claim| tables::mark_warned(tx, claim.id))?;
        let left = claims.iter().map(|claim| claim.expires_at.since(now)).min().unwrap_or_default();
        let scopes = scopes_of(claims);
        let message = format!("your claim on {} expires in {}", some_of(&scopes), brief(left));
        let hint = "land extend, or land release if you are done";
        tables::notify_about(tx, agent, notices::CLAIM_EXPIRING, &Subject::Claims(scopes), &message, hint)?;
    }
    Ok(())
}

fn new_repairs(store: &Queries) -> Result<Vec<Entry>> {
    store.successors_after(EntryId(tables::cursor(store, READER_OF_REPAIRS)?))
}

/// Of one that is settled already, the verdict tells.
fn tell_of_repair(tx: &Tx<'_>, entry: &Entry) -> Result<()> {
    if !entry.state.is_open() {
        return Ok(());
    }
    let message = match entry.fixes {
        Some(_) => format!("{}; your branch is as you left it", Outcome::without_log(entry.clone()).message),
        None => format!("{} is back in the queue, behind the fixer's repair of what it depends on", entry.label()),
    };
    let hint = format!("land wait {}, then land sync; or land enqueue, to put your own version in its place", entry.id);
    tables::notify_of_entry(tx, &entry.agent, notices::REPAIRED, entry.id, &message, &hint)
}

/// The claims whose worktree is gone.
fn orphans(project: &Project) -> Result<Vec<Claim>> {
    let Project { repo, store } = project;
    let mut orphans = Vec::new();
    for (worktree, oldest) in tables::claiming_worktrees(store)? {
        if !seat::has_lasted(repo, &worktree, oldest) {
            let claims = tables::claims_in_worktree(store, &worktree)?.into_iter();
            orphans.extend(claims.filter(|claim| !seat::has_lasted(repo, &worktree, claim.claimed_at)));
        }
    }
    Ok(orphans)
}

fn conclude(project: &Project, tx: &Tx<'_>, entry: Entry) -> Result<()> {
    let mut claims = tables::claims_on_branch(tx, &entry.branch)?;
    let Outcome { mut message, hint, .. } = Outcome::without_log(entry.clone());
    // Whoever enqueued it need not be who works on it.
    let mut told = std::collections::BTreeSet::from([entry.agent.to_string()]);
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
    } else if let Some(rejection) = entry.rejection() {
        if !rejection.files.is_empty() {
            message += &format!(" ({})", some_of(&rejection.files));
        } else if let Some(log) = &rejection.log {
            message += &format!(" (log: {})", log.display());
        }
    }
    let Outcome { mut message, .. } = Outcome { message, ..Outcome::without_log(entry.clone()) }.with_repairs(project);
    // A notice is short, and `land show` has the other tests.
    if let Some(first) = entry.rejection().and_then(|rejection| rejection.failed_tests.first()) {
        message += &format!("\n{}", FailedTest::from(first.clone()).in_brief());
    }
    let hint = hint.unwrap_or_else(|| "land sync, before more work on this branch".into());
    told.iter().try_for_each(|agent| tables::notify_of_verdict(tx, agent, &entry, &message, &hint))
}
