//! The one way to start, watch and end a child.

mod group;
mod helper;
mod relay;
mod stop;
mod terminal;

pub use group::{Ending, Group, Watch, end_abandoned_group};
pub use helper::{Output, capture, describe, spawn, wait_until};
pub use relay::{end_like, wait_relaying_signals};
pub use stop::Stop;
pub use terminal::supervise_if_asked;
