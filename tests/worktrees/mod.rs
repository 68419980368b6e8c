//! `land worktree` and `land sync`.

mod add;
mod remove;
mod sync;

use crate::support::{Place, TestRepo};

/// A worktree made by `land worktree add`.
#[track_caller]
fn add(repo: &TestRepo, name: &str) -> Place {
    repo.at(repo.json(["worktree", "add", name])["path"].as_str().unwrap())
}

/// Lands the worktree's branch in the foreground.
#[track_caller]
fn land(worktree: &Place) {
    worktree.land(["enqueue", "--no-run"]).success();
    let ran = worktree.json(["run"]);
    assert_eq!(ran["entries"].as_array().unwrap().last().unwrap()["state"], "landed", "{ran}");
}
