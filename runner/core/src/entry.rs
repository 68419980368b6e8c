//! Entries: requests to land, and what became of them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::hold::Hold;
use crate::id::{CommitId, EntryId, TargetId};
use crate::name::{AgentName, BranchName, CheckName};
use crate::target::Target;
use crate::test_result::{FailedTest, LostTest};
use crate::time::Timestamp;
use crate::word::{Reason, Shipping, State, WaitingFor};

/// One request to land one head of a branch.
#[derive(Debug, Clone)]
pub struct Entry {
    pub id: EntryId,
    pub target: TargetId,
    /// The name of its target's main branch.
    pub target_main: BranchName,
    pub branch: BranchName,
    pub head: CommitId,
    pub agent: AgentName,
    pub state: EntryState,
    /// Where its own commits begin. Reviews are bound to this and the head.
    pub fork: Option<CommitId>,
    pub priority: i64,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
    /// What its author had claimed to be doing.
    pub intents: Vec<String>,
    /// The entry that this one reverses.
    pub reverts: Option<EntryId>,
    pub enqueued_at: Timestamp,
    /// It has been tried as a fix for the red base that the queue is paused on.
    pub tried: bool,
    /// After a rebuild of staging: the landed entry whose commits this one lands again. They begin after `fork`.
    pub lands_again: Option<EntryId>,
    /// The landed entry of another target whose change this one brings. Its commits begin after `fork`.
    pub backports: Option<EntryId>,
    /// The rejected entry that this one repairs.
    pub fixes: Option<EntryId>,
    /// Why it needs an approval even if the policy asks none of other entries.
    pub holds: Vec<Hold>,
    /// The tests that failed only now and then, in runs with it.
    pub flaky_tests: Vec<FailedTest>,
    /// The tests that it skips or removes, as of the last time that it was about to land.
    pub lost_tests: Vec<LostTest>,
    /// How far it has come beyond staging.
    pub shipping: Option<Shipping>,
}

/// The state of an entry, with the evidence for it. Every state but `Open` is final.
///
/// An entry cannot have landed without a commit:
///
/// ```compile_fail,E0063
/// # use land_core::{entry::LandedAs, id::CommitId};
/// fn without_a_commit(on: CommitId) -> LandedAs {
///     LandedAs { on, checks: Vec::new(), resolved: Vec::new(), note: None }
/// }
/// ```
#[derive(Debug, Clone)]
pub enum EntryState {
    Open(Standing),
    Landed {
        landed: LandedAs,
        at: Timestamp,
    },
    Rejected {
        rejection: Rejection,
        at: Timestamp,
    },
    /// `detail` says who cancelled it.
    Cancelled {
        detail: String,
        at: Timestamp,
    },
    /// A newer head of its branch took its place, and `detail` says which.
    Superseded {
        detail: String,
        at: Timestamp,
    },
}

/// How an open entry stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// It will ride when its turn comes.
    Queued,
    /// It cannot ride alone yet.
    Waiting(WaitingFor),
    /// A gate or a regeneration is running for it.
    Testing,
}

/// What a landed entry became on staging.
#[derive(Debug, Clone)]
pub struct LandedAs {
    /// Its last commit on staging.
    pub commit: CommitId,
    /// The commit that it landed on top of.
    pub on: CommitId,
    /// The checks that passed on the tree that it landed in.
    pub checks: Vec<CheckName>,
    /// The files in which a conflict was settled by rule.
    pub resolved: Vec<String>,
    /// What its author should know about the replay.
    pub note: Option<String>,
}

/// Why an entry was rejected, with the evidence.
#[derive(Debug, Clone)]
pub struct Rejection {
    pub reason: Reason,
    pub detail: String,
    /// The conflicting paths.
    pub files: Vec<String>,
    /// The entries that it conflicts with, depends on, or fails only together with.
    pub with: Vec<EntryId>,
    /// The red gate's output.
    pub log: Option<PathBuf>,
    /// The files in which a conflict had been settled by rule in the tree that was red.
    pub resolved: Vec<String>,
    /// The first of the tests that failed, if the check has a report.
    pub failed_tests: Vec<FailedTest>,
}

/// Where one entry stands in a commit that is about to be published. The store keeps it with the move.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Landing {
    pub entry: EntryId,
    pub on: CommitId,
    pub commit: CommitId,
    /// The author's commits that it replays, without those that had landed or rode ahead.
    pub brings: Vec<CommitId>,
    /// Each of the author's commits that lands under a new hash, with that hash.
    #[serde(default)]
    pub rewritten: Vec<(CommitId, CommitId)>,
    /// The files in which a conflict was settled by rule.
    #[serde(default)]
    pub resolved: Vec<String>,
    pub note: Option<String>,
}

impl Entry {
    /// Whether its work is only what follows `fork`. The history below that is not its own, and must not land with it.
    pub fn starts_at_fork(&self) -> bool {
        self.lands_again.is_some() || self.backports.is_some()
    }

