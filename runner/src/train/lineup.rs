//! The open entries, in the order in which they ride.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{Entry, EntryId, WaitingFor};
use crate::plan::Car;
use crate::store::Queries;

#[derive(Default)]
pub struct Lineup {
    pub entries: HashMap<EntryId, Entry>,
    /// By priority, then by age; a parent moves up to just ahead of its first child.
    pub cars: Vec<Car>,
    /// The entries that may not ride yet.
    pub waiting: HashMap<EntryId, WaitingFor>,
}

impl Lineup {
    pub fn read(store: &Queries, approvals_required: u32) -> Result<Self> {
        let (mut open, parents) = (store.open_entries()?, store.dependencies()?);
        open.sort_by_key(|entry| (Reverse(entry.priority), entry.id));
        let mut pending: Vec<(EntryId, bool)> = open.iter().rev().map(|entry| (entry.id, false)).collect();
        let entries: HashMap<EntryId, Entry> = open.into_iter().map(|entry| (entry.id, entry)).collect();
        let (mut cars, mut waiting, mut seen) = (Vec::new(), HashMap::new(), HashSet::new());
        while let Some((id, parents_placed)) = pending.pop() {
            let (Some(entry), parents) = (entries.get(&id), parents.get(&id).cloned().unwrap_or_default()) else {
                continue;
            };
            if !parents_placed {
                if seen.insert(id) {
                    pending.push((id, true));
                    pending.extend(parents.iter().rev().map(|&parent| (parent, false)));
                }
            } else if !store.is_approved(entry, approvals_required)? {
                waiting.insert(id, WaitingFor::Review);
            } else if parents.iter().any(|parent| waiting.contains_key(parent)) {
                waiting.insert(id, WaitingFor::Dependency);
            } else {
                cars.push(Car { id, parents, tried: entry.tried });
            }
        }
        Ok(Self { entries, cars: without_stalled(cars, store.stalled_entries()?), waiting })
    }

    pub(super) fn entries_of(&self, cars: &[EntryId]) -> Vec<&Entry> {
        cars.iter().filter_map(|car| self.entries.get(car)).collect()
    }

    /// The car, behind all that it depends on.
    pub(super) fn stack_of(&self, car: EntryId) -> Vec<EntryId> {
        let parents = self.cars.iter().map(|car| (car.id, car.parents.clone())).collect();
        crate::plan::with_ancestors(car, &self.cars.iter().map(|car| car.id).collect::<Vec<_>>(), &parents)
    }
}

/// An entry whose merge driver cannot run would pause the queue, so it rides only when no other can.
fn without_stalled(cars: Vec<Car>, mut stalled: HashSet<EntryId>) -> Vec<Car> {
    for car in &cars {
        if car.parents.iter().any(|parent| stalled.contains(parent)) {
            stalled.insert(car.id);
        }
    }
    let (behind, free): (Vec<Car>, Vec<Car>) = cars.into_iter().partition(|car| stalled.contains(&car.id));
    if free.is_empty() { behind } else { free }
}
