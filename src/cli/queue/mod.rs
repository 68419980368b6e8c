//! The commands that work the queue.

mod commands;
mod journal;
mod replies;

pub use commands::{AfterEnqueue, Command};
pub use replies::mark;
