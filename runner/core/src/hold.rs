//! Why an open entry needs an approval that `review.required` alone would not ask for.

use serde::{Deserialize, Serialize};

/// One cause for an approval, with what it is about. Any approval of the entry releases all of its holds.
///
/// The store keeps these as JSON, so no name may change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "names", rename_all = "snake_case")]
pub enum Hold {
    /// It changes these files of `review.paths`.
    Paths(Vec<String>),
    /// These tests passed without it, and are skipped or gone with it.
    LostTests(Vec<String>),
    /// The fixer has altered tests that staging has, in these files.
    FixerAlteredTests(Vec<String>),
    /// The fixer has deleted these files of tests, which the entry had added.
    FixerRemovedTests(Vec<String>),
    /// The entry was rejected for these tests, which the fixer has skipped or removed.
    FixerSilencedTests(Vec<String>),
    /// The fixer has altered these files, which are the policy, scripts of the gate or in `review.paths`.
    FixerAlteredGate(Vec<String>),
}

impl Hold {
    /// Whether both have the same cause, whatever they name.
    pub fn is_like(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}
