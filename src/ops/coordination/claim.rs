//! Taking claims: at once, after a wait, or from their holder.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use land_runner::Project;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::store::Tx;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Claim, Finding, Holder, check_ttl, required_text};
use crate::coordination::catch_up::{self, CatchUp};
use crate::coordination::endings::{self, Ending, scopes_of};
use crate::coordination::event::CoordinationEvent;
use crate::coordination::line::{Ahead, WaitTicket};
use crate::coordination::scope::Scopes;
use crate::coordination::tables::{self, NewClaim, Recipient};
use crate::coordination::{findings, holders, named, notices, seat, shared, upkeep};
use crate::error::{CoordinationError, Error, NameFlaw, Result, Timeout};
use crate::holder::Blocked;
use crate::ops::wait::Patience;
use crate::ops::{Caller, Reply};

const POLL: Duration = Duration::from_millis(25);
/// An expiry, a removed worktree and a dead waiter record no event by themselves.
const LOOK_ANYWAY: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, Default)]
pub struct ClaimRequest {
    /// As typed: paths from the caller's folder or absolute, globs, and `KIND:NAME=OP`.
    pub scopes: Vec<String>,
    pub intent: String,
    /// The policy's, if absent.
    pub ttl: Option<Duration>,
    /// Take the scopes from their holders, for this reason.
    pub steal: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct ClaimReply {
    /// What was granted: everything asked for, or nothing.
    pub claims: Vec<Claim>,
    /// Who is in the way.
    pub holders: Vec<Holder>,
    /// Overlaps of the named scopes with other agents' plans.
    pub findings: Vec<Finding>,
    /// Work to take in before editing.
    pub catch_up: Vec<CatchUp>,
    /// Whom the scopes were stolen from.
    pub taken_from: Vec<Holder>,
    #[serde(skip)]
    problem: Option<Error>,
}

impl Reply for ClaimReply {
    fn problem(&self) -> Option<Error> {
        self.problem.clone()
    }
}

/// With `patience`, waits in line for what is held.
pub fn claim(caller: &Caller, request: &ClaimRequest, patience: Option<Patience<'_>>) -> Result<ClaimReply> {
    let intent = required_text("intent", "-i", &request.intent)?;
    let steal = request.steal.as_deref().map(|reason| required_text("reason", "--reason", reason)).transpose()?;
    check_ttl(request.ttl)?;
    let policy = caller.policy()?.policy;
    let scopes = Scopes::with_classes(caller, &policy, &request.scopes)?;
    if let Some(vague) = scopes.named.iter().find(|named| named.operation.is_none()) {
        return Err(named::malformed(&vague.thing(), NameFlaw::NoOperation));
    }
    for area in scopes.areas.iter().filter(|area| shared::covers(&policy.claims.shared, &area.glob)) {
        caller.warn(format!("{} is in claims.shared, so a claim on it keeps nobody out", area.scope));
    }
    let (ttl, branch) = (request.ttl.unwrap_or(policy.claims.ttl.0), caller.project.repo.current_branch()?);
    let mut claimant =
        Claimant { caller, scopes, intent, ttl, branch, steal, may_wait: patience.is_some(), place: None };

    let asked_at = Timestamp::now();
    let mut reply = claimant.attempt()?;
    if let Some(patience) = patience.filter(|_| claimant.place.is_some()) {
        reply = claimant.wait(reply, asked_at, patience)?;
    }
    if reply.problem.is_none() && reply.catch_up.is_empty() {
        // The claims are granted, so a failure to give advice must not read as a refusal.
        reply.catch_up.extend(catch_up::before_editing(&caller.project, &claimant.scopes.areas).unwrap_or_default());
    }
    Ok(reply)
}

struct Claimant<'a> {
    caller: &'a Caller,
    scopes: Scopes,
    intent: &'a str,
    ttl: Duration,
    branch: Option<String>,
    steal: Option<&'a str>,
    may_wait: bool,
    /// Present while it is in line.
    place: Option<WaitTicket>,
}

