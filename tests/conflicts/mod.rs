//! Conflicts that settle themselves.

mod train;
