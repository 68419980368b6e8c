//! Ending claims, and telling those who were turned away what to build on.

use std::collections::BTreeMap;

use land_runner::model::Entry;
use land_runner::store::Tx;
use land_runner::text::{quote, some_of};
use land_runner::{Project, Result};

use super::event::CoordinationEvent;
use super::tables::{self, Claim, Subject};
use super::{notices, work};

#[derive(Clone, Copy)]
pub enum Ending<'a> {
    Released,
    Expired,
    WorktreeGone,
    Landed(&'a Entry),
    /// `heirs` are the claims that take their place.
    Stolen {
        by: &'a str,
        reason: &'a str,
        heirs: &'a [Claim],
    },
}

pub fn scopes_of<'a>(claims: impl IntoIterator<Item = &'a Claim>) -> Vec<String> {
    claims.into_iter().map(|claim| claim.scope.clone()).collect()
}

/// Claims by their agent and branch.
pub fn by_holder(claims: &[Claim]) -> BTreeMap<(&str, Option<&str>), Vec<&Claim>> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    claims.iter().for_each(|claim| groups.entry((&*claim.agent, claim.branch.as_deref())).or_default().push(claim));
    groups
}

pub fn end(project: &Project, tx: &Tx<'_>, claims: &[Claim], ending: Ending<'_>) -> Result<()> {
    for ((agent, branch), claims) in by_holder(claims) {
        let mut watched: BTreeMap<String, Vec<&String>> = BTreeMap::new();
        for claim in &claims {
            tables::watchers_of(tx, claim.id)?
                .into_iter()
                .for_each(|watcher| watched.entry(watcher).or_default().push(&claim.scope));
            tables::delete_claim(tx, claim.id)?;
        }
        let scopes = scopes_of(claims);
        record(tx, agent, branch, &scopes, ending)?;
        if matches!(ending, Ending::Expired) || tables::claims_of(tx, agent)?.is_empty() {
            tables::withdraw_notices(tx, agent, notices::CLAIM_EXPIRING)?;
        }
        let (listed, subject) = (some_of(&scopes), Subject::Claims(scopes));
        match ending {
            Ending::Stolen { by, reason, heirs } => {
                let message = format!("{by} took over your claim on {listed}: {reason}");
                let hint = "commit what you have there and work on the rest; to go on there: land claim SCOPE -i INTENT --wait";
                tables::notify_about(tx, agent, notices::CLAIM_STOLEN, &subject, &message, hint)?;
                for watcher in watched.keys().filter(|watcher| *watcher != by) {
                    heirs.iter().try_for_each(|heir| tables::watch_claim(tx, heir.id, watcher).map(drop))?;
                }
                continue;
            }
            Ending::Expired => {
                let message = format!("your claim on {listed} has expired");
                tables::notify_about(
                    tx,
                    agent,
                    notices::CLAIM_EXPIRED,
                    &subject,
                    &message,
                    "if you are still at it: land claim SCOPE -i INTENT",
                )?;
            }
            _ => {}
        }
        if !watched.is_empty() {
            let (story, hint) = what_to_build_on(project, agent, branch, ending);
            for (watcher, scopes) in watched {
                tables::notify_about(
                    tx,
                    &watcher,
                    notices::CLAIM_FREED,
                    &Subject::Claims(scopes.iter().map(ToString::to_string).collect()),
                    &format!("{} can be claimed now: {story}", some_of(&scopes)),
                    &hint,
                )?;
            }
        }
    }
    Ok(())
}

fn record(tx: &Tx<'_>, agent: &str, branch: Option<&str>, scopes: &[String], ending: Ending<'_>) -> Result<()> {
    let scopes = scopes.to_vec();
    let branch = branch.map(str::to_owned);
    let event = match ending {
        Ending::Released => CoordinationEvent::Released { scopes, branch, detail: None },
        Ending::Expired => CoordinationEvent::ClaimExpired { scopes, branch },
        Ending::WorktreeGone => {
            CoordinationEvent::Released { scopes, branch, detail: Some("its worktree is gone".into()) }
        }
        Ending::Landed(entry) => {
            CoordinationEvent::Released { scopes, branch, detail: Some(format!("{} has landed", entry.label())) }
        }
        Ending::Stolen { reason, .. } => {
            CoordinationEvent::ClaimStolen { scopes, branch, from: agent.into(), detail: reason.into() }
        }
    };
    let actor = if let Ending::Stolen { by, .. } = ending { by } else { agent };
    tx.record(None, Some(actor), &event)
}

fn what_to_build_on(project: &Project, agent: &str, branch: Option<&str>, ending: Ending<'_>) -> (String, String) {
    let cause = match ending {
        Ending::Landed(entry) => {
            let commit = entry.landed().map(|landed| format!(" as {}", landed.commit.short()));
            let story = format!("{} by {agent} landed{}; build on it", entry.label(), commit.unwrap_or_default());
            return (story, "land sync".into());
        }
        Ending::Expired => format!("the claim of {agent} expired"),
        Ending::WorktreeGone => format!("the worktree of {agent} is gone"),
        Ending::Released | Ending::Stolen { .. } => format!("{agent} released it"),
    };
    match branch {
        // When git cannot tell, naming the branch is the safer mistake.
        Some(branch) if work::has_unlanded_commits(project, branch).unwrap_or(true) => (
            format!("{cause}, and the work on branch {branch} has not landed; build on it"),
            format!("land sync --onto {}", quote(branch)),
        ),
        Some(branch) => (format!("{cause}, and branch {branch} has no commits that staging lacks"), "land sync".into()),
        None => (cause, "land sync".into()),
    }
}
