//! Entries that ride behind others.

use serde_json::json;

use crate::support::{Branch, TestRepo};

fn stack(repo: &TestRepo, parent_content: &str) -> (Branch, Branch) {
    let parent = repo.branch("parent").write("p.txt", parent_content);
    (parent, repo.branch_from("child", "parent").write("c.txt", "c"))
}

#[test]
fn a_child_rides_behind_its_parent_whichever_came_first() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("ahead", "")]));
    let (parent, child) = stack(&repo, "p");
    child.land(["enqueue", "--no-run"]).success();
    parent.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add ahead", "Write p.txt", "Write c.txt"]);
    assert_eq!(repo.entry("parent")["landed_commit"], repo.rev("staging~"));
}

#[test]
fn a_child_shares_its_parents_rejection() {
    let repo = TestRepo::new();
    let (parent, child) = stack(&repo, "BAD");
    let parent_id = parent.enqueue();
    child.enqueue();
    repo.quick_branches([("follower", ""), ("free", "")]);
    repo.land(["enqueue", "--no-run", "follower", "--after", "child"]).success();
    repo.land(["enqueue", "--no-run", "free"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["free"]);
    assert_eq!(
        (&repo.entry("child")["reason"], &repo.entry("child")["with"]),
        (&json!("dependency"), &json!([parent_id]))
    );
    assert_eq!(repo.entry("follower")["reason"], "dependency");
}

#[test]
fn a_withdrawn_commit_never_lands_through_a_queued_child() {
    let repo = TestRepo::new();
    let (parent, child) = stack(&repo, "secret");
    parent.enqueue();
    child.enqueue();
    assert_eq!(repo.json(["cancel", "parent"])["entries"][1]["reason"], "dependency");
    repo.land(["run"]).success();
    assert_eq!(repo.rev("staging"), repo.rev("main"));

    child.land(["enqueue", "--wait"]).success();
    assert!(repo.file_on("staging", "p.txt").is_some(), "a final entry binds no later enqueue");
}

#[test]
fn a_dependency_follows_a_new_head_that_contains_the_old() {
    let repo = TestRepo::new();
    let (parent, child) = stack(&repo, "BAD");
    parent.enqueue();
    child.enqueue();
    parent.write("p.txt", "mended").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["child", "parent"]);
    assert_eq!(repo.file_on("staging", "p.txt").unwrap(), "mended");
}

#[test]
fn a_rewritten_parent_takes_its_queued_child_out() {
    let repo = TestRepo::new();
    let (parent, child) = stack(&repo, "secret");
    parent.enqueue();
    child.enqueue();
    parent.save("p.txt", "clean");
    parent.git(["commit", "--all", "--amend", "--no-edit"]);
    parent.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("child")["reason"], "dependency");
    assert_eq!(repo.file_on("staging", "p.txt").unwrap(), "clean");
}

#[test]
fn after_outranks_priority() {
    let repo = TestRepo::new();
    repo.quick_branches([("schema", ""), ("code", "")]);
    repo.land(["enqueue", "--no-run", "schema"]).success();
    repo.land(["enqueue", "--no-run", "code", "--after", "1", "--priority", "9"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add schema", "Add code"]);
}

#[test]
fn entries_that_are_cancelled_together_are_all_cancelled() {
    let repo = TestRepo::new();
    let (parent, child) = stack(&repo, "p");
    child.enqueue();
    parent.enqueue();
    repo.land(["cancel", "parent", "child"]).success();
    assert_eq!(repo.in_state("cancelled"), ["child", "parent"]);
}

#[test]
fn a_cancel_warns_of_a_sibling_that_would_land_some_of_its_commits() {
    let repo = TestRepo::new();
    let (parent, sibling) = stack(&repo, "shared");
    parent.write("more.txt", "").enqueue();
    sibling.enqueue();
    repo.land(["cancel", "parent"]).success().says("child (#2) shares commits with #1");
}
