//! Wiring clients and hooks.
