//! The Model Context Protocol over stdio: ten tools, each a thin adapter over one operation.

mod budget;
mod call;
mod place;
mod schema;
mod server;
mod tools;

pub use server::serve;
