//! The fixer's decisions: when it takes a rejection up, what counts as an attempt, and when it gives up or stops.
//!
//! A *chain* is a rejected entry, its repair, the repair of that repair, and so on. They share one count of attempts.

mod approval;
mod guarded;
#[cfg(test)]
mod tests;
mod verdict;

use std::time::Duration;

pub use self::approval::{holds_for, is_renamed_test};
pub use self::guarded::Guards;
pub use self::verdict::{Edit, Exit, Flaw, Verdict, Work, judge};
use crate::id::EntryId;
use crate::time::Timestamp;
use crate::word::FixResult;

/// This many fixers that fail to run, one after another, stop the fixing.
pub const FAILURES_THAT_STOP: u32 = 3;
/// A rejection that comes this long after the fixing stopped gets one try, since a quota may have been renewed.
const TRY_AGAIN_AFTER: Duration = Duration::from_secs(3600);
/// Setting up a fixer must not bring back work that was given up long ago.
pub const OLDEST_REJECTION: Duration = Duration::from_secs(3 * 24 * 3600);

/// The policy's keys.
#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub after: Duration,
    pub attempts: u32,
}

/// One start of the fixer for a rejected entry.
#[derive(Debug, Clone)]
pub struct FixRun {
    pub id: i64,
    pub entry: EntryId,
    pub result: FixResult,
    /// It counts towards `fix.attempts`. That is so from just before the command starts, so a crash refunds nothing.
    pub is_attempt: bool,
    pub detail: Option<String>,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

/// The fixers that have failed to run since one last ran, whatever their entries and targets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outage {
    pub failures: u32,
    pub last_at: Timestamp,
    /// How the last one failed.
    pub detail: String,
}

impl Outage {
    pub fn stops_the_fixing(&self) -> bool {
        self.failures >= FAILURES_THAT_STOP
    }
}

/// A rejection for a conflict or the gate that nobody has answered. It is the last entry of its chain.
#[derive(Debug, Clone)]
pub struct Case {
    pub entry: EntryId,
    pub rejected_at: Timestamp,
    /// The entry is a repair itself, so its author has had the first chance already.
    pub is_repair: bool,
    /// Of the whole chain, oldest first.
    pub runs: Vec<FixRun>,
    /// That the fixer has given up is on record.
    pub is_given_up: bool,
    /// A repair of some of its commits, or of a conflict in the same files, is about to land. One that began now
    /// would conflict with that.
    pub is_behind_a_repair: bool,
}

/// What the fixer is doing about an entry.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FixState {
    /// Nothing: there is no fixer, the entry is not of a kind that it takes, or somebody has answered the rejection.
    Idle,
    /// It will start at this time, or as soon after as the queue is not paused and no other fixer runs.
    Due(Timestamp),
    AtWork,
    /// It would start, but the fixing has stopped.
    Stopped,
    /// The chain's attempts are spent.
    GaveUp,
}

impl FixState {
    /// Whether the fixer is dealing with it, so that no person has to.
    pub fn is_in_hand(self) -> bool {
        matches!(self, Self::Due(_) | Self::AtWork)
    }
}

/// What the fixer does next.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Put on record that this entry's chain is given up.
    GiveUp(EntryId),
    Start(EntryId),
    WaitUntil(Timestamp),
    Rest,
}

impl Case {
    pub fn attempts_spent(&self) -> u32 {
        self.runs.iter().map(|run| u32::from(run.is_attempt)).sum()
    }

    fn failures_to_run(&self) -> usize {
        self.runs.iter().filter(|run| run.result == FixResult::NotRun).count()
    }

    pub fn state(&self, settings: Settings, outage: &Outage, now: Timestamp) -> FixState {
        if self.runs.last().is_some_and(|run| run.result == FixResult::Running) {
            return FixState::AtWork;
        }
        if self.is_given_up {
            return FixState::GaveUp;
        }
        if settings.attempts == 0 || now.since(self.rejected_at) > OLDEST_REJECTION {
            return FixState::Idle;
        }
        if self.attempts_spent() >= settings.attempts {
            return FixState::GaveUp;
        }
        if outage.stops_the_fixing() && self.rejected_at < outage.last_at.plus(TRY_AGAIN_AFTER) {
            return FixState::Stopped;
        }
        let authors_chance = if self.is_repair { Duration::ZERO } else { settings.after };
        let due = self.rejected_at.plus(authors_chance);
        FixState::Due(if outage.failures == 0 { due } else { due.max(outage.last_at.plus(settings.after)) })
    }

    /// Whether a fixer that has just exited with an error, and changed nothing, has spent an attempt.
    ///
    /// It has if it failed so on this chain before, and has run on another since: the cause is then no quota or login.
    /// `others_ran_at` is when a fixer last ran to its end on any chain.
    pub fn is_to_blame_for_not_running(&self, others_ran_at: Option<Timestamp>) -> bool {
        let last_failure = self.runs.iter().rfind(|run| run.result != FixResult::Running);
        last_failure.is_some_and(|run| run.result == FixResult::NotRun && others_ran_at > Some(run.started_at))
    }
}

/// Picks the next step for one target. The oldest rejection goes first, but one on which the fixer has failed to run
/// goes behind the others, so that it cannot stop the fixing for them.
pub fn next_step(cases: &[Case], settings: Settings, outage: &Outage, now: Timestamp) -> Step {
    let mut due = Vec::new();
    for case in cases {
        match case.state(settings, outage, now) {
            FixState::GaveUp if !case.is_given_up => return Step::GiveUp(case.entry),
            FixState::Due(at) if !case.is_behind_a_repair => due.push((case, at)),
            FixState::Due(_) | FixState::Idle | FixState::AtWork | FixState::Stopped | FixState::GaveUp => {}
        }
    }
    let ready = due.iter().filter(|(_, at)| *at <= now).map(|(case, _)| case);
    match ready.min_by_key(|case| (case.failures_to_run(), case.rejected_at, case.entry)) {
        Some(case) => Step::Start(case.entry),
        None => due.iter().map(|(_, at)| *at).min().map_or(Step::Rest, Step::WaitUntil),
    }
}
