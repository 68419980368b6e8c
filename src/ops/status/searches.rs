//! The latest gate runs, and the searches for a bad car that they add up to.

use std::collections::{BTreeMap, BTreeSet};

use land_runner::model::{EntryId, Purpose, RunId, RunResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::serves_the_queue;
use crate::error::Result;
use crate::json::{self, Entry, Run};
use crate::ops::{Caller, Reply};

const RECENT_RUNS: u32 = 60;

#[derive(Serialize, JsonSchema)]
pub struct Runs {
    /// Oldest first.
    pub runs: Vec<Run>,
    /// Oldest first.
    pub searches: Vec<Search>,
    /// Every entry that rode in one of the runs, by id.
    pub entries: Vec<Entry>,
}

/// A red train, and the runs that followed until all of its cars were settled.
#[derive(Serialize, JsonSchema)]
pub struct Search {
    pub runs: Vec<RunId>,
    /// The red train's cars, then any that joined later.
    pub entries: Vec<EntryId>,
}

impl Reply for Runs {}

pub fn runs(caller: &Caller) -> Result<Runs> {
    Ok(caller.project.store.read(|store| {
        let mut runs: Vec<Run> = json::list(store.recent_runs(RECENT_RUNS)?);
        let live = store.live_runs()?;
        runs.reverse();
        // The next runner records this; until then a run whose process has died would seem to go on.
        for run in runs.iter_mut().filter(|run| run.ended_at.is_none() && live.iter().all(|one| one.id != run.id)) {
            run.result = RunResult::Abandoned;
        }
        let ids: BTreeSet<EntryId> = runs.iter().flat_map(|run| run.entries.iter().copied()).collect();
        let mut entries = BTreeMap::new();
        for id in ids {
            if let Some(entry) = store.find_entry(id)? {
                entries.insert(id, Entry::from(entry));
            }
        }
        Ok(Runs { searches: searches(&runs, &entries), runs, entries: entries.into_values().collect() })
    })?)
}

fn searches(runs: &[Run], entries: &BTreeMap<EntryId, Entry>) -> Vec<Search> {
    let mut searches: Vec<Search> = Vec::new();
    let mut suspects: &[EntryId] = &[];
    for run in runs.iter().filter(|run| serves_the_queue(run) && run.purpose != Purpose::Regenerate) {
        let was_open =
            |id: &EntryId| entries.get(id).is_some_and(|entry| entry.settled_at.is_none_or(|at| at > run.started_at));
        if let Some(search) = searches.last_mut().filter(|_| suspects.iter().any(was_open)) {
            let joined: Vec<EntryId> = run.entries.iter().copied().filter(|id| !search.entries.contains(id)).collect();
            search.entries.extend(joined);
            search.runs.push(run.id);
        } else if run.result == RunResult::Red && !run.entries.is_empty() {
            suspects = &run.entries;
            searches.push(Search { runs: vec![run.id], entries: run.entries.clone() });
        }
    }
    searches
}
