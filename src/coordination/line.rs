//! The line of `claim --wait`: who goes first, and which wait could never end.
//!
//! A place counts while its process keeps a file locked and touched, so neither a killed nor a
//! stopped waiter holds up the rest.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use land_runner::clock::{Timestamp, WallClock};
use land_runner::config::Globs;
use land_runner::error::IoContext;
use land_runner::lock::open_lock_file;
use land_runner::store::Tx;
use land_runner::{Project, Result, os};

use super::event::CoordinationEvent;
use super::holders::{self, Holder};
use super::scope::Area;
use super::shared;
use super::tables::{self, Waiter};

const LONGEST_SILENCE: Duration = Duration::from_secs(30);
/// A client that cuts long calls short gets its place back if it asks again this soon.
const PLACE_KEPT_FOR: Duration = Duration::from_secs(120);

type Waiting = Waiter<Vec<Area>>;

fn place_file(project: &Project, id: i64) -> PathBuf {
    project.repo.state_dir().join("waiters").join(id.to_string())
}

fn was_heard_within(project: &Project, id: i64, span: Duration) -> bool {
    Timestamp::modified(&place_file(project, id)).is_some_and(|touched| touched.elapsed() < span)
}

/// A waiter's position in the line for a claim.
pub struct WaitTicket {
    pub id: i64,
    file: File,
}

impl WaitTicket {
    pub fn take(
        project: &Project,
        tx: &Tx<'_>,
        agent: &str,
        branch: Option<&str>,
        intent: &str,
        areas: &[Area],
    ) -> Result<Self> {
        let mut kept = None;
        for waiter in tables::waiters::<Vec<Area>>(tx)? {
            if os::is_locked(&place_file(project, waiter.id)) {
                continue;
            }
            if !was_heard_within(project, waiter.id, PLACE_KEPT_FOR) {
                remove(project, tx, waiter.id)?;
            } else if waiter.agent == agent && waiter.scopes == areas {
                kept = Some(waiter.id);
            }
        }
        let id = kept.map_or_else(|| tables::add_waiter(tx, agent, branch, intent, &areas), Ok)?;
        let path = place_file(project, id);
        let place = Self { id, file: open_lock_file(&path)? };
        place.file.lock().doing("lock", &path)?;
        place.keep();
        let scopes = Vec::from_iter(areas.iter().map(|area| area.scope.clone()));
        tx.record(None, Some(agent), &CoordinationEvent::ClaimAwaited { scopes, detail: intent.into() })?;
        Ok(place)
    }

    /// Shows that the waiter is awake.
    pub fn keep(&self) {
        let _ = self.file.set_modified(SystemTime::now());
    }

    pub fn leave(&self, project: &Project, tx: &Tx<'_>) -> Result<()> {
        remove(project, tx, self.id)
    }
}

fn remove(project: &Project, tx: &Tx<'_>, id: i64) -> Result<()> {
    let _ = std::fs::remove_file(place_file(project, id));
    tables::delete_waiter(tx, id)
}

/// Which agent waits for which.
#[derive(Default)]
struct Waits(BTreeMap<String, BTreeSet<String>>);

impl Waits {
    fn add(&mut self, waiter: &str, awaited: &str) {
        self.0.entry(waiter.into()).or_default().insert(awaited.into());
    }

    /// The shortest chain of waits, with both of its ends.
    fn chain(&self, from: &str, to: &str) -> Option<Vec<String>> {
        let (mut pending, mut seen) = (VecDeque::from([vec![from.to_owned()]]), BTreeSet::new());
        while let Some(chain) = pending.pop_front() {
            let last = chain.last()?;
            if last == to {
                return Some(chain);
            }
            for next in self.0.get(last).into_iter().flatten().filter(|next| seen.insert(*next)) {
                pending.push_back(chain.iter().chain([next]).cloned().collect());
            }
        }
        None
    }
}

