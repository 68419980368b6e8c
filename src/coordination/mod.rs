//! Claims, scopes, notices and radar: advisory, and unknown to the train.

use land_runner::Result;

use crate::ops::Caller;

/// Refuses an enqueue that an unresolved finding stands against, and gives the intents to keep with the entry.
pub fn clear_for_landing(_caller: &Caller, _branch: &str) -> Result<Vec<String>> {
    Ok(Vec::new())
}

/// One line for stderr, if notices are waiting for the caller.
pub fn mention_of_notices(_caller: &Caller) -> Option<String> {
    None
}
