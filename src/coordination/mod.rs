//! Claims, scopes, notices and radar: advisory, and unknown to the train.
//!
//! Nothing here runs in the background. What time and the train have brought about is worked out
//! by the next command, in `upkeep`.

mod after_landing;
pub mod catch_up;
mod departure;
pub mod endings;
pub mod event;
pub mod findings;
pub mod holders;
pub mod line;
pub mod named;
pub mod notices;
mod overtaken;
pub mod pattern;
pub mod radar;
pub mod scope;
pub mod seat;
pub mod shared;
pub mod tables;
pub mod upkeep;
pub mod work;

pub use departure::clear_for_landing;
pub use notices::{mention_of_notices, note_shown};
