//! Hooks, installing them, and doctor.
