//! A gate run in JSON.

use std::path::PathBuf;

use land_runner::clock::Timestamp;
use land_runner::model::{self, CommitId, EntryId, Purpose, RunId, RunResult, TreeId};
use schemars::JsonSchema;
use serde::Serialize;

/// One run of the gate.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: RunId,
    pub purpose: Purpose,
    pub entries: Vec<EntryId>,
    pub base: CommitId,
    pub commit: CommitId,
    pub tree: TreeId,
    pub result: RunResult,
    pub failed_check: Option<String>,
    /// How the check failed, or why there is no verdict.
    pub cause: Option<String>,
    /// The entry that the red log pointed at.
    pub suspect: Option<EntryId>,
    /// Where it ran, when a launcher started it.
    pub host: Option<String>,
    pub log: PathBuf,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

impl From<model::Run> for Run {
    fn from(run: model::Run) -> Self {
        let end = run.end.as_ref();
        Self {
            result: run.result(),
            failed_check: run.failure().map(|failure| failure.check.to_string()),
            suspect: run.failure().and_then(|failure| failure.suspect),
            cause: end.and_then(|end| end.outcome.cause()).map(str::to_owned),
            host: end.and_then(|end| end.host.clone()),
            ended_at: end.map(|end| end.at),
            id: run.id,
            purpose: run.purpose,
            entries: run.entries,
            base: run.base,
            commit: run.commit,
            tree: run.tree,
            log: run.log,
            started_at: run.started_at,
        }
    }
}
