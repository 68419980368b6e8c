//! A queue that has stopped.

use std::path::PathBuf;

use crate::time::Timestamp;
use crate::word::PauseReason;

/// Why a target's queue has stopped, and what to do about it.
#[derive(Debug, Clone)]
pub struct Pause {
    pub reason: PauseReason,
    pub message: String,
    /// What to run next.
    pub hint: String,
    /// The red gate's output, under `base_red`.
    pub log: Option<PathBuf>,
    pub since: Timestamp,
    /// Under `base_red`, a hash of the refs and the policy that were red. The pause ends when they change.
    pub context: String,
}

impl Pause {
    /// A pause with no log and no context.
    pub fn new(reason: PauseReason, message: impl Into<String>, hint: impl Into<String>, since: Timestamp) -> Self {
        Self { reason, message: message.into(), hint: hint.into(), log: None, since, context: String::new() }
    }

    /// Whether `new` takes this pause's place.
    ///
    /// A pause that needs a person gives way only to one made by hand. The same pause again is no change.
    pub fn gives_way_to(&self, new: &Self) -> bool {
        if self.reason.needs_a_person() && new.reason != PauseReason::Manual {
            return false;
        }
        self.reason != new.reason || self.message != new.message || self.hint != new.hint || self.context != new.context
    }
}
