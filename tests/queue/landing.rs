//! What lands, in which order, and what comes back.

use serde_json::json;

use crate::support::TestRepo;

#[test]
fn enqueue_and_wait_lands_a_gated_branch() {
    let repo = TestRepo::new();
    let branch = repo.branch("feature").write("a.txt", "a");
    let entry = &branch.json(["enqueue", "--wait"])["entries"][0];
    assert_eq!((&entry["state"], &entry["agent"]), (&json!("landed"), &json!("feature")));
    assert_eq!(repo.rev("staging"), branch.head(), "a branch on the tip keeps its hashes");
    assert!(repo.was_gated("staging"));
    repo.wait_for_runner_to_end();
}

#[test]
fn a_conflict_with_a_rejected_car_is_no_conflict() {
    let repo = TestRepo::new();
    repo.branch("bad").write("a.txt", "BAD").enqueue();
    repo.branch("good").write("a.txt", "fine").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["good"]);
    assert_eq!(repo.entry("bad")["reason"], "gate");
}
