//! Ids, entries and states: plain types.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;

macro_rules! stored_as {
    ($name:ident, $inner:ty) => {
        impl ToSql for $name {
            fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(to)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                <$inner>::column_result(value).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

macro_rules! object_id {
    ($name:ident) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline)]
        pub struct $name(String);
        stored_as!($name, String);

        impl $name {
            /// `None` unless `hex` is a full SHA-1 or SHA-256 id.
            pub fn parse(hex: &str) -> Option<Self> {
                let hex = hex.trim();
                let valid = matches!(hex.len(), 40 | 64) && hex.bytes().all(|byte| byte.is_ascii_hexdigit());
                valid.then(|| Self(hex.to_ascii_lowercase()))
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }

            pub fn short(&self) -> &str {
                self.0.get(..10).unwrap_or(&self.0)
            }
        }

        impl From<gix::ObjectId> for $name {
            fn from(id: gix::ObjectId) -> Self {
                Self(id.to_string())
            }
        }
    };
}

macro_rules! row_id {
    ($name:ident) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline)]
        pub struct $name(pub i64);
        stored_as!($name, i64);
    };
}

/// An enum that is one word in JSON, in the store and on the terminal.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant),+
        }

        impl $name {
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl ToSql for $name {
            fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
                self.as_str().to_sql(to)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                match value.as_str()? {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(FromSqlError::InvalidType),
                }
            }
        }
    };
}

object_id!(CommitId);
object_id!(TreeId);
row_id!(EntryId);
row_id!(RunId);

words!(State {
    Queued = "queued",
    Testing = "testing",
    Landed = "landed",
    Rejected = "rejected",
    Cancelled = "cancelled",
    Superseded = "superseded",
});

impl State {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Queued | Self::Testing)
    }
}

words!(
    /// Why an entry was rejected.
    Reason {
        Conflict = "conflict",
        Gate = "gate",
        Dependency = "dependency",
        Review = "review",
        Unreplayable = "unreplayable",
    }
);

words!(WaitingFor { Review = "review", Dependency = "dependency", Conflict = "conflict" });

words!(PauseReason {
    Manual = "manual",
    BaseRed = "base_red",
    GateUnavailable = "gate_unavailable",
    MainDiverged = "main_diverged",
    CheckoutBlocked = "checkout_blocked",
    RemoteUnavailable = "remote_unavailable",
    MachineFault = "machine_fault",
});

words!(Strategy { Rebase = "rebase", Squash = "squash", Merge = "merge" });

words!(
    /// Why a gate was run.
    Purpose {
        Train = "train",
        Search = "search",
        Hint = "hint",
        Retry = "retry",
        Control = "control",
        Sync = "sync",
        Rescue = "rescue",
        Try = "try",
        Why = "why",
        Promote = "promote",
        Doctor = "doctor",
    }
);

words!(RunResult {
    Running = "running",
    Green = "green",
    Red = "red",
    Abandoned = "abandoned",
    Unavailable = "unavailable",
});

/// One request to land.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Entry {
    pub id: EntryId,
    pub branch: String,
    pub head: CommitId,
    pub agent: String,
    pub state: State,
    pub reason: Option<Reason>,
    /// The conflicting paths.
    pub files: Vec<String>,
    /// Entries that this one conflicts with, depends on, or fails only together with.
    pub with: Vec<EntryId>,
    /// The red gate's output.
    pub log: Option<PathBuf>,
    pub waiting_for: Option<WaitingFor>,
    pub landed_commit: Option<CommitId>,
    /// The commit that it landed on top of.
    pub landed_on: Option<CommitId>,
    /// Where its own commits begin. Reviews are bound to this and the head.
    pub fork: Option<CommitId>,
    pub priority: i64,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
    /// What its author had claimed to be doing.
    pub intents: Vec<String>,
    /// The checks that passed on the tree that it landed in.
    pub checks: Vec<String>,
    /// What happened, where the state and reason do not say it all.
    pub detail: Option<String>,
    /// The entry that this one reverses.
    pub reverts: Option<EntryId>,
    pub enqueued_at: Timestamp,
    pub settled_at: Option<Timestamp>,
    /// The pause in force has been tried against this entry.
    #[serde(skip)]
    pub tried: bool,
}

impl Entry {
    /// A stand-in for a branch that has not been enqueued.
    pub fn unqueued(branch: &str, head: CommitId, agent: &str) -> Self {
        Self {
            id: EntryId(0),
            branch: branch.into(),
            head,
            agent: agent.into(),
            state: State::Queued,
            reason: None,
            files: Vec::new(),
            with: Vec::new(),
            log: None,
            waiting_for: None,
            landed_commit: None,
            landed_on: None,
            fork: None,
            priority: 0,
            summary: None,
            meta: BTreeMap::new(),
            intents: Vec::new(),
            checks: Vec::new(),
            detail: None,
            reverts: None,
            enqueued_at: Timestamp::now(),
            settled_at: None,
            tried: false,
        }
    }

    /// `fix-auth (#7)`
    pub fn label(&self) -> String {
        format!("{} (#{})", self.branch, self.id)
    }
}

/// The evidence that a rejection carries.
#[derive(Debug, Clone)]
pub struct Rejection {
    pub reason: Reason,
    pub detail: String,
    pub files: Vec<String>,
    pub with: Vec<EntryId>,
    pub log: Option<PathBuf>,
}

impl Rejection {
    pub fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), files: Vec::new(), with: Vec::new(), log: None }
    }
}

/// Where one entry stands in a commit that is about to be published.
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
    pub note: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Pause {
    pub reason: PauseReason,
    pub message: String,
    pub hint: String,
    /// The red gate's output, under `base_red`.
    pub log: Option<PathBuf>,
    pub since: Timestamp,
    /// The refs and policy that were red; the pause ends when they change.
    #[serde(skip)]
    pub context: String,
}

impl Pause {
    pub fn new(reason: PauseReason, message: impl Into<String>, hint: impl Into<String>) -> Self {
        let (message, hint) = (message.into(), hint.into());
        Self { reason, message, hint, log: None, since: Timestamp::now(), context: String::new() }
    }
}

/// One run of the gate.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Run {
    pub id: RunId,
    pub purpose: Purpose,
    pub entries: Vec<EntryId>,
    pub base: CommitId,
    pub commit: CommitId,
    pub tree: TreeId,
    pub result: RunResult,
    pub failed_check: Option<String>,
    /// How the check failed, or why there is no verdict.
    pub cause: Option<String>,
    /// The entry that the red log pointed at.
    pub suspect: Option<EntryId>,
    /// Where it ran, when a launcher started it.
    pub host: Option<String>,
    pub log: PathBuf,
    pub started_at: Timestamp,
    pub ended_at: Option<Timestamp>,
}

/// A reviewer's verdict on one head and its fork point.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Review {
    pub head: CommitId,
    pub fork: Option<CommitId>,
    pub reviewer: String,
    pub approved: bool,
    pub note: Option<String>,
    pub at: Timestamp,
}
