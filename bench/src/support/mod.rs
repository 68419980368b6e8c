//! What the benchmarks share.

mod measure;
mod sandbox;

pub use measure::{Table, peak_memory_mib, percentile, timed};
pub use sandbox::{Run, Sandbox, find_land};
