//! `land mcp`, over real stdio.

mod client;
mod protocol;
mod tools;
