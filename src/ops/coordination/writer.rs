//! What hooks ask before a write or a commit. In the usual case nothing here spawns, writes, or reads the policy.

use land_runner::model::State;
use land_runner::store::Tx;
use land_runner::{Project, Result};

use super::{Claim, Holder, Notice};
use crate::coordination::endings::{by_holder, scopes_of};
use crate::coordination::event::CoordinationEvent;
use crate::coordination::scope::{Area, stored_pattern};
use crate::coordination::tables::{self, Recipient};
use crate::coordination::{holders, notices, seat, upkeep};
use crate::error::{CoordinationError, Error};
use crate::holder::Blocked;

/// Whoever works in the worktree that `project` was opened from.
///
/// A hook cannot know under which name an agent claimed, so every claim made in this worktree is its own.
pub struct Writer<'a> {
    project: &'a Project,
    agent: &'a str,
    worktree: String,
}

impl<'a> Writer<'a> {
    /// Claims that `agent` made elsewhere count as the writer's too.
    pub fn new(project: &'a Project, agent: &'a str) -> Self {
        Self { project, agent, worktree: seat::name(&project.repo) }
    }

    /// Who holds any of these files, given from the repository's root.
    pub fn holders(&self, files: &[String]) -> Result<Vec<Holder>> {
        let classes = tables::held_classes(&self.project.store)?;
        let with_classes = |file: &String| {
            let has_it =
                |(_, members): &&(String, Vec<String>)| members.iter().any(|glob| stored_pattern(glob).covers(file));
            Area { classes: classes.iter().filter(has_it).cloned().collect(), ..Area::file(file) }
        };
        let areas = Vec::from_iter(files.iter().map(with_classes));
        let is_own = |claim: &Claim| claim.worktree == self.worktree || claim.agent == self.agent;
        if holders::against(self.project, &areas, is_own)?.is_empty() {
            return Ok(Vec::new());
        }
        // The holder's branch may have landed since anyone last looked.
        upkeep::refresh(self.project)?;
        holders::against(self.project, &areas, is_own)
    }

    /// The refusal to give for these holders. The writer gets a notice when their claims end.
    pub fn refusal(&self, holders: &[Holder]) -> Error {
        let _ = self.project.store.write_if_free(|tx| turn_away(tx, self.agent, holders));
        let blocked = Blocked { holders: holders.to_vec(), free: Vec::new(), intent: None, land: "land".into() };
        CoordinationError::Held { blocked }.into()
    }

    /// Starts the time to live afresh for this worktree's claims, once half of it is used up.
    pub fn renew(&self) -> Result<()> {
        let store = &self.project.store;
        if tables::ageing_claims(store, &self.worktree)?.is_empty() {
            return Ok(());
        }
        let renewal = |tx: &Tx<'_>| {
            let mut claims = tables::ageing_claims(tx, &self.worktree)?;
            claims.iter_mut().try_for_each(|claim| tables::prolong_claim(tx, claim, claim.ttl))?;
            by_holder(&claims).into_iter().try_for_each(|((agent, _), claims)| {
                tables::withdraw_notices(tx, agent, notices::CLAIM_EXPIRING)?;
                tx.record(None, Some(agent), &CoordinationEvent::ClaimExtended { scopes: scopes_of(claims) })
            })
        };
        store.write_if_free(renewal).map(drop)
    }

    /// Delivers the oldest notices of every agent that works here.
    pub fn take_notices(&self, most: usize) -> Result<Vec<Notice>> {
        self.take(notices::waiting(self.project, self.recipient())?.into_iter().take(most).collect())
    }

    /// Takes the oldest verdicts of one kind that still stand, those that a reply has shown among them.
    pub fn take_verdicts(&self, state: State, most: usize) -> Result<Vec<Notice>> {
        let current = notices::current(self.project, self.recipient())?.into_iter();
        self.take(current.filter(|notice| notice.kind == state.as_str()).take(most).collect())
    }

    fn recipient(&self) -> Recipient<'_> {
        Recipient { agent: self.agent, worktree: Some(&self.worktree) }
    }

    fn take(&self, wanted: Vec<Notice>) -> Result<Vec<Notice>> {
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.project.store.write_if_free(|tx| tables::take_notices(tx, self.agent, wanted))?.unwrap_or_default())
    }
}

/// Notes that `agent` is to be told when these claims end.
pub(super) fn turn_away(tx: &Tx<'_>, agent: &str, holders: &[Holder]) -> Result<()> {
    let mut newly = Vec::new();
    for claim in holders.iter().filter_map(|holder| holder.claim.as_ref()) {
        if tables::watch_claim(tx, claim.id, agent)? {
            newly.push(claim);
        }
    }
    if newly.is_empty() {
        return Ok(());
    }
    let by = std::collections::BTreeSet::from_iter(newly.iter().map(|claim| claim.agent.clone()));
    let event = CoordinationEvent::ClaimRefused { scopes: scopes_of(newly), holders: Vec::from_iter(by) };
    tx.record(None, Some(agent), &event)
}
