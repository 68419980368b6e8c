//! `land hook`: speaks each caller's protocol, exit status included.

pub mod client;
mod event;
pub mod git;
mod response;
