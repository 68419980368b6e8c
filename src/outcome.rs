//! An entry as its author needs it: what happened, the evidence, and what to run next.

use land_runner::gate;
use land_runner::model::{Entry, EntryState, Reason, Standing, WaitingFor};
use land_runner::text::quote;
use schemars::JsonSchema;
use serde::Serialize;

use crate::json;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Outcome {
    #[serde(flatten)]
    pub entry: json::Entry,
    /// How it stands, in one sentence.
    pub message: String,
    /// What to run next.
    pub hint: Option<String>,
    /// The telling part of the red log.
    pub excerpt: Option<String>,
}

impl Outcome {
    /// The way on after a red gate.
    pub const FIX_IT: &str = "land sync, fix it, commit, then land enqueue";

    /// The entry with its message, its hint and an excerpt of its red log.
    pub fn of(entry: Entry) -> Self {
        let log = entry.rejection().and_then(|rejection| rejection.log.as_deref());
        Self { excerpt: log.and_then(gate::excerpt_of), ..Self::without_log(entry) }
    }

    /// Like `of`, but with no excerpt, so that no file is read.
    pub fn without_log(entry: Entry) -> Self {
        Self {
            message: format!("{} {}", entry.label(), standing(&entry)),
            hint: hint(&entry),
            excerpt: None,
            entry: entry.into(),
        }
    }
}

fn standing(entry: &Entry) -> String {
    match &entry.state {
        EntryState::Open(Standing::Queued) => "is queued".into(),
        EntryState::Open(Standing::Waiting(cause)) => match cause {
            WaitingFor::Review => {
                format!("is waiting for a review{}", json::Entry::from(entry.clone()).cause_of_review())
            }
            WaitingFor::Dependency => "is queued behind an entry that it depends on".into(),
            WaitingFor::Conflict => "conflicts with an entry ahead, and waits for its fate".into(),
        },
        EntryState::Open(Standing::Testing) => "is being tested".into(),
        EntryState::Landed { landed, .. } => match &landed.note {
            None => format!("landed as {}", landed.commit.short()),
            Some(note) if landed.is_empty() => format!("landed: {note}"),
            Some(note) => format!("landed as {}: {note}", landed.commit.short()),
        },
        EntryState::Rejected { rejection, .. } => format!("was rejected: {}", rejection.detail),
        EntryState::Cancelled { detail, .. } | EntryState::Superseded { detail, .. } => format!("was {detail}"),
    }
}

fn hint(entry: &Entry) -> Option<String> {
    let Entry { id, branch, .. } = entry;
    Some(match &entry.state {
        EntryState::Landed { .. } if !entry.resolved().is_empty() => format!("land show {id}, to see what was joined"),
        EntryState::Landed { .. } => return None,
        EntryState::Open(Standing::Waiting(WaitingFor::Review)) => {
            format!("have another agent run: land review {id} --approve")
        }
        EntryState::Open(_) => format!("land wait {id}"),
        EntryState::Superseded { .. } => format!("land wait {}", quote(branch)),
        EntryState::Cancelled { .. } => format!("land enqueue {}", quote(branch)),
        EntryState::Rejected { .. } if entry.reverts.is_some() => {
            "undo the change on a branch of your own with git revert, then land enqueue".into()
        }
        EntryState::Rejected { rejection, .. } => match rejection.reason {
            Reason::Conflict if !rejection.resolved.is_empty() => {
                format!(
                    "land sync, which joins both sides again; mend the result (land show {id}), commit, then land enqueue"
                )
            }
            Reason::Conflict => "land sync, settle the conflict, then land enqueue".into(),
            Reason::Gate => format!("{} (if it passes for you: land show {id} --why)", Outcome::FIX_IT),
            Reason::Dependency => {
                "take in the corrected branch (land sync --onto BRANCH) or drop its commits, then land enqueue".into()
            }
            Reason::Review => "make the change that the reviewer asks for, commit, then land enqueue".into(),
            Reason::Unreplayable => "put the work on a branch that starts at staging, then land enqueue".into(),
        },
    })
}
