//! The engine against imagined gates.

mod cost;
mod dialogue;
mod probes;
mod safety;
mod suite;
mod world;
