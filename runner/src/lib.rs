//! The landing path of `land`, and every hard guarantee on it.
//!
//! **This API is internal.** It exists for the `land` binary and changes without notice; scripts
//! should use the commands and their JSON. Nothing in this crate prints.

pub mod clock;
pub mod config;
pub mod conflicts;
pub mod error;
mod failpoint;
pub mod folder;
pub mod gate;
pub mod git;
pub mod lease;
pub mod lock;
pub mod model;
pub mod os;
pub mod process;
pub mod project;
pub mod queue;
pub mod sleeper;
pub mod starter;
pub mod store;
pub mod text;
pub mod train;

pub use error::{Error, Result};
pub use project::Project;
