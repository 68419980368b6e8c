//! Cars, and lists of them. A car is an entry that may ride in a train.
//!
//! Every list of cars in this crate is in riding order, and has each car after the cars that it depends on.

use std::collections::{HashMap, HashSet};

use crate::id::EntryId;

/// An open entry that may ride in a train.
#[derive(Debug, Clone)]
pub struct Car {
    pub id: EntryId,
    /// The open entries that it depends on, and so rides behind.
    pub parents: Vec<EntryId>,
    /// While the base is red each car is tried on it once. This one has been.
    pub was_tried_on_red_base: bool,
}

impl Car {
    /// A car that depends on nothing.
    pub fn new(id: EntryId) -> Self {
        Self { id, parents: Vec::new(), was_tried_on_red_base: false }
    }
}

/// For each car in the queue, the cars that it depends on.
pub(crate) type Parents = HashMap<EntryId, Vec<EntryId>>;

/// Whether every car of `part` is in `all`.
pub(crate) fn includes(all: &[EntryId], part: &[EntryId]) -> bool {
    part.len() <= all.len() && part.iter().all(|car| all.contains(car))
}

/// Whether each car is still in the queue, and comes after its parents.
pub(crate) fn is_train(cars: &[EntryId], parents: &Parents) -> bool {
    let is_placed = |(position, car)| parents.get(car).is_some_and(|parents| includes(&cars[..position], parents));
    cars.iter().enumerate().all(is_placed)
}

/// `cars` without those for which `is_left_out` holds, and without all that depend on those.
pub(crate) fn without(cars: &[EntryId], parents: &Parents, is_left_out: impl Fn(&EntryId) -> bool) -> Vec<EntryId> {
    let mut left_out = HashSet::new();
    let mut kept = Vec::new();
    for car in cars {
        if is_left_out(car) || parents.get(car).into_iter().flatten().any(|parent| left_out.contains(parent)) {
            left_out.insert(*car);
        } else {
            kept.push(*car);
        }
    }
    kept
}

/// The shortest train that holds `car`: the car itself, behind all of `cars` that it depends on.
pub(crate) fn with_ancestors(car: EntryId, cars: &[EntryId], parents: &Parents) -> Vec<EntryId> {
    let mut needed = HashSet::from([car]);
    for car in cars.iter().rev() {
        if needed.contains(car) {
            needed.extend(parents.get(car).into_iter().flatten());
        }
    }
    cars.iter().copied().filter(|car| needed.contains(car)).collect()
}
