//! The commands that work the queue.

mod commands;
mod journal;
mod replies;

pub use commands::{Command, Sequel};
pub use replies::mark;
