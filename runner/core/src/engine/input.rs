//! What the engine is told.

use std::collections::BTreeSet;
use std::time::Duration;

use crate::cars::Car;
use crate::experiment::{Area, Experiment, PastEntry, Verdict};
use crate::id::{EntryId, RunId};
use crate::name::CheckName;
use crate::planner::Settings;
use crate::test_result::TestResults;
use crate::word::{PauseReason, WaitingFor};

/// Something that has happened, or the answer to an [`Effect`](super::Effect).
#[derive(Debug, Clone)]
pub enum Input {
    /// There may be new work. This is the first input, and the next after `Effect::Finish`.
    Wake {
        /// Somebody has typed `land run`, which gives a red base another chance.
        by_hand: bool,
    },
    /// Like `Wake`, when it is time to see whether the cause of a pause has passed.
    Retry,
    /// The effect that was being carried out has failed. The rest of its list was dropped.
    Failed(Fault),

    /// Answers `LoadBase`.
    BaseLoaded(BaseReport),
    /// Answers `LoadBase`: a pause is in force that only a person may end.
    PausedForPerson,
    /// Answers `LoadBase`: main has dropped commits that would come back through staging.
    MainRewritten,

    /// Answers `Look`.
    Looked(Look),

    /// Answers `StartRun`: the gate is running. `areas` are those that each car changes, and `resolved` are
    /// the cars in which a conflict was settled by rule.
    RunStarted { run: RunId, experiment: Experiment, areas: Vec<(EntryId, BTreeSet<Area>)>, resolved: Vec<EntryId> },
    /// Answers `StartOwnHeadRun`: the gate is running.
    OwnHeadRunStarted { car: EntryId, run: RunId },
    /// Answers `StartRun`: every check that these cars need has passed on their tree before.
    PassedBefore(Vec<EntryId>),
    /// Answers `StartRun`: staging already has the changes of these first cars.
    AlreadyOnStaging(Vec<EntryId>),
    /// Answers `StartRun` and `Assemble`: `car` could not be replayed behind the ones before it in `cars`.
    NotAssembled { cars: Vec<EntryId>, car: EntryId, obstacle: Obstacle },
    /// Answers `Assemble`: all the cars could be replayed.
    Assembled,
    /// Answers `CompareTrees`.
    TreesCompared { run: RunId, is_same: bool },
    /// Answers `LookForMainCommits`.
    MainCommitsSought { car: EntryId, run: RunId, found: bool },

    /// Answers `Land`: staging has moved. `green_checks` are known to pass on its new tip.
    Landed { cars: Vec<EntryId>, green_checks: BTreeSet<CheckName> },
    /// Answers `Land`: a car was withdrawn at the last moment, or the train is no longer the one that passed.
    NotLanded,
    /// Answers `Land`: somebody else moved staging first.
    LostRace,

    /// Answers `Wait`: a gate run has come to a verdict.
    RunEnded { run: RunId, verdict: Verdict },
    /// Answers `Wait`: a probe has ended. It has no results if it left no report, as when the build broke.
    ProbeEnded { run: RunId, results: Option<TestResults>, took: Duration },
    /// Answers `Wait`: a gate run has ended with no verdict. It was stopped, unless there is a `fault`.
    RunAborted { run: RunId, fault: Option<Fault> },
    /// Answers `Wait`: regenerating for this car has ended. Assembling it again tells how.
    RegenerationEnded(EntryId),
    /// Answers `Wait`: regenerating for this car is taking so long that the other cars should not wait for it.
    RegenerationSlow(EntryId),
    /// Answers `Wait`: the automatic promote has ended, however it went.
    PromoteEnded,
    /// Answers `Wait`: somebody has enqueued, cancelled, reviewed, paused or resumed.
    QueueChanged,
    /// Answers `Wait`: nothing has happened for a moment.
    TimePassed,
}

/// What the runner found when it worked out the base: staging, with whatever main has gained.
#[derive(Debug, Clone)]
pub struct BaseReport {
    pub settings: Settings,
    /// The latest entries that the gate has judged, oldest first.
    pub past: Vec<PastEntry>,
    pub main: MainState,
    /// The checks that have passed on the base's tree.
    pub green_checks: BTreeSet<CheckName>,
    /// The check that failed in the latest control run, if that was a run of this very base.
    pub failed_in_last_control: Option<CheckName>,
    /// The pause in force.
    pub pause: Option<PauseInForce>,
    /// How promoting stands. It is `None` unless the policy sets `promote.auto`.
    pub auto_promote: Option<Unpromoted>,
}

/// How main relates to staging.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MainState {
    /// Staging has all of main, so the base is staging itself.
    Included,
    /// Main has new commits. The base takes them in, and has to pass the gate before staging moves to it.
    Ahead,
    /// Main has new commits that conflict with staging. Only an entry that merges the two may land.
    Diverged,
}

/// A pause that the runner may end.
#[derive(Debug, Clone, Copy)]
pub struct PauseInForce {
    pub reason: PauseReason,
    /// Staging, main and the policy are as they were when the pause began.
    pub is_about_this_base: bool,
}

/// What staging has that main lacks.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unpromoted {
    Nothing,
    /// A commit whose promote has been red.
    RedCommit,
    /// A commit that no promote has found red.
    Commit,
}

/// What may have changed since the engine last looked.
#[derive(Debug, Clone)]
pub struct Look {
    /// The open entries, if they have changed.
    pub queue: Option<Queue>,
    /// The policy has changed, somebody else has moved staging, or somebody has paused the queue.
    pub is_base_outdated: bool,
    /// Main has moved in a way that the base does not reflect.
    pub has_main_moved: bool,
}

/// The open entries of one target.
#[derive(Debug, Clone, Default)]
pub struct Queue {
    /// Those that may ride, in order.
    pub cars: Vec<Car>,
    /// Those that may not, each with what it waits for.
    pub held_back: Vec<(EntryId, WaitingFor)>,
    /// While main has diverged, the first car that merges main and staging.
    pub merge_of_main: Option<EntryId>,
}

/// Why a car could not be replayed.
#[derive(Debug, Clone)]
pub enum Obstacle {
    /// It conflicts. `with` are the cars ahead that change the conflicting files.
    Conflict { with: Vec<EntryId> },
    /// Its own commits are unusable, whatever rides ahead.
    Unreplayable,
    /// It conflicts only in generated files, and their command has to run first.
    NeedsRegeneration,
    /// A tool that only this car needs is out of order. That is no fault of the car's, and no reason to stop the others.
    Fault(Fault),
}

/// A failure that is no car's fault.
#[derive(Debug, Clone)]
pub struct Fault {
    /// The pause that it leads to.
    pub reason: PauseReason,
    /// It may be gone on a second try, as when a git child was killed.
    pub may_pass: bool,
    /// What happened. The engine only hands this back.
    pub message: String,
    /// What to run next. The engine only hands this back.
    pub hint: String,
}
