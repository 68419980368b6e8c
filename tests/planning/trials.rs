//! `land try` and `land show --why`.

use serde_json::json;

use super::{NAME_THE_CULPRIT, backlog, repo_that_says, trains};
use crate::support::TestRepo;

#[test]
fn try_says_what_the_queue_would() {
    let repo = repo_that_says(NAME_THE_CULPRIT);
    let first = repo.branch("first").write("a.txt", "first").enqueue();
    repo.land(["run"]).success();

    let red = repo.branch("red").write("b.txt", "BAD").land_json(["try"]).fails_with(3, "gate_red");
    assert!(red["excerpt"].as_str().unwrap().contains("/b.txt:1"), "{red}");
    let conflict = repo.branch("second").write("a.txt", "second").land_json(["try"]).fails_with(3, "conflict");
    assert_eq!((&conflict["files"], &conflict["with"]), (&json!(["a.txt"]), &json!([first])));
    assert_eq!((trains(&repo), repo.entries().len()), (vec!["first".into(), "red".into()], 1));
    repo.land_json(["try", "no-such-branch"]).exits(2);
}

#[test]
fn try_gates_the_branch_on_top_of_staging() {
    let repo = TestRepo::new();
    repo.branch("left").write("left.half", "").enqueue();
    let right = repo.branch("right").write("right.half", "");
    right.save("right.half", "unsaved");
    right.land(["try"]).success().says("uncommitted");
    repo.land(["run"]).success();
    right.land(["try"]).exits(3);
}

#[test]
fn why_finds_the_landed_entry_that_a_car_fails_with() {
    let repo = TestRepo::new();
    backlog(&repo, 2, &[]);
    let left = repo.branch("left").write("left.half", "").enqueue();
    repo.enqueue_all(&repo.quick_branches([("after", "fine")]));
    repo.branch("right").write("right.half", "").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("right")["with"], json!([]));

    repo.land(["show", "right", "--why"]).says("fails together with left");
    assert_eq!(repo.entry("right")["with"], json!([left]));
}

#[test]
fn why_tells_a_car_that_fails_alone_and_spends_nothing_on_one_that_landed() {
    let repo = TestRepo::new();
    backlog(&repo, 2, &[1]);
    repo.land(["run"]).success();
    let before = trains(&repo).len();
    repo.land(["show", "c0", "--why"]).says("nothing to search for");
    repo.land(["show", "c1", "--why"]).says("fails on its own");
    assert_eq!(trains(&repo)[before..], ["c1", "", "c1"]);
    assert_eq!(repo.entry("c1")["with"], json!([]));
}

#[test]
fn why_draws_no_conclusion_from_an_outage_or_a_flake() {
    let repo = TestRepo::new();
    repo.branch("left").write("left.half", "").enqueue();
    repo.branch("right").write("right.half", "").enqueue();
    repo.land(["run"]).success();
    repo.sandbox.write("outage", "");
    repo.land(["show", "right", "--why"]).says("is red without it");
    repo.sandbox.remove("outage");
    repo.sandbox.write(&format!("flake-{}", repo.gate_runs().len() + 1), "");
    repo.land(["show", "right", "--why"]).says("flaked");
    assert_eq!(repo.entry("right")["with"], json!([]));
}
