//! An entry as its author needs it: what happened, the evidence, and what to run next.

use land_runner::clock::brief;
use land_runner::model::{
    Entry, EntryId, EntryState, FixState, Reason, Shipping, Standing, State, TargetId, WaitingFor,
};
use land_runner::text::{quote, some_tests};
use land_runner::train::how_to_bring_back;
use land_runner::{Project, gate, queue};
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
    /// The entry with its message, its hint and an excerpt of its red log.
    pub fn of(entry: Entry) -> Self {
        let log = entry.rejection().and_then(|rejection| rejection.log.as_deref());
        Self { excerpt: log.and_then(gate::excerpt_of), ..Self::without_log(entry) }
    }

    /// Like `of`, but with no excerpt, so that no file is read.
    pub fn without_log(entry: Entry) -> Self {
        let target =
            if entry.target == TargetId::DEFAULT { String::new() } else { format!(" for {}", entry.target_main) };
        let origin = entry.fixes.map(|id| format!(", the fixer's repair of #{id},")).unwrap_or_default();
        Self {
            message: format!("{}{target}{origin} {}", entry.label(), standing(&entry)),
            hint: hint(&entry).map(|hint| naming_its_target(&entry, hint)),
            excerpt: None,
            entry: entry.into(),
        }
    }

    /// Leaves `--why` out of the hint, for a reply that has the explanation.
    pub fn note_as_explained(&mut self) {
        self.hint = self.hint.take().map(|hint| hint.replace(&offer_to_explain(self.entry.id), ""));
    }

    /// Adds to a rejection what the fixer has done about it, or will do.
    #[must_use]
    pub fn with_repairs(mut self, project: &Project) -> Self {
        if self.entry.state == State::Rejected {
            // It is only advice, which must not hide the rejection.
            let _ = self.add_repairs(project);
        }
        self
    }

    fn add_repairs(&mut self, project: &Project) -> land_runner::Result<()> {
        let last = project.store.last_successor_of(self.entry.id)?;
        if last.id != self.entry.id {
            let what = if last.fixes.is_some() { "the fixer's repair" } else { "its entry behind the fixer's repair" };
            self.message += &format!("; {what}, #{}, {}", last.id, standing(&last));
            self.hint = Some(match last.state.word() {
                State::Landed => "land sync".into(),
                State::Queued | State::Testing => hint(&last).unwrap_or_default(),
                _ => format!("land show {}", last.id),
            });
            return Ok(());
        }
        let is_authors_own = last.reverts.is_none() && last.backports.is_none() && last.fixes.is_none();
        if is_authors_own && project.repo.branch_tip(&last.branch)?.is_none() {
            let restore = format!("git switch -c {} {}", quote(&last.branch), last.head.short());
            self.hint = self.hint.take().map(|hint| format!("its branch is gone, so first: {restore}; then {hint}"));
        }
        let project = project.for_target(last.target);
        let fix = project.policy()?.policy.fix;
        let unless = "unless it is enqueued again or cancelled";
        self.message += &match queue::fix_state(&project.store, &fix, &last)? {
            FixState::Idle => return Ok(()),
            _ if self.entry.reason == Some(Reason::Dependency) => "; it follows if the fixer repairs that".into(),
            FixState::Due(_) if last.fixes.is_some() => format!("; the fixer tries again, {unless}"),
            FixState::Due(_) => format!("; the fixer takes it up after {}, {unless}", brief(fix.after)),
            FixState::AtWork => "; the fixer is at work on it, and ends if it is enqueued again or cancelled".into(),
            FixState::Stopped => "; the fixer has stopped, until land resume".into(),
            FixState::GaveUp => "; the fixer has given up".into(),
        };
        Ok(())
    }
}

fn offer_to_explain(id: EntryId) -> String {
    format!(" (if it passes for you: land show {id} --why)")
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
        EntryState::Landed { landed, .. } if entry.shipping == Some(Shipping::TakenOut) => {
            format!("landed as {}, and reviewers took it out of its pull request", landed.commit.short())
        }
        EntryState::Landed { landed, .. } => match &landed.note {
            None => format!("landed as {}", landed.commit.short()),
            Some(note) if landed.is_empty() => format!("landed: {note}"),
            Some(note) => format!("landed as {}: {note}", landed.commit.short()),
        },
        EntryState::Rejected { rejection, .. } => match rejection.failed_tests.split_first() {
            None => format!("was rejected: {}", rejection.detail),
            Some((first, others)) => {
                let others = if others.is_empty() { "" } else { " and others" };
                format!("was rejected: {}; {}{others} failed", rejection.detail, some_tests([&first.name]))
            }
        },
        EntryState::Cancelled { detail, .. } | EntryState::Superseded { detail, .. } => format!("was {detail}"),
    }
}

/// The entry may have been sent to its target by name, and then nothing about its branch says so.
fn naming_its_target(entry: &Entry, hint: String) -> String {
    if entry.target == TargetId::DEFAULT {
        return hint;
    }
    let (branch, target) = (quote(&entry.branch), quote(&entry.target_main));
    match (entry.backports, &entry.fork, &entry.state) {
        (Some(original), _, EntryState::Cancelled { .. }) => format!("land backport {original} --target {target}"),
        (Some(_), Some(fork), EntryState::Rejected { .. }) => format!(
            "land worktree add {branch} --target {target}; in there: git cherry-pick {}..{}, mend it, commit, then land enqueue",
            fork.short(),
            entry.head.short()
        ),
        (_, _, EntryState::Cancelled { .. }) => format!("{hint} --target {target}"),
        _ => hint.replace("land sync", &format!("land sync --target {target}")),
    }
}

fn hint(entry: &Entry) -> Option<String> {
    let Entry { id, branch, .. } = entry;
    Some(match &entry.state {
        EntryState::Landed { .. } if entry.shipping == Some(Shipping::TakenOut) => how_to_bring_back(entry),
        EntryState::Landed { .. } if !entry.resolved().is_empty() => format!("land show {id}, to see what was joined"),
        EntryState::Landed { .. } if entry.fixes.is_some() => "land sync, which brings the repair to the branch".into(),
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
            Reason::Gate => format!("land sync, fix it, commit, then land enqueue{}", offer_to_explain(*id)),
            Reason::Dependency => {
                "take in the corrected branch (land sync --onto BRANCH) or drop its commits, then land enqueue".into()
            }
            Reason::Review => "make the change that the reviewer asks for, commit, then land enqueue".into(),
            Reason::Unreplayable => "put the work on a branch that starts at staging, then land enqueue".into(),
        },
    })
}
