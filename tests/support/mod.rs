//! What every test stands on: a sealed sandbox, a repository in it, and a gate that can be steered.

mod place;
mod process;
mod repo;
mod sandbox;

pub use place::Place;
pub use process::{Background, Finished, is_alive, signal, wait_for, wait_until};
pub use repo::{Branch, GATE, GateRun, TestRepo};
pub use sandbox::{LAND, Sandbox};
