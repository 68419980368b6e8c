//! What lands, in which order, and what comes back.

use nix::sys::signal::Signal;
use serde_json::json;

use crate::support::{Place, Sandbox, TestRepo, is_alive, wait_until};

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

#[test]
fn ten_agents_that_finish_together_each_get_their_own_verdict() {
    let repo = TestRepo::new();
    let content = |n| if n == 4 { "BAD" } else { "fine" };
    let branches: Vec<_> =
        (0..10).map(|n| repo.branch(&format!("b{n}")).write(&format!("{n}.txt"), content(n))).collect();
    let agents: Vec<_> = branches.iter().map(|branch| branch.spawn(["enqueue", "--wait"])).collect();
    for (n, agent) in agents.into_iter().enumerate() {
        agent.finish().exits(if n == 4 { 3 } else { 0 });
    }
    assert_eq!((repo.landed().len(), repo.rejected()), (9, vec!["b4".to_owned()]));
    assert!(repo.was_gated("staging"));
    assert_eq!(repo.git(["rev-list", "--count", "--merges", "staging"]), "0");
}

#[test]
fn a_rejection_carries_its_evidence_and_the_next_command() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'seq 500; ! cat oops.txt 2>/dev/null'");
    let branch = repo.branch("oops").write("oops.txt", "error: the sum is wrong\n");
    let reply = branch.land_json(["enqueue", "--wait"]).fails_with(3, "rejected");
    let entry = &reply["entries"][0];
    assert!(entry["excerpt"].as_str().unwrap().contains("error: the sum is wrong"), "{entry}");
    assert!(std::fs::read_to_string(entry["log"].as_str().unwrap()).unwrap().contains("\n250\n"));
    branch.land(["wait", "oops"]).exits(3).says("error: the sum is wrong").says("next: land sync");
    assert_eq!(repo.rev("staging"), repo.rev("main"));
}

#[test]
fn a_car_that_conflicts_with_one_ahead_waits_for_its_fate() {
    let repo = TestRepo::new();
    let first = repo.branch("first").write("README", "one\n").enqueue();
    repo.branch("second").write("README", "two\n").enqueue();
    repo.branch("third").write("c.txt", "c").enqueue();
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    assert_eq!(repo.wait_for_gate(1).branches, ["first", "third"]);
    wait_until("it is shown as waiting", || repo.entry("second")["waiting_for"] == "conflict");
    assert_eq!(repo.entry("second")["state"], "queued");
    repo.release_gate();
    runner.finish().success();

    assert_eq!(repo.landed(), ["first", "third"]);
    let second = repo.entry("second");
    assert_eq!(
        (&second["reason"], &second["files"], &second["with"]),
        (&json!("conflict"), &json!(["README"]), &json!([first]))
    );
    assert_eq!(repo.gate_runs().len(), 1);
}

#[test]
fn a_conflict_with_staging_is_told_at_once_and_costs_no_gate_run() {
    let repo = TestRepo::new();
    repo.branch("first").write("README", "one\n").enqueue();
    repo.land(["run"]).success();
    let late = repo.branch("late").write("README", "two\n");
    late.land(["enqueue", "--no-run"]).success().says("late conflicts with staging in README");
    repo.land(["run"]).success().says("it conflicts with first (#1), which has landed");
    assert_eq!(repo.gate_runs().len(), 1);
}

#[test]
fn of_two_that_are_red_only_together_one_lands() {
    let repo = TestRepo::new();
    repo.branch("left").write("left.half", "").enqueue();
    repo.branch("right").write("right.half", "").enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.rejected()), (vec!["left".to_owned()], vec!["right".to_owned()]));
}

#[test]
fn higher_priority_goes_first_and_otherwise_first_come() {
    let repo = TestRepo::new();
    repo.quick_branches([("a", ""), ("b", ""), ("urgent", ""), ("idle", "")]);
    repo.land(["enqueue", "--no-run", "idle", "--priority", "-1"]).success();
    repo.land(["enqueue", "--no-run", "a", "b"]).success();
    repo.land(["enqueue", "--no-run", "urgent", "--priority", "5"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add urgent", "Add a", "Add b", "Add idle"]);
}

#[test]
fn a_car_cancelled_during_its_gate_never_reaches_staging() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("withdrawn", ""), ("kept", "")]));
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    let first = repo.wait_for_gate(1);
    repo.land(["cancel", "withdrawn"]).success();
    wait_until("its gate has ended", || !is_alive(first.pid));
    repo.release_gate();
    runner.finish().success();
    assert_eq!(repo.staged_subjects(), ["Add kept"]);
    repo.land(["cancel", "withdrawn"]).success();
    repo.land_json(["cancel", "kept"]).fails_with(3, "too_late");
    repo.land_json(["wait", "withdrawn"]).fails_with(3, "cancelled");
}

#[test]
fn staging_that_moves_during_the_gate_is_built_on_and_never_overwritten() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("ours", "")]));
    repo.quick_branches([("theirs", "")]);
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    repo.git(["update-ref", "refs/heads/staging", "theirs"]);
    repo.release_gate();
    runner.finish().success();
    assert_eq!(repo.staged_subjects(), ["Add theirs", "Add ours"]);
    assert!(repo.was_gated("staging"));
}

