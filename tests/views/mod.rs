//! Looking at the train: status, show, events, help, and the server.

mod api;
mod events;
mod help;
mod history;
pub mod http;
mod serve;
mod show;
mod status;
