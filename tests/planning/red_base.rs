//! Staging itself is red.

use super::{backlog, gate_after, trains};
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
fn a_branch_from_a_red_commit_that_reached_main_just_before_the_first_train_is_not_blamed() {
    let repo = TestRepo::new();
    repo.commit_file("first.txt", "fine");
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    repo.commit_file("second.txt", "BAD");
    let names = backlog(&repo, 1, &[]);
    repo.release_gate();
    runner.finish().exits(4).says("base_red");
    assert_eq!(repo.in_state("queued"), names);
}

#[test]
fn a_main_that_moves_during_every_gate_run_starves_no_car() {
    let moves = r#"[ -z "$LAND_BRANCHES" ] && git -C "$SANDBOX/repo" cat-file -e staging:c1.txt ||
        (cd "$SANDBOX/repo" && echo $$ >>busy && git add busy && git commit --quiet --message Busy)"#;
    let repo = TestRepo::with_policy(&format!("[gate]\n{}", gate_after(moves)));
    repo.commit_file("busy", "");
    backlog(&repo, 2, &[0]);
    repo.land(["run"]).success();
    assert_eq!((repo.rejected(), repo.landed()), (vec!["c0".into()], vec!["c1".into()]));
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
