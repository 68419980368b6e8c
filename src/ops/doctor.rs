//! Checking the set-up.
