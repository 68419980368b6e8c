//! An author who comes back wins.

use serde_json::json;

use super::{FIX, MEND, bad_branch, fates, playing, starts, wait_for_fixer, with_fixer};
use crate::support::{Branch, TestRepo, is_alive, wait_until};

/// A rejected branch, and the process of the fixer that is at work on it.
fn being_fixed() -> (TestRepo, Branch, u32) {
    let repo = with_fixer(MEND, "");
    repo.sandbox.write("hold-fixer", "");
    let author = bad_branch(&repo, "bad");
    author.land(["enqueue"]).success();
    let fixer = wait_for_fixer(&repo, 1);
    (repo, author, fixer)
}

/// A branch and its child, whose repair and follower wait for an approval.
fn repaired_and_held() -> (TestRepo, Branch) {
    let repo = with_fixer(&format!("echo '# more' >>.land.toml\n{MEND}"), "");
    let author = bad_branch(&repo, "bad");
    author.enqueue();
    repo.branch_from("child", "bad").write("child", "").enqueue();
    repo.land(["run"]).success();
    (repo, author)
}

#[test]
fn a_new_enqueue_ends_the_fixer() {
    let (repo, author, fixer) = being_fixed();
    repo.land(["show", "bad"]).success().says("the fixer is at work");
    author.write("bad.txt", "mine\n").land(["enqueue", "--wait"]).success();
    wait_until("the fixer and the runner have ended", || !is_alive(fixer) && repo.sandbox.processes().is_empty());
    assert_eq!(fates(&repo), ["bad rejected", "bad landed"]);
    assert_eq!(repo.file_on("staging", "bad.txt").unwrap(), "mine\n");
}

#[test]
fn a_cancel_ends_the_fixer() {
    let (repo, author, _) = being_fixed();
    author.land(["cancel", "bad"]).success().says("dismissed");
    wait_until("the fixer and the runner have ended", || repo.sandbox.processes().is_empty());
    assert_eq!((fates(&repo), starts(&repo).len()), (vec!["bad rejected".to_owned()], 1));
    assert_eq!(repo.json(["status"])["unanswered"], json!([]));
}

#[test]
fn a_cancel_within_the_authors_chance_starts_no_fixer() {
    let repo = playing(MEND, TestRepo::with_settings(&FIX.replace("0s", "1h")));
    let author = bad_branch(&repo, "bad");
    author.land(["enqueue", "--wait"]).exits(3).says("the fixer takes it up after 1h");
    author.land(["cancel", "1"]).success();
    wait_until("the sleeping runner has ended", || repo.sandbox.processes().is_empty());
    assert!(starts(&repo).is_empty());
}

#[test]
fn the_authors_own_version_replaces_a_repair_and_keeps_what_followed() {
    let (repo, author) = repaired_and_held();
    author.land(["sync"]).success().says("the fixer's repair of this work, #3, is in the queue");
    author.write("bad.txt", "mine\n").enqueue();
    repo.land(["run"]).success();
    assert_eq!(fates(&repo), ["bad rejected", "child rejected", "bad superseded", "child landed", "bad landed"]);
    assert_eq!(repo.file_on("staging", "bad.txt").unwrap(), "mine\n");
}

#[test]
fn cancelling_the_rejected_entry_cancels_its_repair() {
    let (repo, author) = repaired_and_held();
    author.land(["cancel", "1"]).success();
    repo.land(["run"]).success();
    assert_eq!(fates(&repo), ["bad rejected", "child rejected", "bad cancelled", "child rejected"]);
    assert_eq!(starts(&repo).len(), 1);
}

#[test]
fn the_old_head_does_not_land_a_second_time_after_its_repair() {
    let repo = with_fixer(MEND, "");
    let author = bad_branch(&repo, "bad");
    author.enqueue();
    repo.land(["run"]).success();
    let staging = repo.rev("staging");
    author.land(["enqueue", "--wait"]).success();
    assert_eq!(repo.rev("staging"), staging);
}

#[test]
fn a_dismissal_holds_though_a_child_had_answered_the_rejection_for_a_while() {
    let repo = playing(MEND, TestRepo::with_settings(&FIX.replace("0s", "1h")));
    bad_branch(&repo, "bad").land(["enqueue", "--wait"]).exits(3);
    repo.land(["pause"]).success();
    repo.branch_from("child", "bad").write("child", "").enqueue();
    repo.land(["cancel", "--dismiss", "1"]).success();
    repo.land(["cancel", "child"]).success();
    let status = repo.json(["status"]);
    assert_eq!([&status["unanswered"], &status["repairing"]], [&json!([]); 2]);
}

#[test]
fn a_reviewers_objection_ends_the_fixer_and_rejects_a_repair() {
    let (repo, _, fixer) = being_fixed();
    repo.land(["review", "1", "--reject", "-m", "never", "--agent", "boss"]).success();
    wait_until("the fixer and the runner have ended", || !is_alive(fixer) && repo.sandbox.processes().is_empty());
    assert_eq!(fates(&repo), ["bad rejected"]);

    let (repo, _) = repaired_and_held();
    repo.land(["review", "1", "--reject", "-m", "never", "--agent", "boss"]).success();
    assert_eq!(repo.entry("bad")["reason"], "review");
}
