//! A queue that has stopped.

use std::path::PathBuf;
use std::time::Duration;

use crate::time::Timestamp;
use crate::word::PauseReason;

/// A pause is first tried again after this long, or after one gate's time if that is longer.
pub const SOONEST_RETRY: Duration = Duration::from_secs(5);
/// The waits stop growing here, or at four times the first if that is longer.
const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

/// When to try again what has been failing `since`. Each wait is as long as the trouble has lasted, so they double.
pub fn next_try(since: Timestamp, last_try: Timestamp, first_wait: Duration) -> Timestamp {
    let last_try = last_try.max(since);
    last_try.plus(last_try.since(since).clamp(first_wait, LONGEST_WAIT.max(first_wait * 4)))
}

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

#[cfg(test)]
mod tests {
    use super::*;

    fn waits_in_seconds(first_wait: Duration) -> Vec<u64> {
        let since = Timestamp(1_000_000);
        let tries = std::iter::successors(Some(since), |&last| Some(next_try(since, last, first_wait)));
        tries.take(12).collect::<Vec<_>>().windows(2).map(|pair| pair[1].since(pair[0]).as_secs()).collect()
    }

    #[test]
    fn retries_grow_rarer_up_to_a_limit() {
        assert_eq!(waits_in_seconds(SOONEST_RETRY), [5, 5, 10, 20, 40, 80, 160, 320, 640, 900, 900]);
        assert_eq!(waits_in_seconds(Duration::from_secs(600))[..5], [600, 600, 1200, 2400, 2400]);
    }

    #[test]
    fn a_try_of_an_earlier_pause_does_not_count() {
        assert_eq!(next_try(Timestamp(9000), Timestamp(10), SOONEST_RETRY), Timestamp(14_000));
    }
}
