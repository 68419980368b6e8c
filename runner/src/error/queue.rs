//! Failures of the lease, of entries, and of the runner itself.

use std::time::Duration;

use land_core::id::EntryId;

use crate::clock::brief;
use crate::model::EntryRef;
use crate::model::State;

/// Another process is the runner.
#[derive(Debug, Clone, thiserror::Error)]
pub enum LeaseError {
    #[error("another runner is at work (pid {pid}, epoch {epoch})")]
    Busy { pid: u32, epoch: i64 },
    #[error("the runner (pid {pid}) has shown no sign of life for {}", brief(*.quiet))]
    Stuck { pid: u32, quiet: Duration },
    #[error("another runner has taken over; this one changed nothing more")]
    Lost,
    #[error("a runner of an earlier release is at work (pid {pid}), and knows of no other target than the default")]
    KnowsNoTargets { pid: u32 },
}

/// An entry cannot be added, cancelled or reverted.
#[derive(Debug, Clone, thiserror::Error)]
pub enum EntryError {
    #[error("there is no entry #{id}")]
    Unknown { id: EntryId },
    #[error("the queue is at its limit of 10,000 open entries")]
    QueueFull,
    #[error("{entry} has passed the gate and is being published; it is too late to cancel")]
    BeingPublished { entry: EntryRef },
    #[error("{entry} is no longer on staging, so there is nothing to revert")]
    NoLongerOnStaging { entry: EntryRef },
    #[error("{entry} changed nothing when it landed, so there is nothing to revert")]
    ChangedNothing { entry: EntryRef },
    #[error("{entry} is {state}; only a landed entry can be reverted")]
    NotLanded { entry: EntryRef, state: State },
}

/// The runner broke one of its own rules.
#[derive(Debug, Clone, thiserror::Error)]
pub enum BugError {
    #[error("the engine asked for work on a base that is not loaded")]
    BaseNotLoaded,
    #[error("the engine acted on a problem of #{car} that was not reported")]
    UnreportedProblem { car: EntryId },
    #[error("land itself failed while it ran; the runner's log has the details")]
    Panicked,
}
