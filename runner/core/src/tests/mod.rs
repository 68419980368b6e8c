//! The engine against imagined gates.

mod cost;
mod dialogue;
mod safety;
mod world;
