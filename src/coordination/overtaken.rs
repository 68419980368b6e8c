//! Dropping the notices that are no longer true, or whose advice has been followed.

use land_runner::model::{Entry, State};
use land_runner::{Project, Result};

use super::tables::{self, Claim, Notice, Subject};
use super::{holders, notices};

/// Deletes the notices that events have overtaken, and gives the rest.
pub fn sift(project: &Project, notices: Vec<Notice>) -> Result<Vec<Notice>> {
    let (mut current, mut overtaken) = (Vec::new(), Vec::new());
    for notice in notices {
        if is_overtaken(project, &notice)? { overtaken.push(notice) } else { current.push(notice) }
    }
    if overtaken.is_empty() {
        return Ok(current);
    }
    project.store.write_if_free(|tx| {
        for notice in &overtaken {
            tables::delete_notice(tx, notice.id)?;
            // The agent still wants those files, so it hears when their new holder is done.
            if let (notices::CLAIM_FREED, Some(Subject::Claims(scopes))) = (&*notice.kind, &notice.subject) {
                for claim in claims_on(project, scopes)?.iter().filter(|claim| claim.agent != notice.agent) {
                    tables::watch_claim(tx, claim.id, &notice.agent)?;
                }
            }
        }
        Ok(())
    })?;
    Ok(current)
}

fn is_overtaken(project: &Project, notice: &Notice) -> Result<bool> {
    let Project { repo, store } = project;
    if let Some(id) = notice.entry {
        return store.find_entry(id)?.map_or(Ok(false), |entry| has_moved_on(project, notice, &entry));
    }
    Ok(match &notice.subject {
        None => false,
        Some(Subject::Finding(id)) => tables::finding(store, *id)?.is_none_or(|found| found.resolved_by.is_some()),
        Some(Subject::Staging(tip)) => {
            // Git may have pruned the commit, and a notice must not fail the command that reads it.
            repo.resolve("HEAD")?.is_some_and(|head| repo.is_ancestor(tip, &head).unwrap_or(false))
        }
        Some(Subject::Claims(scopes)) => {
            let mut claims = claims_on(project, scopes)?;
            // A freed scope is gone whoever took it. The other kinds are about the agent's own claims.
            claims.retain(|claim| notice.kind == notices::CLAIM_FREED || claim.agent == notice.agent);
            match &*notice.kind {
                notices::CLAIM_EXPIRING => claims.iter().all(|claim| claim.claimed_at > notice.at),
                _ => scopes.iter().all(|scope| claims.iter().any(|claim| claim.scope == *scope)),
            }
        }
    })
}

fn has_moved_on(project: &Project, notice: &Notice, entry: &Entry) -> Result<bool> {
    let is_latest = || -> Result<bool> {
        Ok(project
            .store
            .for_target(entry.target)
            .latest_entry_of(&entry.branch)?
            .is_some_and(|latest| latest.id == entry.id))
    };
    match &*notice.kind {
        kind if kind == State::Rejected.as_str() => Ok(!is_latest()? || project.store.is_dismissed(entry.id)?),
        notices::APPROVED | notices::REPAIRED => Ok(!entry.state.is_open()),
        _ => Ok(false),
    }
}

/// The live claims on exactly these scopes.
fn claims_on(project: &Project, scopes: &[String]) -> Result<Vec<Claim>> {
    let mut claims = tables::claims(&project.store, None)?;
    let own_target = holders::OwnTarget::of(project);
    claims.retain(|claim| scopes.contains(&claim.scope) && holders::is_live(project, claim) && own_target.has(claim));
    Ok(claims)
}
