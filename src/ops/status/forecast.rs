//! The order of the queue, and how long each entry may expect to wait.

use land_runner::clock::WallClock;
use land_runner::config::Policy;
use land_runner::model::{EntryId, WaitingFor};
use land_runner::train::Lineup;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Status, serves_the_queue};
use crate::json::Run;

/// A run that takes this much more than twice the usual time is no guide to any wait.
const JITTER_SECONDS: f64 = 10.0;

#[derive(Serialize, JsonSchema)]
pub struct Place {
    pub entry: EntryId,
    pub waiting_for: Option<WaitingFor>,
    /// Until its verdict, if every gate is green. Null while it is held back, nothing moves or
    /// a run is long overdue, and until a gate has passed once.
    pub expected_wait_seconds: Option<f64>,
}

pub(super) fn order(lineup: &Lineup) -> Vec<Place> {
    let mut held: Vec<EntryId> = lineup.waiting.keys().copied().collect();
    held.sort();
    let place = |entry| Place {
        entry,
        waiting_for: lineup
            .waiting
            .get(&entry)
            .copied()
            .or(lineup.entries.get(&entry).and_then(|one| one.standing()?.waiting_for())),
        expected_wait_seconds: None,
    };
    lineup.cars.iter().map(|car| car.id).chain(held).map(place).collect()
}

pub(super) fn add_waits(status: &mut Status, policy: &Policy) {
    let is_stuck = status.attention.as_ref().is_some_and(|attention| attention.stops_the_queue);
    let Some(usual) = status.usual_gate_seconds.filter(|_| !is_stuck) else { return };
    let left = |run: &Run| (usual - run.started_at.elapsed().as_secs_f64()).max(0.0);
    let runs: Vec<&Run> = status.runs.iter().map(|live| &live.run).filter(|run| serves_the_queue(run)).collect();
    if runs.iter().any(|run| run.started_at.elapsed().as_secs_f64() > 2.0 * usual + JITTER_SECONDS) {
        return;
    }
    let next_departure = runs.iter().map(|run| left(run)).fold(0.0, f64::max);
    let cars_at_once = policy.train.max_cars.get().saturating_mul(policy.gate.slots.get());
    let mut cars_ahead = 0;
    for place in status.queue.iter_mut().filter(|place| place.waiting_for.is_none()) {
        let ride = runs.iter().find(|run| run.entries.contains(&place.entry));
        let wait = ride.map_or(next_departure + usual * (1 + cars_ahead / cars_at_once) as f64, |run| left(run));
        cars_ahead += usize::from(ride.is_none());
        place.expected_wait_seconds = Some((wait * 10.0).round() / 10.0);
    }
}
