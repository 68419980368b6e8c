//! What the benchmarks share.

mod measure;
mod mergetrain;
mod sandbox;

pub use measure::{Table, peak_memory_mib, percentile, timed};
pub use mergetrain::Mergetrain;
pub use sandbox::{Run, Sandbox, find_land};
