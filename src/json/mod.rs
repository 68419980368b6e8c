//! The released JSON forms of the core's types: flat, with every field always there.
//!
//! They are made from the core's types when a reply is put together. Their comments go into the published schemas.

mod entry;
mod fix_run;
mod pause;
mod pull_request;
mod review;
mod run;
mod test;

pub use entry::Entry;
pub use fix_run::FixRun;
pub use pause::Pause;
pub use pull_request::PullRequest;
pub use review::Review;
pub use run::Run;
pub use test::{FailedTest, LostTest};

/// The JSON form of each item.
pub fn list<Core, Json: From<Core>>(items: impl IntoIterator<Item = Core>) -> Vec<Json> {
    items.into_iter().map(Json::from).collect()
}
