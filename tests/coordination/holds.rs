//! Entries that wait for an approval because of what they change.

use serde_json::json;

use crate::support::{GATE, TestRepo, wait_until};

fn guarded() -> TestRepo {
    TestRepo::with_settings("[review]\npaths = [\"ci/**\"]")
}

#[test]
fn an_entry_that_changes_a_guarded_path_waits_while_the_others_land() {
    let repo = guarded();
    let author = repo.branch("pipeline").write("ci/run", "true");
    author.enqueue();
    repo.branch_from("child", "pipeline").write("child", "").enqueue();
    repo.branch("other").write("other", "").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["other"]);
    assert!(repo.gate_runs().iter().all(|run| run.branches == ["other"]));

    let why = "it changes ci/run, which review.paths lists";
    let entry = repo.entry("pipeline");
    assert_eq!((&entry["waiting_for"], &entry["held_for"]), (&json!("review"), &json!([why])));
    repo.land(["show", "1"]).success().says(why).says("land review 1 --approve");
    let waited = repo.land(["wait", "1", "--timeout", "100ms"]);
    assert!(!waited.status.success());
    waited.says(why).says("land review 1 --approve");

    author.land_json(["review", "1", "--approve"]).fails_with(3, "own_entry");
    repo.land(["--agent", "reviewer", "review", "1", "--approve"]).success().says("1 of 1 approvals");
    wait_until("both have landed", || repo.landed().len() == 3);
    assert_eq!(repo.entry("pipeline")["held_for"], json!([]));
}

#[test]
fn a_file_that_staging_has_moved_into_a_guarded_folder_is_guarded() {
    let repo = guarded();
    repo.commit_file("run", "one\ntwo\nthree\nfour\n");
    let late = repo.branch("late").write("run", "one\ntwo\nthree\nfive\n");
    std::fs::create_dir(repo.path("ci")).unwrap();
    repo.git(["mv", "run", "ci/run"]);
    repo.commit_all("Move it");
    late.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("late")["waiting_for"], "review");
}

#[test]
fn a_hold_ends_when_the_policy_stops_guarding_the_path() {
    let repo = guarded();
    repo.branch("pipeline").write("ci/run", "true").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("pipeline")["waiting_for"], "review");
    repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n"));
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["pipeline"]);
}
