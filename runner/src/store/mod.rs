//! The rows of the queue, and their SQL. [`Queries`] reads, and a [`Tx`] also writes.
//!
//! The rules for changing them are in the module `queue`.

mod connection;
mod dependencies;
mod entries;
mod events;
mod migrations;
mod moves;
mod pull_requests;
mod queue;
mod repairs;
mod reviews;
mod rewrites;
mod runs;
pub mod stats;
mod targets;
mod test_results;
#[cfg(test)]
mod tests;
mod values;
pub mod views;

pub use connection::{Queries, Store, Tx, from_json, to_json};
pub use entries::NewEntry;
pub use events::{ChainBreak, ChainFault, Event, EventFilter};
pub use moves::{Move, MoveKind};
pub use queue::LeaseHolder;
pub use runs::NewRun;
pub use values::Params;
