//! After a revert, "it has landed already" is no longer true.

use crate::support::{Finished, TestRepo};

/// Staging is ahead of main, so that what lands gets new hashes.
fn moved_on() -> TestRepo {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("ahead", "")]));
    repo
}

#[test]
fn a_branch_can_land_again_after_each_revert() {
    let repo = moved_on();
    let branch = repo.branch("topic").write("a.txt", "a");
    for _ in 0..3 {
        branch.land(["enqueue", "--wait"]).success();
        assert!(repo.file_on("staging", "a.txt").is_some());
        repo.land(["revert", "topic", "--wait"]).success();
        assert!(repo.file_on("staging", "a.txt").is_none());
    }
}

#[test]
fn a_twin_that_added_nothing_lands_for_real_once_the_original_is_reverted() {
    let repo = moved_on();
    repo.branch("original").write("a.txt", "same").enqueue();
    let twin = repo.branch("twin").write("a.txt", "draft").write("a.txt", "same");
    twin.land(["enqueue", "--wait"]).success().says("already on staging");
    repo.land(["revert", "original", "--wait"]).success();
    twin.land(["enqueue", "--wait"]).success();
    assert!(repo.file_on("staging", "a.txt").is_some());
}

#[test]
fn a_child_that_rode_with_the_revert_does_not_stand_for_its_parent() {
    let repo = moved_on();
    let parent = repo.branch("parent").write("p.txt", "p");
    parent.land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    repo.land(["revert", "parent", "--no-run"]).success();
    repo.branch_from("child", "parent").write("c.txt", "c").land(["enqueue", "--wait"]).success();
    assert!(repo.file_on("staging", "p.txt").is_none());
    parent.land(["enqueue", "--wait"]).success();
    assert!(repo.file_on("staging", "p.txt").is_some());
}

#[test]
fn a_later_child_says_that_it_brings_its_reverted_parent_back() {
    let repo = moved_on();
    repo.branch("parent").write("p.txt", "p").land(["enqueue", "--wait"]).success();
    repo.land(["revert", "parent", "--wait"]).success();
    let child = repo.branch_from("child", "parent").write("c.txt", "c");
    child.land(["enqueue", "--wait"]).success().says("it brings back parent (#2), which was reverted");
}

#[test]
fn a_revert_never_supersedes_a_branch_of_the_same_name() {
    let repo = moved_on();
    repo.land(["run"]).success();
    repo.branch("revert-1").write("mine.txt", "mine").enqueue();
    repo.land(["revert", "1", "--wait"]).success();
    assert_eq!(repo.landed(), ["ahead", "revert-1", "revert-1"]);
}

#[test]
fn a_revert_is_a_repeat_only_while_the_change_is_gone() {
    let repo = TestRepo::new();
    let branch = repo.branch("topic").write("a.txt", "a");
    branch.land(["enqueue", "--wait"]).success();
    let revert = |id: &str| {
        let entry = repo.json(["revert", id, "--wait"])["entries"][0]["id"].as_i64().unwrap();
        (entry, repo.file_on("staging", "a.txt").is_some())
    };
    assert_eq!([revert("1"), revert("1")], [(2, false); 2]);
    repo.land(["show", "1"]).success().says("reverted  by #2");
    assert_eq!(revert("2"), (3, true));
    assert_eq!(branch.json(["enqueue", "--wait"])["entries"][0]["id"], 1);
    assert_eq!([revert("1"), revert("2"), revert("1")], [(4, false), (5, true), (6, false)]);
}

#[test]
fn a_reverted_branchs_worktree_may_go_and_its_return_is_announced() {
    let repo = moved_on();
    let branch = repo.branch("topic").write("a.txt", "a");
    branch.land(["enqueue", "--wait"]).success();
    repo.land(["revert", "topic", "--wait"]).success();
    repo.land(["worktree", "remove", "topic"]).success();
    repo.land(["enqueue", "--no-run", "topic"]).success().says("topic (#2), which was reverted");
}

#[test]
fn a_sync_keeps_reverted_commits_unless_later_ones_have_landed() {
    let repo = moved_on();
    let parent = repo.branch("parent").write("p.txt", "p");
    let child = repo.branch_from("child", "parent").write("c.txt", "c");
    repo.land(["enqueue", "parent", "child", "--wait"]).success();
    repo.land(["revert", "parent", "--wait"]).success();
    child.land(["sync"]).success().says("parent (#2) was reverted, and its change is now gone");
    assert_eq!(child.head(), repo.rev("staging"));
    assert!(child.json(["claim", "p.txt", "-i", "redo"])["catch_up"].as_array().unwrap().is_empty());
    parent.land(["sync"]).success().says("land again with the next enqueue");
    assert_eq!(parent.read("p.txt"), "p");
}

#[test]
fn a_revert_never_lands_what_a_reset_of_staging_dropped() {
    let repo = moved_on();
    repo.branch("topic").write("a.txt", "a").enqueue();
    repo.land(["run"]).success();
    repo.land(["revert", "topic", "--no-run"]).success();
    repo.git(["branch", "--force", "staging", "main"]);
    repo.land(["wait"]).exits(3).says("no longer on staging");
    repo.land_json(["revert", "topic"]).fails_with(3, "nothing_to_revert");
    assert_eq!(repo.rev("staging"), repo.rev("main"));
}

#[test]
fn a_sync_leaves_a_parent_the_commits_that_its_reverted_child_carried() {
    let repo = moved_on();
    let parent = repo.branch("parent").write("p.txt", "p");
    repo.branch_from("child", "parent").write("c.txt", "c").land(["enqueue", "--wait"]).success();
    repo.land(["revert", "child", "--wait"]).success();
    parent.land(["sync"]).success().says("child (#2) was reverted");
    assert_eq!(parent.read("p.txt"), "p");
}

#[test]
fn reverting_by_an_old_id_undoes_the_landing_that_brought_the_change_back() {
    let repo = moved_on();
    let branch = repo.branch("topic").write("a.txt", "a");
    for _ in 0..3 {
        branch.land(["enqueue", "--wait"]).success();
        assert!(repo.file_on("staging", "a.txt").is_some());
        repo.land(["revert", "2", "--wait"]).success();
        assert!(repo.file_on("staging", "a.txt").is_none());
    }
}

#[test]
fn a_revert_lands_on_commits_from_a_slow_clock() {
    let repo = TestRepo::new();
    repo.branch("topic").write("a.txt", "a").land(["enqueue", "--wait"]).success();
    let slow = repo.branch_from("slow", "staging");
    for second in 0..9 {
        let mut commit = slow.command("git", ["commit", "--allow-empty", "--message=Slow"]);
        Finished::of(commit.env("GIT_COMMITTER_DATE", format!("{} +0000", 1_000_000_000 + second))).success();
    }
    slow.land(["enqueue", "--wait"]).success();
    repo.land(["revert", "topic", "--wait"]).success();
    assert!(repo.file_on("staging", "a.txt").is_none());
}
