//! Wiring clients and git hooks.

use land_runner::Result;

use crate::ops::Caller;

/// The names of the hooks that are in place.
pub fn install_git_hooks(_caller: &Caller) -> Result<Vec<String>> {
    Ok(Vec::new())
}
