//! The SQL of claims, findings and notices. Their tables are in the queue's database, but the train reads none of them.

mod claims;
mod cursors;
mod findings;
mod notices;
mod waiters;

pub use claims::*;
pub use cursors::*;
pub use findings::*;
pub use notices::*;
pub use waiters::*;
