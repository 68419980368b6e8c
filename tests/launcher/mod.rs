//! Gates that `gate.launcher` runs elsewhere, and what a slot holds, here or there.

mod attributes;
pub mod far;
mod faults;
mod submodules;
mod transfer;
mod verdicts;
