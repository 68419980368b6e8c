//! The commands that keep agents out of each other's way.

mod commands;
mod replies;

pub use commands::Command;
