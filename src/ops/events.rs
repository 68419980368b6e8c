//! The record.

use land_runner::Result;
use land_runner::store::{Event, EventFilter};
use schemars::JsonSchema;
use serde::Serialize;

use super::{Caller, Reply};

#[derive(Serialize, JsonSchema)]
pub struct Events {
    pub events: Vec<Event>,
}

impl Reply for Events {}

pub fn events(caller: &Caller, filter: &EventFilter) -> Result<Events> {
    Ok(Events { events: caller.project.store.events(filter)? })
}
