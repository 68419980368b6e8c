//! Greens are remembered by tree, check and gate. Reds are not.

use super::{backlog, trains};
use crate::support::TestRepo;

#[test]
fn a_branch_that_was_tried_lands_without_another_run() {
    let repo = TestRepo::new();
    let branch = repo.branch("feature").write("a.txt", "a");
    assert_eq!(branch.json(["try"])["cached"], false);
    assert_eq!((repo.rev("staging"), repo.entries().len()), (repo.rev("main"), 0));

    branch.git(["commit", "--quiet", "--amend", "--message", "The same tree"]);
    assert_eq!(branch.json(["try"])["cached"], true);
    branch.enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.rev("staging"), repo.gate_runs().len()), (branch.head(), 1));
}

#[test]
fn a_changed_gate_voids_the_greens() {
    let repo = TestRepo::new();
    backlog(&repo, 1, &[]);
    repo.land(["try", "c0"]).success();
    std::fs::write(repo.state_dir().join("config.toml"), "[gate]\nenv = { STRICT = '1' }").unwrap();
    repo.land(["run"]).success();
    assert_eq!(trains(&repo), ["c0", "c0"]);
}

#[test]
fn a_red_is_forgotten() {
    let repo = TestRepo::new();
    let names = backlog(&repo, 1, &[]);
    repo.sandbox.write("flake-1", "");
    repo.land(["try", "c0"]).exits(3);
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.gate_runs().len()), (names, 2));
}

#[test]
fn a_cached_green_does_not_clear_the_machine() {
    let repo = TestRepo::with_settings("retries = 0\n[train]\nmax_cars = 1");
    let names = repo.quick_branches([("first", "a"), ("unlucky", "b"), ("tried", "c")]);
    repo.enqueue_all(&names[..1]);
    repo.land(["run"]).success();
    repo.land(["try", "tried"]).success();

    repo.sandbox.write("outage", "");
    repo.enqueue_all(&names[1..]);
    repo.land(["run"]).exits(4);
    assert_eq!(repo.landed(), ["first", "tried"]);
    assert_eq!(repo.in_state("queued"), ["unlucky"]);
}

#[test]
fn a_green_that_lacks_a_check_for_the_rest_of_the_train_is_completed() {
    let check = "[[gate.checks]]\nname = 'web'\npaths = ['web/**']\ncommand = 'echo ran >>\"$SANDBOX/web\"'";
    let repo = TestRepo::with_settings(&format!("slots = 2\n{check}\n[train]\nmax_cars = 1"));
    repo.branch("add").write("web/page", "x").enqueue();
    let undo = repo.branch_from("undo", "add");
    undo.git(["rm", "--quiet", "web/page"]);
    undo.commit_all("Remove the page");
    undo.write("other", "x").enqueue();

    // Both together touch nothing in web/, but the second does once the first has landed.
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(2);
    let both = repo.gate_runs().iter().position(|run| run.branches.len() == 2).unwrap() + 1;
    repo.sandbox.write(&format!("hold-{both}"), "");
    repo.release_gate();
    crate::support::wait_until("the first has landed", || repo.landed() == ["add"]);
    repo.sandbox.remove(&format!("hold-{both}"));
    runner.finish().success();
    assert_eq!(repo.entry("undo")["checks"], serde_json::json!(["gate", "web"]));
    assert_eq!((repo.sandbox.read("web").as_str(), repo.gate_runs().len()), ("ran\nran\n", 2));
}
