//! Every entry there has been, a page at a time.

use land_runner::model::EntryId;
use land_runner::store::views::EntryFilter;
use land_runner::train;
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

/// It covers all targets, unless the caller has named one. `only_ahead` keeps what is on staging and not on main.
pub fn history(caller: &Caller, mut filter: EntryFilter, only_ahead: bool) -> Result<History> {
    filter.target = caller.has_named_target.then(|| caller.project.store.target());
    let mut ahead = Vec::new();
    for project in caller.project.every_target()? {
        super::note_shipped(&caller.for_target(project.store.target()));
        if only_ahead && filter.target.is_none_or(|target| target == project.store.target()) {
            let policy = project.policy().map_or_else(|_| project.stand_in_policy(), |loaded| loaded.policy);
            if let Some(staging) = project.repo.branch_tip(&policy.target.staging)? {
                ahead.extend(train::unshipped_commits(&project, &policy, &staging)?);
            }
        }
    }
    filter.landed_as = only_ahead.then_some(ahead);
    let entries = caller.project.store.page_of_entries(&filter)?;
    let last = entries.last().filter(|_| entries.len() == filter.limit as usize);
    Ok(History { next_before: last.map(|entry| entry.id), entries: json::list(entries) })
}