impl Claimant<'_> {
    /// Who is in the way, and the circle of agents if waiting for them could never end.
    fn obstacles(&self) -> Result<(Vec<Holder>, Option<Vec<String>>)> {
        let (Caller { project, agent, .. }, areas) = (self.caller, &self.scopes.areas);
        let holders = holders::against(project, areas, |claim| claim.agent == *agent)?;
        if self.steal.is_some() || (!holders.is_empty() && !self.may_wait) {
            return Ok((holders, None));
        }
        let ahead = Ahead::of(project, self.place.as_ref())?;
        if holders.is_empty() {
            return Ok((ahead.before(agent, areas, self.may_wait), None));
        }
        let circle = ahead.deadlock(agent, &holders);
        Ok((holders, circle))
    }

    /// Looks and acts in one transaction, so that of any number of rivals one wins.
    fn attempt(&mut self) -> Result<ClaimReply> {
        let Caller { project, agent, .. } = self.caller;
        project.store.write_unless_refused(|tx| {
            upkeep::run(project, tx)?;
            tables::place_agent(tx, agent, &seat::name(&project.repo))?;
            let (holders, circle) = self.obstacles()?;
            let is_granted = holders.is_empty() || self.steal.is_some();
            if is_granted || circle.is_some() {
                self.place.take().map_or(Ok(()), |place| place.leave(project, tx))?;
            } else if self.may_wait && self.place.is_none() {
                self.place = Some(WaitTicket::take(
                    project,
                    tx,
                    agent,
                    self.branch.as_deref(),
                    self.intent,
                    &self.scopes.areas,
                )?);
            }
            if is_granted {
                return self.grant(tx, holders);
            }
            super::writer::turn_away(tx, agent, &holders)?;
            let problem = match circle {
                Some(circle) => self.deadlock(&holders, &circle),
                None => self.refusal(&holders),
            };
            Ok(ClaimReply { holders, problem: Some(problem), ..ClaimReply::default() })
        })
    }

    fn grant(&self, tx: &Tx<'_>, taken_from: Vec<Holder>) -> Result<ClaimReply> {
        let Caller { project, agent, .. } = self.caller;
        let (worktree, branch, intent, ttl) =
            (&seat::name(&project.repo), self.branch.as_deref(), self.intent, self.ttl);
        let put = |scope: &str, pattern: Option<&str>, anchor: &str, classes: &BTreeMap<_, _>| {
            tables::put_claim(tx, &NewClaim { scope, pattern, anchor, classes, agent, worktree, branch, intent, ttl })
        };
        let mut reply = ClaimReply::default();
        for area in &self.scopes.areas {
            reply.claims.push(put(&area.scope, Some(&area.glob), &area.pattern().anchor(), &area.classes)?);
        }
        if let Some(reason) = self.steal {
            let stolen = Vec::from_iter(taken_from.iter().filter_map(|holder| holder.claim.clone()));
            endings::end(project, tx, &stolen, Ending::Stolen { by: agent, reason, heirs: &reply.claims })?;
        }
        for named in &self.scopes.named {
            let claim = put(&named.to_string(), None, &named.anchor(), &BTreeMap::new())?;
            reply.findings.extend(findings::raise(project, tx, named, &claim)?);
            reply.claims.push(claim);
        }
        let scopes = scopes_of(&reply.claims);
        tx.record(
            None,
            Some(agent),
            &CoordinationEvent::Claimed { scopes, branch: branch.map(Into::into), detail: intent.into() },
        )?;
        Ok(ClaimReply { taken_from, ..reply })
    }

    fn wait(&mut self, mut reply: ClaimReply, since: Timestamp, patience: Patience<'_>) -> Result<ClaimReply> {
        let Caller { project: project @ Project { store, .. }, agent, .. } = self.caller;
        let freed = || -> Result<Vec<_>> {
            let waiting = tables::notices_for(store, Recipient { agent, worktree: None })?;
            Ok(waiting.into_iter().filter(|notice| notice.kind == notices::CLAIM_FREED && !notice.was_shown).collect())
        };
        let ids = |holders: &[Holder]| {
            Vec::from_iter(holders.iter().map(|holder| holder.claim.as_ref().map(|claim| claim.id)))
        };
        let (began, mut looked, mut seen_event) = (Instant::now(), Instant::now(), None);

        while let Some(place) = &self.place {
            if (patience.should_stop)() || patience.timeout.is_some_and(|limit| began.elapsed() >= limit) {
                return Ok(ClaimReply {
                    problem: Some(Error::from(Timeout::Claim { holders: reply.holders.clone() })),
                    ..reply
                });
            }
            (patience.on_progress)(&format!(
                "waiting: {}",
                reply.holders.first().map(Holder::describe).unwrap_or_default()
            ));
            std::thread::sleep(POLL);
            let last_event = Some(store.last_event_id()?);
            if std::mem::replace(&mut seen_event, last_event) == last_event && looked.elapsed() < LOOK_ANYWAY {
                continue;
            }
            looked = Instant::now();
            place.keep();
            upkeep::refresh(project)?;
            let (holders, circle) = self.obstacles()?;
            if circle.is_some() || ids(&holders) != ids(&reply.holders) {
                reply = self.attempt()?;
            }
        }
        if reply.problem.is_none() {
            let news = Vec::from_iter(freed()?.into_iter().filter(|notice| notice.at >= since));
            store.write_if_free(|tx| news.iter().try_for_each(|notice| tables::mark_shown(tx, notice.id)))?;
            reply
                .catch_up
                .extend(news.into_iter().map(|notice| CatchUp { message: notice.message, hint: notice.hint }));
        }
        Ok(reply)
    }

    fn refusal(&self, holders: &[Holder]) -> Error {
        let is_free = |scope: &String| !holders.iter().any(|holder| holder.blocks.contains(scope));
        let paths = self.scopes.areas.iter().map(|area| area.scope.clone()).filter(is_free);
        let free = Vec::from_iter(paths.chain(self.scopes.named.iter().map(ToString::to_string)));
        let blocked = Blocked {
            holders: holders.to_vec(),
            free,
            intent: Some(self.intent.to_owned()),
            land: holders::land_at_root(self.caller),
        };
        CoordinationError::NotClaimed { blocked }.into()
    }

    fn deadlock(&self, holders: &[Holder], circle: &[String]) -> Error {
        Error::from(CoordinationError::Deadlock {
            agent: self.caller.agent.clone(),
            circle: circle.iter().map(ToString::to_string).collect(),
            holders: holders.to_vec(),
        })
    }
}
