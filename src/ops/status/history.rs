//! Every entry there has been, a page at a time.

use land_runner::model::EntryId;
use land_runner::store::views::EntryFilter;
use schemars::JsonSchema;
use serde::Serialize;

use crate::error::Result;
use crate::json;
use crate::ops::{Caller, Reply};

#[derive(Serialize, JsonSchema)]
pub struct History {
    /// Newest first.
    pub entries: Vec<json::Entry>,
    /// The `before` of the next page. Null once a page is not full.
    pub next_before: Option<EntryId>,
}

impl Reply for History {}

pub fn history(caller: &Caller, filter: &EntryFilter) -> Result<History> {
    for project in caller.project.every_target()? {
        super::note_shipped(&caller.for_target(project.store.target()));
    }
    let entries = caller.project.store.page_of_entries(filter)?;
    let last = entries.last().filter(|_| entries.len() == filter.limit as usize);
    Ok(History { next_before: last.map(|entry| entry.id), entries: json::list(entries) })
}
