//! A start of the fixer in JSON.

use std::path::PathBuf;

use land_runner::clock::Timestamp;
use land_runner::git::Repo;
use land_runner::model::{self, EntryId, FixResult};
use land_runner::train::FixFiles;
use schemars::JsonSchema;
use serde::Serialize;

/// One start of the fixer.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct FixRun {
    /// The rejected entry that it worked on.
    pub entry: EntryId,
    pub result: FixResult,
    /// Whether it counts towards `fix.attempts`.
    pub is_attempt: bool,
    /// Why it gave no repair.
    pub detail: Option<String>,
    /// What the fixer printed.
    pub log: PathBuf,
    /// What the fixer changed, if anything.
    pub patch: Option<PathBuf>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

impl FixRun {
    pub fn of(repo: &Repo, run: model::FixRun) -> Self {
        let FixFiles { log, patch, .. } = FixFiles::of(repo, run.id);
        let model::FixRun { entry, result, is_attempt, detail, started_at, ended_at, .. } = run;
        Self { entry, result, is_attempt, detail, log, patch: patch.exists().then_some(patch), started_at, ended_at }
    }
}
