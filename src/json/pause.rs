//! A pause in JSON.

use std::path::PathBuf;

use land_runner::clock::Timestamp;
use land_runner::model::{self, PauseReason};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Pause {
    pub reason: PauseReason,
    pub message: String,
    pub hint: String,
    /// The red gate's output, under `base_red`.
    pub log: Option<PathBuf>,
    pub since: Timestamp,
}

impl From<model::Pause> for Pause {
    fn from(model::Pause { reason, message, hint, log, since, .. }: model::Pause) -> Self {
        Self { reason, message, hint, log, since }
    }
}
