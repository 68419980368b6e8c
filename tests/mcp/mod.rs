//! `land mcp`, over real stdio.

pub mod client;
mod protocol;
mod tools;
