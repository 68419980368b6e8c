//! Enums that are one released word in JSON, in the store and on the terminal.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $word:literal),+ $(,)? }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $name {
            $($(#[$variant_doc])* #[serde(rename = $word)] $variant),+
        }

        impl $name {
            /// The released word.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word),+
                }
            }

            /// Reads the released word. Any other text gives `None`.
            pub fn parse(word: &str) -> Option<Self> {
                match word {
                    $($word => Some(Self::$variant),)+
                    _ => None,
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    };
}

words!(
    /// The state of an entry.
    State {
        Queued = "queued",
        Testing = "testing",
        Landed = "landed",
        Rejected = "rejected",
        Cancelled = "cancelled",
        Superseded = "superseded",
    }
);

impl State {
    /// Whether the entry is still in the queue.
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

words!(
    /// What keeps a queued entry out of the next train.
    WaitingFor { Review = "review", Dependency = "dependency", Conflict = "conflict" }
);

words!(
    /// Why the queue is paused.
    PauseReason {
        Manual = "manual",
        BaseRed = "base_red",
        GateUnavailable = "gate_unavailable",
        MainDiverged = "main_diverged",
        MainRewritten = "main_rewritten",
        CheckoutBlocked = "checkout_blocked",
        RemoteUnavailable = "remote_unavailable",
        MachineFault = "machine_fault",
    }
);

impl PauseReason {
    /// Whether only a person or an agent may end the pause. The runner ends the others when their cause is gone.
    pub fn needs_a_person(self) -> bool {
        matches!(self, Self::Manual | Self::MainRewritten)
    }
}

words!(
    /// How far a landed entry has come on its way to main.
    Shipping { InReview = "in_review", Shipped = "shipped", TakenOut = "taken_out" }
);

words!(
    /// Why `land` cannot tell what has become of a pull request.
    Doubt { BranchGone = "branch_gone", PartlyOnMain = "partly_on_main", Replaced = "replaced" }
);

words!(
    /// What an entry's commits become on staging.
    Strategy { Rebase = "rebase", Squash = "squash", Merge = "merge" }
);

words!(
    /// Why a command of the project was run.
    Purpose {
        // Cars that are expected to pass, and land if they do.
        Train = "train",
        // A part of a red train.
        Search = "search",
        // A red train without the car that its log pointed at, or that car alone.
        Hint = "hint",
        // A few tests that failed in a red train. It is never a pass.
        Probe = "probe",
        // A suspect alone, once more.
        Retry = "retry",
        // The base with no car, to tell a bad car from a bad machine.
        Control = "control",
        // The base with no car, because it takes in new commits of main.
        Sync = "sync",
        // One car on a red base, in case it is the fix.
        Rescue = "rescue",
        // A car as its author wrote it, after it was red with a conflict settled by rule.
        OwnHead = "own_head",
        // The base or the front of a green train, to find which car skips or removes tests.
        LostTests = "lost_tests",
        // A `[[regenerate]]` command, to settle a conflict.
        Regenerate = "regenerate",
        // The rest are runs that a command of the same name asked for.
        Try = "try",
        Why = "why",
        Promote = "promote",
        Doctor = "doctor",
    }
);

words!(
    /// How a start of the fixer stands or ended.
    FixResult {
        Running = "running",
        // Its repair has been enqueued.
        Repaired = "repaired",
        Failed = "failed",
        // It exited with an error and changed nothing, as for a quota or a login.
        NotRun = "not_run",
        // Its runner ended first, or the author took over.
        Abandoned = "abandoned",
    }
);

words!(
    /// How a run stands or ended.
    RunResult {
        Running = "running",
        Green = "green",
        Red = "red",
        Abandoned = "abandoned",
        Unavailable = "unavailable",
    }
);
