//! The commands that only look.

mod commands;
mod events;
mod help;
mod lines;
mod show;
mod status;
mod watch;

pub use commands::Command;
pub use help::with_grouped_help;
