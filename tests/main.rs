//! Drives the `land` binary against real git, SQLite and processes.

#![expect(clippy::unwrap_used, reason = "a test's helper fails by panicking")]

mod architecture;
mod changes;
mod compat;
mod conflicts;
mod coordination;
mod fixer;
mod isolation;
mod launcher;
mod layouts;
mod leftovers;
mod mcp;
mod os_module;
mod overnight;
mod planning;
mod promote;
mod pull_requests;
mod queue;
mod recovery;
mod remotes;
mod reports;
pub mod support;
mod targets;
mod views;
mod wiring;
mod worktrees;
