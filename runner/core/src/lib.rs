//! The types of the `land` merge train, and every decision that its queue takes.
//!
//! **This API is internal.** It exists for the `land` binary and changes without notice.
//!
//! Nothing here does I/O or reads a clock. [`engine::Engine`] is told what has happened and answers
//! with what to do. The runner drives it with real git and real gates, and [`simulation`] with imagined ones.

mod blame;
pub mod cars;
pub mod costs;
pub mod disk;
pub mod engine;
pub mod entry;
pub mod event;
pub mod experiment;
pub mod flakes;
pub mod hold;
pub mod id;
pub mod lost_tests;
pub mod name;
pub mod pause;
mod planner;
mod probing;
pub mod pull_request;
pub mod repair;
pub mod resolve;
pub mod review;
pub mod run;
mod search;
pub mod simulation;
pub mod target;
pub mod test_result;
#[cfg(test)]
mod tests;
pub mod time;
pub mod word;
