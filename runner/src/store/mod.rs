//! All SQL. `Queries` reads; a `Tx` also writes, and records an event for each change of state.

mod connection;
pub mod coordination;
mod dependencies;
mod entries;
mod events;
mod migrations;
mod moves;
mod queue;
mod reviews;
mod rewrites;
mod runs;
mod settling;
pub mod stats;
mod values;
pub mod views;

pub use connection::{Queries, Store, Tx};
pub use entries::{Admitted, NewEntry};
pub use events::{ChainBreak, Event, EventFilter};
pub use moves::{Move, MoveKind};
pub use queue::Holder;
pub use runs::{NewRun, RunEnd};
