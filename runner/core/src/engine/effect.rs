//! What the engine asks for.

use super::input::Fault;
use crate::entry::Standing;
use crate::experiment::Experiment;
use crate::id::{EntryId, RunId};

/// One thing for the runner to do.
///
/// The engine gives a list of these, to be carried out in order. The last one, and only that, has an answer,
/// which is the next [`Input`](super::Input). Those come first here.
#[derive(Debug, Clone)]
pub enum Effect {
    /// Finish any move that was cut short, read the policy, fetch, and work out the base.
    LoadBase,
    /// Say what has changed in the queue and around the base.
    Look,
    /// Replay the experiment's cars on the base, and start the gate on the result.
    StartRun(Experiment),
    /// Start the check that failed in `red` on the car's own head, as its author wrote it.
    StartOwnHeadRun { car: EntryId, red: RunId },
    /// Replay these cars on the base, only to see whether that works.
    Assemble(Vec<EntryId>),
    /// Say whether the base plus `car` is the tree that `run` tested.
    CompareTrees { car: EntryId, run: RunId },
    /// Say whether `car`, which `run` found red, holds commits that main has gained since the base was loaded.
    LookForMainCommits { car: EntryId, run: RunId },
    /// Move staging to these cars, which have passed the gate. With no cars, move it to the base.
    Land(Vec<EntryId>),
    /// Wait until something happens.
    Wait,
    /// Nothing more can be done, and nothing is running. The answer is a later `Wake`, if there is one.
    Finish,

    /// Reject the car, and all that depend on it.
    Reject { car: EntryId, evidence: Evidence },
    /// Record these cars as landed without moving staging, which has their changes already.
    MarkLanded(Vec<EntryId>),
    /// Record that probes found this bad car. Such a car costs as much in a long train as in a short one, so it is
    /// left out of the past entries that size trains.
    MarkProbed(EntryId),
    /// Record that this car has had its one try on the red base.
    MarkTried(EntryId),
    /// Record how each open entry stands, for `land status`.
    ShowStandings(Vec<(EntryId, Standing)>),
    /// Pause the queue.
    Pause(PauseCause),
    /// End the pause, unless it is one that only a person may end.
    EndPause,
    /// Ask the remote where its branches are.
    Fetch,
    /// Sleep for a moment, the longer the more setbacks there have been in a row.
    BackOff { setbacks: u32 },

    /// Start, beside the queue, the `[[regenerate]]` commands that this car was found to need.
    StartRegeneration(EntryId),
    /// Start, beside the queue, a promote of staging's tip. It is always first in its list.
    StartPromote,
    /// Stop a gate run whose verdict no longer matters.
    StopRun(RunId),
    /// Stop regenerating for this car.
    StopRegeneration(EntryId),
    /// Stop every gate run and regeneration, wait until they have ended, and forget the base. A promote goes on.
    DropBase,
}

/// What a rejection rests on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Evidence {
    /// The rules of blame are met, and this was the car's last red run.
    RedRun(RunId),
    /// Like `RedRun`, but a conflict was settled by rule in that run, and the car's own head passes the check.
    RedResolution(RunId),
    /// The car could not be replayed on the base, as the runner has just reported.
    NotAssembled,
}

/// Why the engine pauses the queue.
#[derive(Debug, Clone)]
pub enum PauseCause {
    /// The base stayed red with no car on it, or the gate is too flaky to judge a car. This was the last red.
    BaseRed(RunId),
    /// Main conflicts with staging, and no entry merges the two.
    MainDiverged,
    /// Main has dropped commits that would come back through staging.
    MainRewritten,
    /// Something is out of order, and trying again has not helped or cannot.
    Fault(Fault),
}
