//! The one way to start, watch and end a child.

mod capture;
mod group;
mod limit;
mod stop;
mod terminal;

pub use capture::{Output, capture, describe, spawn, wait_until};
pub use group::{Ending, Group, Watch, end_abandoned_group};
pub use limit::Limit;
pub use stop::Stop;
pub use terminal::supervise_if_asked;
