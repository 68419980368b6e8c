//! Verdicts, and the head that they are bound to.

use serde_json::json;

use super::{Agent, each};
use crate::support::{Place, TestRepo};

fn reviewed_by(required: u32) -> TestRepo {
    TestRepo::with_settings(&format!("[review]\nrequired = {required}"))
}

#[track_caller]
fn approve(place: &Place, reviewer: &str, entry: &str) {
    place.json(["--agent", reviewer, "review", entry, "--approve", "--no-run"]);
}

#[test]
fn an_entry_waits_for_other_agents_without_holding_up_the_rest() {
    let repo = reviewed_by(2);
    let slow = repo.branch("slow").write("a", "a");
    slow.enqueue();
    repo.branch("quick").write("b", "b").enqueue();
    slow.land_json(["review", "slow", "--approve"]).fails_with(3, "own_entry");
    for (reviewer, entry) in [("one", "slow"), ("one", "slow"), ("one", "quick"), ("two", "quick")] {
        approve(&repo, reviewer, entry);
    }
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), &repo.entry("slow")["waiting_for"]), (vec!["quick".into()], &json!("review")));

    // Staging has moved since the first approval, which still counts. The last one starts a runner.
    repo.land(["--agent", "two", "review", "1", "--approve", "-m", "good"]).success().says("2 of 2 approvals");
    crate::support::wait_until("it has landed", || repo.landed().len() == 2);
    slow.land(["notices"]).success().says("two approved slow (#1): good");
    repo.land_json(["review", "1", "--reject"]).fails_with(3, "too_late");
}

#[test]
fn a_new_head_needs_a_new_review() {
    let repo = reviewed_by(1);
    let author = repo.branch("author").write("a", "first");
    let first = author.head();
    author.enqueue();
    approve(&repo, "reviewer", "author");
    author.write("a", "second").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("author")["waiting_for"], "review");
    repo.land_json(["review", "1", "--approve"]).fails_with(3, "stale_review");
    repo.land_json(["review", "author", "--approve", "--head", &first]).fails_with(3, "stale_review");
}

#[test]
fn a_rejection_during_the_gate_keeps_it_from_landing() {
    let repo = reviewed_by(1);
    let author = repo.branch("author").write("a", "a");
    author.enqueue();
    approve(&repo, "reviewer", "1");
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    repo.json(["--agent", "reviewer", "review", "1", "--reject", "-m", "it leaks the key"]);
    repo.release_gate();
    runner.finish().success();
    assert_eq!((repo.rev("staging"), &repo.entry("author")["reason"]), (repo.rev("main"), &json!("review")));
    assert!(each(&author.notices(), "message").iter().any(|message| message.contains("it leaks the key")));

    author.land(["enqueue", "--no-run"]).exits(3);
    approve(&repo, "reviewer", "author");
    author.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["author"]);
}

#[test]
fn a_verdict_before_the_enqueue_counts() {
    let repo = reviewed_by(1);
    let author = repo.branch("author").write("a", "a").write("b", "b");
    approve(&repo, "reviewer", "author");
    author.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["author"]);
}

#[test]
fn a_checkout_has_the_enqueued_head_and_binds_its_reviewer() {
    let repo = reviewed_by(1);
    let author = repo.branch("author").write("a", "enqueued");
    let head = author.head();
    author.enqueue();
    author.write("a", "later");
    let check_out = |place: &Place| repo.at(place.json(["review", "author", "--checkout"])["path"].as_str().unwrap());
    let checkout = check_out(&repo);
    assert_eq!((checkout.rev("HEAD"), checkout.git(["branch", "--show-current"])), (head, String::new()));
    assert_eq!(check_out(&repo).root, checkout.root);

    let authors_own = check_out(&author);
    assert_ne!(authors_own.root, checkout.root);
    authors_own.land_json(["review", "1", "--approve"]).fails_with(3, "own_entry");

    author.enqueue();
    checkout.land_json(["review", "author", "--approve"]).fails_with(3, "stale_review");
    repo.json(["worktree", "remove", checkout.root.to_str().unwrap()]);
    let reply = check_out(&repo).json(["review", "author", "--approve", "--no-run"]);
    assert_eq!((&reply["review"]["reviewer"], &reply["review"]["head"]), (&json!("repo"), &json!(author.head())));
}
