//! The files of `claims.shared`, which nobody can hold.

use land_runner::Project;
use land_runner::config::Globs;

use super::scope::stored_pattern;

/// Reads the policy. While that is broken nothing is shared, and claims go on working.
pub fn files(project: &Project) -> Globs {
    project.policy().map(|loaded| loaded.policy.claims.shared).unwrap_or_default()
}

/// Whether all that a scope's glob covers is shared.
pub fn covers(shared: &Globs, glob: &str) -> bool {
    let pattern = stored_pattern(glob);
    if shared.matches(&pattern.anchor()) {
        return true;
    }
    // A glob is read as a path here, so that `news/*` covers `news/*.md`.
    !pattern.is_literal() && shared.matches(glob)
}
