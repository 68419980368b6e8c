//! What to test, land or reject next, from the queue and the verdicts so far.
//!
//! Pure: no I/O and no clock. Every list of cars here stands on the current base, in order, and
//! holds the parents of each of its cars.

mod blame;
mod experience;
mod experiment;
mod planner;
mod search;
pub mod simulation;
mod speculate;
#[cfg(test)]
mod tests;

pub use experience::Outcome;
pub(crate) use experience::WINDOW;
pub use experiment::{Base, Car, Decision, Experiment, Failure, Settings};
pub use planner::Planner;
pub(crate) use search::with_ancestors;