/// The live waiters ahead of someone.
pub struct Ahead {
    /// Each with whether any claim still stands against it.
    waiters: Vec<(Waiting, bool)>,
    for_claims: Waits,
    /// Nobody waits for these files.
    shared: Globs,
}

impl Ahead {
    /// Everyone, for whoever has no place.
    pub fn of(project: &Project, place: Option<&WaitTicket>) -> Result<Self> {
        let mut ahead = Self { waiters: Vec::new(), for_claims: Waits::default(), shared: Globs::default() };
        let own_target = holders::OwnTarget::of(project);
        for waiter in tables::waiters::<Vec<Area>>(&project.store)? {
            if place.is_some_and(|place| place.id <= waiter.id) {
                break;
            }
            if was_heard_within(project, waiter.id, LONGEST_SILENCE)
                && os::is_locked(&place_file(project, waiter.id))
                && own_target.has_work(waiter.branch.as_deref(), None)
            {
                let holders = holders::against(project, &waiter.scopes, |claim| claim.agent == waiter.agent)?;
                holders.iter().for_each(|holder| ahead.for_claims.add(&waiter.agent, &holder.agent));
                ahead.waiters.push((waiter, !holders.is_empty()));
            }
        }
        if !ahead.waiters.is_empty() {
            ahead.shared = shared::files(project);
        }
        Ok(ahead)
    }

    /// The agents through whom `agent` would wait for itself. Of a circle, only the last to come sees it.
    pub fn deadlock(&self, agent: &str, holders: &[Holder]) -> Option<Vec<String>> {
        holders.iter().find_map(|holder| self.for_claims.chain(&holder.agent, agent))
    }

    /// The waiters that `agent` has to let go first.
    ///
    /// One that joins the line yields to all who want the same, unless they wait for it. One that
    /// does not yields only to those whose turn has come, so that a free path is not refused.
    pub fn before(&self, agent: &str, areas: &[Area], joins_line: bool) -> Vec<Holder> {
        let mut waits = Waits(self.for_claims.0.clone());
        let mut has_turn = Vec::new();
        for (position, (waiter, is_held_up)) in self.waiters.iter().enumerate() {
            let mut is_first = !is_held_up;
            for (earlier, _) in &self.waiters[..position] {
                if !contested(&waiter.scopes, &earlier.scopes, &self.shared).is_empty()
                    && waits.chain(&earlier.agent, &waiter.agent).is_none()
                {
                    waits.add(&waiter.agent, &earlier.agent);
                    is_first = false;
                }
            }
            has_turn.push(is_first);
        }
        let rivals = self.waiters.iter().zip(has_turn).filter(|(_, has_turn)| joins_line || *has_turn);
        rivals
            .filter(|((waiter, _), _)| waits.chain(&waiter.agent, agent).is_none())
            .filter_map(|((waiter, _), _)| {
                Some(Holder {
                    agent: waiter.agent.clone(),
                    scope: contested(&waiter.scopes, areas, &self.shared).into_iter().next()?,
                    intent: waiter.intent.clone(),
                    branch: waiter.branch.clone(),
                    expires_at: Timestamp::now().plus(LONGEST_SILENCE),
                    blocks: contested(areas, &waiter.scopes, &self.shared),
                    class: None,
                    claim: None,
                })
            })
            .collect()
    }
}

/// The scopes of `ours` that could not be held beside `theirs`.
fn contested(ours: &[Area], theirs: &[Area], shared: &Globs) -> Vec<String> {
    let can_be_held = |area: &&Area| !shared::covers(shared, &area.glob);
    let patterns = Vec::from_iter(theirs.iter().filter(can_be_held).map(Area::pattern));
    let is_contested = |area: &&Area| {
        let pattern = area.pattern();
        patterns.iter().any(|other| other.overlaps(&pattern))
            || theirs.iter().any(|other| other.classes.keys().any(|class| area.classes.contains_key(class)))
    };
    ours.iter().filter(can_be_held).filter(is_contested).map(|area| area.scope.clone()).collect()
}
