//! One run of the gate, whether or not an entry rode in it.

use land_runner::gate;
use land_runner::model::{self, RunId};
use land_runner::store::Queries;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::{Error, Result, UsageError};
use crate::json::{self, Entry, FailedTest, Run};
use crate::ops::status::searches::as_it_stands;
use crate::ops::{Caller, Reply};

#[derive(Serialize, JsonSchema)]
pub struct RunStory {
    pub run: Run,
    /// Those that rode in it.
    pub entries: Vec<Entry>,
    /// The first of the tests that failed in it, if it has a report.
    pub failed_tests: Vec<FailedTest>,
}

impl Reply for RunStory {}

pub(super) fn find(store: &Queries, id: &str) -> Result<model::Run> {
    let found = id.parse().ok().map(|id| store.find_run(RunId(id))).transpose()?.flatten();
    found.ok_or_else(|| Error::from(UsageError::UnknownRun { run: id.to_string() }))
}

pub fn story(caller: &Caller, id: &str) -> Result<RunStory> {
    let store = &caller.project.store;
    let id = find(store, id)?.id;
    Ok(store.read(|store| {
        let run = store.run(id)?;
        let entries = run.entries.iter().map(|&id| store.entry(id)).collect::<land_runner::Result<Vec<_>>>()?;
        let failed_tests = json::list(gate::failed_tests_of(&run));
        Ok(RunStory { run: as_it_stands(store, run)?, entries: json::list(entries), failed_tests })
    })?)
}
