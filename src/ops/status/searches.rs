//! The latest gate runs, and the searches for a bad car that they add up to.

use std::collections::{BTreeMap, BTreeSet};

use land_runner::model::{self, EntryId, Purpose, RunId, RunResult};
use land_runner::store::Queries;
use schemars::JsonSchema;
use serde::Serialize;

use super::serves_the_queue;
use crate::error::Result;
use crate::json::{Entry, Run};
use crate::ops::{Caller, Reply};

/// The probes between them come on top, up to `MOST_RUNS` in all.
const WHOLE_RUNS: u32 = 60;
const MOST_RUNS: u32 = 600;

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

/// A run whose process has died would seem to go on, until the next runner records its end.
pub fn as_it_stands(store: &Queries, run: model::Run) -> land_runner::Result<Run> {
    let mut run = Run::from(run);
    if run.ended_at.is_none() && !store.is_run_live(run.id)? {
        run.result = RunResult::Abandoned;
    }
    Ok(run)
}

pub fn runs(caller: &Caller) -> Result<Runs> {
    Ok(caller.project.store.read(|store| {
        let recent = store.recent_runs(store.count_runs_back_to(WHOLE_RUNS, MOST_RUNS)?)?;
        let runs =
            recent.into_iter().rev().map(|run| as_it_stands(store, run)).collect::<land_runner::Result<Vec<_>>>()?;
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
