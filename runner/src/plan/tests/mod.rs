//! The planner against imagined gates.

mod cost;
mod safety;
mod world;
