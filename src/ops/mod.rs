//! One function for each thing that a user can do: a typed request in, a typed reply out.
//!
//! The command line, MCP and HTTP are adapters over these, and hold no rules of their own.

pub mod build_lock;
pub mod control;
pub mod coordination;
pub mod demo;
pub mod dismiss;
pub mod doctor;
mod duties;
pub mod enqueue;
mod event_kinds;
pub mod events;
pub mod hooks;
pub mod init;
pub mod install;
mod lookup;
mod notifications;
mod notify;
pub mod promote;
pub mod pull_request;
mod reply;
pub mod run;
pub mod runner;
pub mod show;
mod standby;
pub mod stats;
pub mod status;
pub mod trial;
pub mod wait;
pub mod worktrees;

pub use crate::caller::{Caller, LARGEST_MESSAGE, check_length};
pub use crate::outcome::Outcome;
pub use lookup::{branch_and_head, branch_named, find_entry, real_path};
pub use reply::{Answer, Reply};
