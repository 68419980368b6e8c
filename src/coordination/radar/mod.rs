//! Merging what every worktree holds right now with every other, and with staging.

mod crowds;
mod footprint;
mod lines;
mod parallel;
mod sides;
mod sweep;
mod workbench;

pub use sweep::{Sweep, sweep};
