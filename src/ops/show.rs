//! One entry's story and evidence.

use land_runner::Result;
use land_runner::model::{Review, Run};
use land_runner::store::{Event, EventFilter};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Outcome, Reply, find_entry, trial};

#[derive(Debug, Clone, Default)]
pub struct Show {
    /// An id, a branch or a commit.
    pub name: String,
    /// Include the whole gate log.
    pub log: bool,
    /// Spend gate runs on finding what a rejected entry fails with.
    pub why: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Story {
    pub entry: Outcome,
    /// The gate runs that it rode in, oldest first.
    pub runs: Vec<Run>,
    pub reviews: Vec<Review>,
    pub events: Vec<Event>,
    /// What `--why` found.
    pub why: Option<String>,
    /// With `--log`: the red gate's output, or else that of its latest run.
    pub log_text: Option<String>,
}

impl Reply for Story {}

pub fn show(caller: &Caller, request: &Show, should_stop: &dyn Fn() -> bool) -> Result<Story> {
    let (store, found) = (&caller.project.store, find_entry(caller, &request.name)?);
    let why = request.why.then(|| trial::why(caller, &found, should_stop)).transpose()?;
    let entry = store.entry(found.id)?;
    let runs = store.runs_of(&entry)?;
    let log = entry.log.as_ref().or(runs.last().map(|run| &run.log)).filter(|_| request.log);
    let log_text =
        log.and_then(|log| std::fs::read(log).ok()).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if request.log && log_text.is_none() {
        caller.warn(if log.is_some() { "its log has been cleared away" } else { "no gate has run on it" });
    }
    Ok(Story {
        reviews: store.reviews_of(&entry.head, entry.fork.as_ref())?,
        events: store.events(&EventFilter { entry: Some(entry.id), ..EventFilter::default() })?,
        entry: Outcome::of(entry),
        runs,
        why,
        log_text,
    })
}
