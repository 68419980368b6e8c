//! Looking at claims, and ending or prolonging one's own.

use std::time::Duration;

use land_runner::Project;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Claim, Finding, Holder, check_ttl};
use crate::coordination::endings::{self, Ending, scopes_of};
use crate::coordination::event::CoordinationEvent;
use crate::coordination::named::Named;
use crate::coordination::scope::{Area, Scopes, stored_pattern};
use crate::coordination::{findings, holders, notices, tables, upkeep};
use crate::error::{CoordinationError, Error, Result};
use crate::holder::Blocked;
use crate::ops::{Caller, Reply};

#[derive(Serialize, JsonSchema)]
pub struct Checked {
    pub holders: Vec<Holder>,
    /// Other agents' claims on the named scopes. They block nothing.
    pub related: Vec<Claim>,
    #[serde(skip)]
    problem: Option<Error>,
}

impl Reply for Checked {
    fn problem(&self) -> Option<Error> {
        self.problem.clone()
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Released {
    pub released: Vec<Claim>,
}

impl Reply for Released {}

#[derive(Serialize, JsonSchema)]
pub struct Extended {
    pub claims: Vec<Claim>,
}

impl Reply for Extended {}

#[derive(Serialize, JsonSchema)]
pub struct ClaimList {
    /// Oldest first.
    pub claims: Vec<Claim>,
    /// How many there are, whatever the limit.
    pub total: u32,
    /// The unresolved ones.
    pub findings: Vec<Finding>,
}

impl Reply for ClaimList {}

/// Whether the caller could claim the scopes.
pub fn check(caller: &Caller, scopes: &[String]) -> Result<Checked> {
    let Caller { project, agent, .. } = caller;
    let Scopes { areas, named } = Scopes::with_classes(caller, &caller.policy()?.policy, scopes)?;
    upkeep::refresh(project)?;
    let holders = holders::against(project, &areas, |claim| claim.agent == *agent)?;
    let mut related = Vec::new();
    for named in &named {
        related.extend(findings::others_on(project, agent, named)?);
    }
    let is_free = |scope: &String| !holders.iter().any(|holder| holder.blocks.contains(scope));
    let free = Vec::from_iter(areas.into_iter().map(|area| area.scope).filter(is_free));
    let blocked = Blocked { holders: holders.clone(), free, intent: None, land: holders::land_at_root(caller) };
    let problem = if holders.is_empty() { None } else { Some(CoordinationError::Held { blocked }.into()) };
    Ok(Checked { holders, related, problem })
}

/// Every agent's live claims, or the first `limit` of them.
pub fn list(project: &Project, limit: Option<u32>) -> Result<ClaimList> {
    upkeep::refresh(project)?;
    let store = &project.store;
    Ok(ClaimList {
        claims: tables::claims(store, limit)?,
        total: tables::claim_count(store)?,
        findings: tables::open_findings(store)?,
    })
}

/// Ends the caller's claims within the scopes, or all of them.
pub fn release(caller: &Caller, scopes: &[String]) -> Result<Released> {
    let (project, scopes) = (&caller.project, Scopes::parse(caller, scopes)?);
    Ok(project.store.write(|tx| {
        upkeep::run(project, tx)?;
        let released = own_within(caller, &scopes)?;
        endings::end(project, tx, &released, Ending::Released)?;
        Ok(Released { released })
    })?)
}

/// Lets the caller's claims within the scopes, or all of them, live for `ttl` from now; by default, each for its own.
pub fn extend(caller: &Caller, scopes: &[String], ttl: Option<Duration>) -> Result<Extended> {
    check_ttl(ttl)?;
    let (project, scopes) = (&caller.project, Scopes::parse(caller, scopes)?);
    Ok(project.store.write(|tx| {
        upkeep::run(project, tx)?;
        let mut claims = own_within(caller, &scopes)?;
        for claim in &mut claims {
            tables::prolong_claim(tx, claim, ttl.unwrap_or(claim.ttl))?;
        }
        if !claims.is_empty() {
            tx.record(None, Some(&caller.agent), &CoordinationEvent::ClaimExtended { scopes: scopes_of(&claims) })?;
        }
        if claims.len() == tables::claims_of(tx, &caller.agent)?.len() {
            tables::withdraw_notices(tx, &caller.agent, notices::CLAIM_EXPIRING)?;
        }
        Ok(Extended { claims })
    })?)
}

/// Warns of each scope within which the caller has nothing.
fn own_within(caller: &Caller, scopes: &Scopes) -> land_runner::Result<Vec<Claim>> {
    let own = tables::claims_of(&caller.project.store, &caller.agent)?;
    if scopes.areas.is_empty() && scopes.named.is_empty() {
        return Ok(own);
    }
    let mut chosen = std::collections::BTreeSet::new();
    let mut choose = |scope: &str, is_within: &dyn Fn(&Claim) -> bool| {
        let found = Vec::from_iter(own.iter().filter(|claim| is_within(claim)).map(|claim| claim.id));
        if found.is_empty() {
            caller.warn(format!("{} has no claim on {scope} itself or within it\n  next: land claims", caller.agent));
        }
        chosen.extend(found);
    };
    for area @ Area { scope, .. } in &scopes.areas {
        let pattern = area.pattern();
        let anchor = pattern.anchor();
        let is_inside = |claim: &Claim, glob: &str| {
            claim.scope.starts_with(&anchor) && pattern.covers(&stored_pattern(glob).anchor())
        };
        choose(scope, &|claim| {
            claim.pattern.as_ref().is_some_and(|glob| claim.scope == *scope || is_inside(claim, glob.as_str()))
        });
    }
    for named in &scopes.named {
        let is_same =
            |own: Named| own.anchor() == named.anchor() && named.operation.is_none_or(|op| own.operation == Some(op));
        choose(&named.to_string(), &|claim| claim.pattern.is_none() && Named::parse(&claim.scope).is_ok_and(is_same));
    }
    Ok(own.into_iter().filter(|claim| chosen.contains(&claim.id)).collect())
}
