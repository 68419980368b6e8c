//! The open entries, in the order in which they ride.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use land_core::cars::Car;

use crate::error::Result;
use crate::model::{Entry, EntryId, WaitingFor};
use crate::queue;
use crate::store::Queries;

#[derive(Default)]
pub struct Lineup {
    pub entries: HashMap<EntryId, Entry>,
    /// What a rebuild took off staging comes first, in its old order. The rest go by priority, then by age;
    /// a parent moves up to just ahead of its first child.
    pub cars: Vec<Car>,
    /// The entries that may not ride yet.
    pub waiting: HashMap<EntryId, WaitingFor>,
}

impl Lineup {
    pub fn read(store: &Queries, approvals_required: u32) -> Result<Self> {
        let (mut open, parents) = (store.open_entries()?, store.dependencies()?);
        open.sort_by_key(|entry| match entry.lands_again {
            Some(_) => (0, Reverse(0), entry.id),
            None => (1, Reverse(entry.priority), entry.id),
        });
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
            } else if !queue::is_approved(store, entry, approvals_required)? {
                waiting.insert(id, WaitingFor::Review);
            } else if parents.iter().any(|parent| waiting.contains_key(parent)) {
                waiting.insert(id, WaitingFor::Dependency);
            } else {
                cars.push(Car { id, parents, was_tried_on_red_base: entry.tried });
            }
        }
        Ok(Self { entries, cars, waiting })
    }

    pub(super) fn entries_of(&self, cars: &[EntryId]) -> Vec<&Entry> {
        cars.iter().filter_map(|car| self.entries.get(car)).collect()
    }
}
