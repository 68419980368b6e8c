//! Merging what every worktree holds right now with every other, and with staging.

mod crowds;
mod footprint;
mod lines;
mod merges;
mod parallel;
mod sides;
mod sweep;

pub use sweep::{Sweep, sweep};