#[test]
fn a_pause_keeps_entries_and_resume_lands_them() {
    let repo = TestRepo::new();
    repo.land(["pause", "--reason", "release day"]).success();
    let branch = repo.branch("patient").write("a.txt", "a");
    branch.land(["enqueue", "--wait"]).exits(4).says("release day").says("land resume");
    repo.wait_for_runner_to_end();
    assert_eq!(repo.land_json(["run"]).exits(4).json()["ok"], false);
    assert_eq!(repo.json(["status"])["paused"]["reason"], "manual");
    assert!(repo.gate_runs().is_empty());
    repo.land(["resume"]).success();
    wait_until("it has landed", || repo.landed() == ["patient"]);
}

#[test]
fn a_wait_that_times_out_leaves_the_entry_open() {
    let repo = TestRepo::new();
    repo.hold_gate();
    let branch = repo.branch("slow").write("a.txt", "a");
    let reply = branch.land_json(["enqueue", "--wait", "--timeout", "50ms"]).fails_with(4, "timeout");
    assert_eq!(reply["error"]["hint"], "land wait 1");
    repo.release_gate();
    repo.land(["wait", "1"]).success();
    assert_eq!(repo.json(["wait"])["entries"], json!([]));
}

#[test]
fn a_watching_runner_lands_what_arrives() {
    let repo = TestRepo::new();
    let runner = repo.spawn(["run", "--watch"]);
    wait_until("it has the lease", || repo.runner_pid() == Some(runner.pid()));
    for name in repo.quick_branches([("a", ""), ("b", "")]) {
        repo.land(["enqueue", "--wait", &name]).success();
    }
    assert_eq!(repo.runner_pid(), Some(runner.pid()));
    runner.signal(Signal::SIGINT);
    runner.finish().success().says("b (#2) landed");
}

#[test]
fn the_runner_leaves_an_authors_branch_index_stash_and_files_alone() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("ahead", "")]));
    let branch = repo.branch("busy").write("a.txt", "a");
    branch.enqueue();
    branch.save("a.txt", "stashed");
    branch.git(["stash"]);
    branch.save("staged.txt", "staged");
    branch.git(["add", "staged.txt"]);
    branch.save("a.txt", "edited");
    let index = branch.git(["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    let look = || (branch.head(), branch.rev("stash"), std::fs::read(&index).unwrap(), branch.read("a.txt"));
    let before = look();
    branch.land(["run"]).success();
    assert_eq!(repo.landed(), ["ahead", "busy"]);
    assert!(look() == before);
}

#[test]
fn libgit2_still_opens_the_repository_and_reads_what_landed() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("a", ""), ("b", "bee")]));
    repo.land(["run"]).success();
    let opened = git2::Repository::open(&repo.root).unwrap();
    let file = opened.revparse_single("staging:b.txt").unwrap().peel_to_blob().unwrap();
    assert_eq!(file.content(), b"bee\n");
    assert!(opened.references().unwrap().all(|reference| reference.is_ok()));
    repo.git(["fsck", "--strict"]);
}

#[test]
fn the_demo_shows_each_fate_and_leaves_nothing() {
    let nowhere = Place::new(&Sandbox::new(), "nowhere");
    let reply = nowhere.json(["demo"]);
    let entries = reply["entries"].as_array().unwrap();
    let fates =
        Vec::from_iter(entries.iter().map(|entry| entry["reason"].as_str().or(entry["state"].as_str()).unwrap()));
    assert_eq!(fates, ["landed", "gate", "landed", "landed", "gate", "landed", "landed"]);
    assert_eq!(entries[2]["resolved"], json!(["CHANGES.md"]));
    let failed = |index: usize| &entries[index]["failed_tests"][0]["name"];
    assert_eq!((failed(1), failed(4)), (&json!("tax"), &json!("price")));
    assert_eq!((&entries[6]["fixes"], &entries[6]["shipped"]), (&json!(2), &json!(true)));
    assert_eq!(std::fs::read_dir(nowhere.sandbox.path("tmp")).unwrap().count(), 1);
    assert!(!nowhere.sandbox.path("cache").exists());
}

#[test]
fn the_demo_finds_its_culprits_by_probes() {
    let nowhere = Place::new(&Sandbox::new(), "nowhere");
    let reply = nowhere.json(["demo", "--keep"]);
    let story = nowhere.json(["-C", reply["path"].as_str().unwrap(), "show", "half-price"]);
    let evidence = story["runs"].as_array().unwrap().iter().find(|run| run["log"] == story["entry"]["log"]).unwrap();
    assert_eq!(evidence["purpose"], "probe");
}

#[test]
fn a_wait_warns_of_a_landing_that_staging_has_lost() {
    let repo = TestRepo::new();
    repo.branch("topic").write("a", "").enqueue();
    repo.land(["run"]).success();
    assert!(!repo.json(["wait", "topic"]).to_string().contains("no longer has it"));
    repo.git(["branch", "--force", "staging", "main"]);
    repo.land(["wait", "topic"]).success().says("staging no longer has it").says("land enqueue topic");
}
