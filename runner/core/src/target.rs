//! Where work lands.

use crate::id::TargetId;
use crate::name::BranchName;

/// A pair of branches that work lands on. Each target has its own queue, runner and pause.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub id: TargetId,
    /// The branch that only a promote moves.
    pub main: BranchName,
    /// The branch that trains land on.
    pub staging: BranchName,
}

/// The commands that are about the default target unless they are given `--target`.
const COMMANDS_OF_ONE_TARGET: [&str; 3] = ["land promote", "land pause", "land resume"];

/// A hint that was written for the default target, as it has to read for another. `quoted_main` is one word of a shell.
pub fn hint_for_target(hint: &str, quoted_main: &str) -> String {
    let flag = format!(" --target {quoted_main}");
    COMMANDS_OF_ONE_TARGET.into_iter().fold(hint.to_owned(), |hint, command| {
        let mut parts = hint.split(command);
        let mut text = parts.next().unwrap_or_default().to_owned();
        for rest in parts {
            let needs_flag = !rest.starts_with(" --target ") && !rest.starts_with(char::is_alphanumeric);
            text.extend([command, if needs_flag { flag.as_str() } else { "" }, rest]);
        }
        text
    })
}

impl Target {
    /// Whether the branch is this target's main or its staging.
    pub fn has_branch(&self, branch: &str) -> bool {
        self.main == branch || self.staging == branch
    }

    /// The full name of staging's ref.
    pub fn staging_ref(&self) -> String {
        format!("refs/heads/{}", self.staging)
    }
}

#[cfg(test)]
mod tests {
    use super::hint_for_target;

    #[test]
    fn a_hint_names_the_target_once_in_each_command_that_would_mean_the_default() {
        let hint = hint_for_target("land run, then land promote --reuse; or land resume. land promotes", "v1");
        assert_eq!(hint, "land run, then land promote --target v1 --reuse; or land resume --target v1. land promotes");
        assert_eq!(hint_for_target(&hint, "v1"), hint);
    }
}
