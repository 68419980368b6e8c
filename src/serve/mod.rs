//! `land serve`: the dashboard and the JSON API, on loopback. An adapter over `ops`.

mod access;
mod api;
mod browser;
mod guard;
mod openapi;
mod page;
mod requests;
mod respond;
mod routes;
mod server;
mod stream;

pub use browser::open_browser;
pub use routes::description;
pub use server::{Server, USUAL_PORT};
