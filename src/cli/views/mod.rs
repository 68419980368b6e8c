//! The commands that show what is happening.

mod commands;
mod events;
mod help;
mod lines;
mod serve;
mod show;
mod status;
mod watch;

pub use commands::Command;
pub use help::with_grouped_help;