    /// A stand-in for a branch that has not been enqueued, so that it can be replayed like an entry.
    pub fn unqueued(target: &Target, branch: BranchName, head: CommitId, agent: AgentName) -> Self {
        Self {
            id: EntryId(0),
            target: target.id,
            target_main: target.main.clone(),
            branch,
            head,
            agent,
            state: EntryState::Open(Standing::Queued),
            fork: None,
            priority: 0,
            summary: None,
            meta: BTreeMap::new(),
            intents: Vec::new(),
            reverts: None,
            enqueued_at: Timestamp::default(),
            tried: false,
            lands_again: None,
            backports: None,
            fixes: None,
            holds: Vec::new(),
            flaky_tests: Vec::new(),
            lost_tests: Vec::new(),
            shipping: None,
        }
    }

    /// The entry's name in messages, such as `fix-auth (#7)`.
    pub fn label(&self) -> String {
        self.reference().to_string()
    }

    /// What names the entry in an error.
    pub fn reference(&self) -> EntryRef {
        EntryRef { branch: self.branch.clone(), id: self.id }
    }

    /// How it stands, if it is still in the queue.
    pub fn standing(&self) -> Option<Standing> {
        match self.state {
            EntryState::Open(standing) => Some(standing),
            _ => None,
        }
    }

    /// What it landed as, if it has landed.
    pub fn landed(&self) -> Option<&LandedAs> {
        match &self.state {
            EntryState::Landed { landed, .. } => Some(landed),
            _ => None,
        }
    }

    /// The two commits between which its landed change lies. If staging had that change already, they are its author's.
    pub fn landed_change(&self) -> Option<[&CommitId; 2]> {
        let landed = self.landed()?;
        Some(match &self.fork {
            Some(fork) if landed.is_empty() => [fork, &self.head],
            _ => [&landed.on, &landed.commit],
        })
    }

    /// Why it was rejected, if it was.
    pub fn rejection(&self) -> Option<&Rejection> {
        match &self.state {
            EntryState::Rejected { rejection, .. } => Some(rejection),
            _ => None,
        }
    }

    /// The files in which a conflict was settled by rule, in the tree that landed or was red.
    pub fn resolved(&self) -> &[String] {
        match &self.state {
            EntryState::Landed { landed, .. } => &landed.resolved,
            EntryState::Rejected { rejection, .. } => &rejection.resolved,
            _ => &[],
        }
    }

    /// Whether it was rejected because the gate was red.
    pub fn has_failed_the_gate(&self) -> bool {
        self.rejection().is_some_and(|rejection| rejection.reason == Reason::Gate)
    }
}

/// An entry as a message names it: `fix-auth (#7)`.
#[derive(Debug, Clone)]
pub struct EntryRef {
    pub branch: BranchName,
    pub id: EntryId,
}

impl std::fmt::Display for EntryRef {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (#{})", self.branch, self.id)
    }
}

impl EntryState {
    /// The released word for this state.
    pub fn word(&self) -> State {
        match self {
            Self::Open(Standing::Queued | Standing::Waiting(_)) => State::Queued,
            Self::Open(Standing::Testing) => State::Testing,
            Self::Landed { .. } => State::Landed,
            Self::Rejected { .. } => State::Rejected,
            Self::Cancelled { .. } => State::Cancelled,
            Self::Superseded { .. } => State::Superseded,
        }
    }

    /// Whether the entry is still in the queue.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }

    /// When the entry left the queue, if it has.
    pub fn settled_at(&self) -> Option<Timestamp> {
        match *self {
            Self::Open(_) => None,
            Self::Landed { at, .. }
            | Self::Rejected { at, .. }
            | Self::Cancelled { at, .. }
            | Self::Superseded { at, .. } => Some(at),
        }
    }

    /// What happened, where the state's word does not say it all.
    pub fn detail(&self) -> Option<&str> {
        match self {
            Self::Open(_) => None,
            Self::Landed { landed, .. } => landed.note.as_deref(),
            Self::Rejected { rejection, .. } => Some(&rejection.detail),
            Self::Cancelled { detail, .. } | Self::Superseded { detail, .. } => Some(detail),
        }
    }
}

/// Compares the state's word, whatever its evidence.
impl PartialEq<State> for EntryState {
    fn eq(&self, word: &State) -> bool {
        self.word() == *word
    }
}

impl fmt::Display for EntryState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.word().fmt(f)
    }
}

impl Standing {
    /// What keeps the entry out of the next train, if anything does.
    pub fn waiting_for(self) -> Option<WaitingFor> {
        match self {
            Self::Waiting(cause) => Some(cause),
            Self::Queued | Self::Testing => None,
        }
    }
}

impl LandedAs {
    /// Whether it added no commit, because staging had its change already.
    pub fn is_empty(&self) -> bool {
        self.commit == self.on
    }
}

impl Rejection {
    /// A rejection that names no file, no other entry and no log.
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            reason,
            detail: detail.into(),
            files: Vec::new(),
            with: Vec::new(),
            log: None,
            resolved: Vec::new(),
            failed_tests: Vec::new(),
        }
    }
}
