//! The way to main, within one repository.

mod checkouts;
pub mod crashes;
mod gating;
mod main_moves;
mod revert;
mod rewrites;

use serde_json::Value;

use crate::support::TestRepo;

/// Lands one branch for each name, which adds `NAME.txt`. Gives staging's new tip.
#[track_caller]
pub fn stage(repo: &TestRepo, names: &[&str]) -> String {
    repo.enqueue_all(&repo.quick_branches(names.iter().map(|name| (name, name))));
    repo.land(["run"]).success();
    repo.rev("staging")
}

/// The branches of a reply's entries.
pub fn branches(reply: &Value) -> Vec<&str> {
    reply["entries"].as_array().unwrap().iter().map(|entry| entry["branch"].as_str().unwrap()).collect()
}

pub fn count_events(repo: &TestRepo, kind: &str) -> i64 {
    repo.database().query_row("SELECT count(*) FROM events WHERE kind = ?", [kind], |row| row.get(0)).unwrap()
}
