//! The command line: parses, calls one operation, and prints its reply.

mod agents;
mod args;
mod build_lock;
mod coordination;
mod invocation;
mod man;
mod progress;
mod promote;
mod queue;
mod setup;
mod start;
mod stats;
mod target;
mod views;
mod waiting;
mod worker;
mod worktrees;

use crate::terminal::{Screen, Tone, clean};
pub use start::main;
