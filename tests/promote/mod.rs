//! The way to main.
