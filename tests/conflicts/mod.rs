//! Conflicts that settle themselves.

mod claims;
mod radar;
mod sync;
mod train;
