//! An entry as its author needs it: what happened, the evidence, and what to run next.

use land_runner::gate;
use land_runner::model::{Entry, Reason, State, WaitingFor};
use land_runner::text::quote;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Outcome {
    #[serde(flatten)]
    pub entry: Entry,
    /// How it stands, in one sentence.
    pub message: String,
    /// What to run next.
    pub hint: Option<String>,
    /// The telling part of the red log.
    pub excerpt: Option<String>,
}

impl Outcome {
    /// The way on after a red gate.
    pub(super) const FIX_IT: &str = "land sync, fix it, commit, then land enqueue";

    pub fn of(entry: Entry) -> Self {
        Self { excerpt: entry.log.as_deref().and_then(gate::excerpt_of), ..Self::without_log(entry) }
    }

    /// Reads no file.
    pub fn without_log(entry: Entry) -> Self {
        Self { message: format!("{} {}", entry.label(), standing(&entry)), hint: hint(&entry), excerpt: None, entry }
    }
}

fn standing(entry: &Entry) -> String {
    let detail = entry.detail.as_deref().unwrap_or_default();
    match (entry.state, entry.waiting_for) {
        (State::Queued, None) => "is queued".into(),
        (State::Queued, Some(WaitingFor::Review)) => "is waiting for a review".into(),
        (State::Queued, Some(WaitingFor::Dependency)) => "is queued behind an entry that it depends on".into(),
        (State::Queued, Some(WaitingFor::Conflict)) => "conflicts with an entry ahead, and waits for its fate".into(),
        (State::Testing, _) => "is being tested".into(),
        (State::Landed, _) => match &entry.landed_commit {
            Some(commit) if detail.is_empty() => format!("landed as {}", commit.short()),
            Some(commit) if entry.landed_on.as_ref() != Some(commit) => {
                format!("landed as {}: {detail}", commit.short())
            }
            _ => format!("landed: {detail}"),
        },
        (State::Rejected, _) => format!("was rejected: {detail}"),
        (State::Cancelled | State::Superseded, _) => format!("was {detail}"),
    }
}

fn hint(entry: &Entry) -> Option<String> {
    let Entry { id, branch, .. } = entry;
    Some(match (entry.state, entry.reason) {
        (State::Landed, _) => return None,
        (State::Queued, _) if entry.waiting_for == Some(WaitingFor::Review) => {
            format!("have another agent run: land review {id} --approve")
        }
        (State::Queued | State::Testing, _) => format!("land wait {id}"),
        (State::Superseded, _) => format!("land wait {}", quote(branch)),
        (State::Rejected, _) if entry.reverts.is_some() => {
            "undo the change on a branch of your own with git revert, then land enqueue".into()
        }
        (State::Cancelled, _) | (_, None) => format!("land enqueue {}", quote(branch)),
        (_, Some(Reason::Conflict)) => "land sync, settle the conflict, then land enqueue".into(),
        (_, Some(Reason::Gate)) => {
            format!("{} (if it passes for you: land show {id} --why)", Outcome::FIX_IT)
        }
        (_, Some(Reason::Dependency)) => {
            "take in the corrected branch (land sync --onto BRANCH) or drop its commits, then land enqueue".into()
        }
        (_, Some(Reason::Review)) => "make the change that the reviewer asks for, commit, then land enqueue".into(),
        (_, Some(Reason::Unreplayable)) => "put the work on a branch that starts at staging, then land enqueue".into(),
    })
}
