//! Narrows each lead down to one car. A probe halves the candidates of every lead at once.

use std::collections::HashSet;

use super::lead::{Lead, Seen};
use crate::cars::{Parents, with_ancestors};
use crate::id::EntryId;

/// How the cars of a probe are chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// Half the candidates of each lead. It is quick, but is misled by a test that two cars break, or only two together.
    Halves,
    /// The front of the train, for one lead at a time. It finds the car with which the test begins to fail.
    Prefixes,
}

/// Whether a probe of these cars would rule out some of the lead's candidates, however it ends.
pub(super) fn is_split_by(lead: &Lead, cars: &[EntryId]) -> bool {
    let inside = lead.candidates.iter().filter(|car| cars.contains(car)).count();
    0 < inside && inside < lead.candidates.len()
}

/// The cars to probe next. It is `None` when each lead is down to one car.
pub(super) fn next_cars(
    leads: &[Lead],
    train: &[EntryId],
    parents: &Parents,
    method: Method,
    hint: Option<EntryId>,
) -> Option<Vec<EntryId>> {
    let open: Vec<&Lead> = leads.iter().filter(|lead| lead.candidates.len() > 1).collect();
    let front_half = |lead: &Lead| lead.candidates[..lead.candidates.len() / 2].to_vec();
    let first_half = front_half(open.first()?);
    let splits_a_lead = |cars: &Vec<EntryId>| open.iter().any(|lead| is_split_by(lead, cars));
    if method == Method::Halves {
        let hinted = hint.map(|car| with_ancestors(car, train, parents));
        let chosen: HashSet<EntryId> = open.iter().flat_map(|lead| front_half(lead)).collect();
        let needed: HashSet<EntryId> = chosen.iter().flat_map(|&car| with_ancestors(car, train, parents)).collect();
        let halves = train.iter().copied().filter(|car| needed.contains(car)).collect();
        if let Some(cars) = hinted.into_iter().chain([halves]).find(splits_a_lead) {
            return Some(cars);
        }
    }
    let last = train.iter().position(|car| Some(car) == first_half.last())?;
    Some(train[..=last].to_vec())
}

/// Takes what a probe of these cars says of a lead that they split.
pub(super) fn note_probe(lead: &mut Lead, cars: &[EntryId], seen: Seen) {
    lead.passes_here += u32::from(seen == Seen::Passed);
    if seen == Seen::Unknown || (seen == Seen::Passed && lead.passes_here < lead.passes_needed()) {
        return;
    }
    lead.passes_here = 0;
    lead.candidates.retain(|car| cars.contains(car) == (seen == Seen::Failed));
}
