//! What coordination has to say when a branch is enqueued.

use land_runner::Project;

use super::tables::{self, Claim, Finding, Severity};
use super::{seat, upkeep};
use crate::caller::Caller;
use crate::error::{CoordinationError, Result};

/// Refuses an enqueue that an unresolved finding stands against, and gives the intents to keep with the entry.
pub fn clear_for_landing(caller: &Caller, branch: &str) -> Result<Vec<String>> {
    let Project { repo, store } = &caller.project;
    let mut standing = tables::open_findings(store)?;
    standing.retain(|finding| {
        let is_party = finding.agents.iter().any(|side| *side == caller.agent)
            || finding.branches.iter().flatten().any(|side| side == branch);
        finding.severity == Severity::High && is_party
    });
    if let Some(first) = standing.first() {
        let headlines = standing.iter().map(Finding::headline).collect();
        return Err(CoordinationError::UnresolvedFindings {
            branch: branch.into(),
            headlines,
            first_step: first.next_step(),
        }
        .into());
    }

    upkeep::refresh(&caller.project)?;
    let (strays, worktree) = (strays(caller, branch)?, seat::name(repo));
    // An agent named after its worktree is found there without a record.
    let is_elsewhere = caller.agent != repo.worktree_name()
        && tables::worktree_of_agent(store, &caller.agent)?.as_ref() != Some(&worktree);
    if is_elsewhere || !strays.is_empty() {
        store.write(|tx| {
            strays.iter().try_for_each(|claim| tables::move_claim_to_branch(tx, claim.id, branch))?;
            tables::place_agent(tx, &caller.agent, &worktree)
        })?;
    }
    let mut intents = Vec::new();
    for claim in tables::claims_on_branch(store, branch)? {
        if !intents.contains(&claim.intent) {
            intents.push(claim.intent);
        }
    }
    Ok(intents)
}

/// The caller's claims that were made for this branch before it existed, or under its old name.
fn strays(caller: &Caller, branch: &str) -> Result<Vec<Claim>> {
    let Project { repo, store } = &caller.project;
    let (mut claims, worktree) = (tables::claims_of(store, &caller.agent)?, seat::name(repo));
    claims.retain(|claim| claim.worktree == worktree && claim.branch.as_deref() != Some(branch));
    if claims.is_empty() || repo.current_branch()?.as_deref() != Some(branch) {
        return Ok(Vec::new());
    }
    for then in std::collections::BTreeSet::from_iter(claims.iter().filter_map(|claim| claim.branch.clone())) {
        if super::work::has_unlanded_commits(&caller.project, &then)? {
            claims.retain(|claim| claim.branch.as_ref() != Some(&then));
        }
    }
    Ok(claims)
}
