//! Staging itself is red.

use super::{backlog, trains};
use crate::support::TestRepo;

fn red_staging() -> TestRepo {
    let repo = TestRepo::new();
    repo.commit_file("old.txt", "BAD");
    repo.git(["branch", "--force", "staging", "main"]);
    repo
}

#[test]
fn each_entry_is_tried_once_newest_first_and_a_fix_ends_the_pause() {
    let repo = red_staging();
    let names = backlog(&repo, 2, &[]);
    repo.land(["run"]).exits(4).says("nobody is blamed");
    assert_eq!(trains(&repo), ["c0 c1", "c0", "", "", "c1", "c0"]);
    assert_eq!((repo.in_state("queued"), &repo.json(["status"])["paused"]["reason"]), (names, &"base_red".into()));

    repo.branch("no-help").write("other.txt", "fine").land(["enqueue", "--wait"]).exits(4);
    repo.wait_for_runner_to_end();
    assert_eq!(trains(&repo)[6..], ["no-help"]);

    repo.branch("fix").write("old.txt", "mended").land(["enqueue", "--wait"]).success();
    repo.land(["wait"]).success();
    repo.wait_for_runner_to_end();
    assert_eq!(trains(&repo)[7..], ["fix", "c0 c1 no-help"]);
    assert!(repo.json(["status"])["paused"].is_null());
}

#[test]
fn resume_tries_staging_again_before_any_train() {
    let repo = TestRepo::new();
    repo.sandbox.write("outage", "");
    let names = backlog(&repo, 1, &[]);
    repo.land(["run"]).exits(4);
    let before = trains(&repo).len();

    repo.sandbox.remove("outage");
    repo.land(["resume"]).success();
    repo.land(["wait", "c0"]).success();
    repo.wait_for_runner_to_end();
    assert_eq!(trains(&repo)[before..], ["", "c0"]);
    assert_eq!(repo.landed(), names);
}

#[test]
fn a_fix_on_main_ends_the_pause() {
    let repo = red_staging();
    let names = backlog(&repo, 1, &[]);
    repo.land(["run"]).exits(4);
    repo.commit_file("old.txt", "mended");
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.file_on("staging", "old.txt")), (names, Some("mended".into())));
}
