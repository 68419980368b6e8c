//! Runs of the gate.

use std::path::PathBuf;

use crate::id::{CommitId, EntryId, RunId, TreeId};
use crate::name::CheckName;
use crate::time::Timestamp;
use crate::word::{Purpose, RunResult};

/// One run of the gate, or of a `[[regenerate]]` command.
#[derive(Debug, Clone)]
pub struct Run {
    pub id: RunId,
    pub purpose: Purpose,
    pub entries: Vec<EntryId>,
    pub base: CommitId,
    pub commit: CommitId,
    pub tree: TreeId,
    pub log: PathBuf,
    pub started_at: Timestamp,
    /// It is `None` while the run goes on.
    pub end: Option<RunEnd>,
}

/// When, where and how a run ended.
#[derive(Debug, Clone)]
pub struct RunEnd {
    pub at: Timestamp,
    /// The machine that it ran on, if a launcher started it.
    pub host: Option<String>,
    pub outcome: RunOutcome,
}

/// How a run ended. Only `Green` and `Red` are verdicts.
#[derive(Debug, Clone)]
pub enum RunOutcome {
    Green,
    Red(FailedCheck),
    /// It was stopped, or its process died.
    Abandoned {
        cause: Option<String>,
    },
    /// The machine could not run it.
    Unavailable {
        cause: String,
    },
}

/// The check that made a run red.
#[derive(Debug, Clone)]
pub struct FailedCheck {
    pub check: CheckName,
    /// How it failed, such as `exited with status 1`.
    pub cause: String,
    /// The entry that the log pointed at.
    pub suspect: Option<EntryId>,
}

impl Run {
    /// The released word for how it stands.
    pub fn result(&self) -> RunResult {
        self.end.as_ref().map_or(RunResult::Running, |end| end.outcome.word())
    }

    /// The check that failed, if the run was red.
    pub fn failure(&self) -> Option<&FailedCheck> {
        self.end.as_ref()?.outcome.failure()
    }
}

impl RunOutcome {
    /// The released word for this outcome.
    pub fn word(&self) -> RunResult {
        match self {
            Self::Green => RunResult::Green,
            Self::Red(_) => RunResult::Red,
            Self::Abandoned { .. } => RunResult::Abandoned,
            Self::Unavailable { .. } => RunResult::Unavailable,
        }
    }

    /// The check that failed, if the run was red.
    pub fn failure(&self) -> Option<&FailedCheck> {
        match self {
            Self::Red(failure) => Some(failure),
            _ => None,
        }
    }

    /// How the check failed, or why there is no verdict.
    pub fn cause(&self) -> Option<&str> {
        match self {
            Self::Green => None,
            Self::Red(FailedCheck { cause, .. }) | Self::Unavailable { cause } => Some(cause),
            Self::Abandoned { cause } => cause.as_deref(),
        }
    }
}
