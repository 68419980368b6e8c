//! Main moves without us, and staging takes it in without being rewritten.

use super::{branches, stage};
use crate::support::{Finished, TestRepo};

fn holds(repo: &TestRepo, tip: &str, commit: &str) -> bool {
    repo.try_git(["merge-base", "--is-ancestor", commit, tip]).status.success()
}

#[test]
fn a_hotfix_comes_in_by_a_gated_fast_forward_or_one_gated_merge() {
    let repo = TestRepo::new();
    let first = repo.commit_file("hotfix-1.txt", "1");
    repo.land(["run"]).success();
    assert!(repo.rev("staging") == first && repo.was_gated("staging"));

    let (staged, second) = (stage(&repo, &["a"]), repo.commit_file("hotfix-2.txt", "2"));
    assert_eq!(branches(&repo.json(["promote"])), ["a"]);
    assert_eq!([repo.rev("main^1"), repo.rev("main^2"), repo.rev("staging")], [staged, second, repo.rev("main")]);
    assert!(repo.was_gated("main"));
}

#[test]
fn a_red_merge_is_base_red_and_a_fix_lands_on_top_of_it() {
    let repo = TestRepo::new();
    repo.branch("left").write("left.half", "").enqueue();
    let staged = stage(&repo, &["a"]);
    let hotfix = repo.commit_file("right.half", "");
    repo.enqueue_all(&repo.quick_branches([("innocent", "fine")]));
    assert_eq!(repo.land_json(["run"]).fails_with(4, "paused")["paused"]["reason"], "base_red");
    repo.land_json(["promote"]).says("base_red").fails_with(4, "paused");
    assert_eq!((repo.rev("staging"), repo.rejected()), (staged.clone(), vec![]));

    let fix = repo.branch_from("fix", "staging");
    fix.git(["rm", "--quiet", "left.half"]);
    fix.commit_all("Remove the left half");
    fix.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["left", "a", "innocent", "fix"]);
    assert!(holds(&repo, "staging", &hotfix) && holds(&repo, "staging", &staged));
}

#[test]
fn a_conflict_pauses_the_queue_until_a_green_branch_merges_the_two() {
    let repo = TestRepo::new();
    repo.branch("reword").write("README", "Staging's.\n").land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    repo.commit_file("README", "Main's.\n");
    let waiting = repo.branch("waiting").write("w.txt", "w");
    let paused = waiting.land_json(["enqueue", "--wait"]).says("README").fails_with(4, "paused")["paused"].take();
    assert_eq!(paused["reason"], "main_diverged");
    repo.land_json(["promote"]).says("main_diverged").fails_with(4, "paused");

    let merger = repo.branch("scratch");
    let commands = paused["hint"].as_str().unwrap().split(',').next().unwrap();
    Finished::of(&mut merger.command("sh", ["-c", commands])).exits(1).says("CONFLICT");
    merger.save("README", "BAD\n");
    merger.commit_all("Merge main");
    assert_eq!(merger.land_json(["enqueue", "--wait"]).fails_with(3, "rejected")["entries"][0]["reason"], "gate");
    let merge = merger.commit_file("README", "Both.\n");
    merger.land(["enqueue", "--wait"]).success().says("landed as it is");
    waiting.land(["wait", "waiting"]).success();
    assert!(holds(&repo, "staging", &merge) && repo.json(["status"])["paused"].is_null());
    repo.land(["promote"]).success();
    assert_eq!(repo.read("README"), "Both.\n");
}

#[test]
fn a_hotfix_during_a_gate_comes_in_whether_or_not_that_train_lands() {
    for content in ["fine", "BAD"] {
        let repo = TestRepo::new();
        repo.enqueue_all(&repo.quick_branches([("riding", content)]));
        repo.hold_gate();
        let runner = repo.spawn(["run"]);
        repo.wait_for_gate(1);
        let hotfix = repo.commit_file("hotfix.txt", "urgent");
        repo.release_gate();
        runner.finish().success();
        assert!(holds(&repo, "staging", &hotfix) && repo.was_gated("staging"), "{content}");
    }
}

#[test]
fn a_branch_from_a_red_hotfix_is_not_blamed_for_it() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("bad", "BAD")]));
    repo.hold_gate();
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    repo.commit_file("hotfix.txt", "BAD");
    repo.enqueue_all(&repo.quick_branches([("innocent", "fine")]));
    repo.release_gate();
    runner.finish().exits(4).says("base_red");
    assert_eq!(repo.entry("innocent")["state"], "queued");
}

#[test]
fn a_watching_runner_takes_in_a_hotfix_unasked() {
    let repo = TestRepo::new();
    let _runner = repo.spawn(["run", "--watch"]);
    crate::support::wait_until("the runner is there", || repo.runner_pid().is_some());
    let hotfix = repo.commit_file("hotfix.txt", "urgent");
    crate::support::wait_until("staging has the hotfix", || repo.rev("staging") == hotfix);
}

#[test]
fn before_staging_has_a_hotfix_every_command_counts_on_it() {
    let repo = TestRepo::new();
    let early = repo.branch("early").write("README", "early");
    repo.commit_file("README", "hotfix");
    early.land(["try"]).exits(3).says("main's new commits").says("land sync");
    assert_eq!(early.land_json(["sync"]).fails_with(3, "conflict")["onto"], "main");
    early.git(["rebase", "--abort"]);

    let idle = repo.branch_from("idle", "main");
    idle.land(["claim", "x.txt", "-i", "look"]).success();
    early.land(["claim", "x.txt", "-i", "edit"]).exits(3);
    idle.land(["release"]).success();
    assert_eq!(early.json(["notices"])["notices"][0]["hint"], "land sync");

    let late = repo.branch_from("late", "main").write("README", "late");
    assert!(late.json(["enqueue", "--wait"])["warnings"].is_null());
}

#[test]
fn doctor_gates_staging_together_with_a_script_that_only_main_has() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'sh test.sh'\n");
    repo.commit_file("test.sh", "true");
    repo.land(["doctor", "--gate"]).says("1 check passed");
}

#[test]
fn the_hint_of_a_divergence_follows_main() {
    let repo = TestRepo::new();
    repo.branch("topic").write("README", "topic").enqueue();
    repo.land(["run"]).success();
    for (file, text) in [("README", "hotfix"), ("more.txt", "")] {
        let tip = repo.commit_file(file, text);
        repo.land(["run"]).exits(4).says(&format!("git merge {}", &tip[..10]));
    }
}

#[test]
fn a_red_hotfix_is_not_put_down_to_a_branch_and_its_pause_says_how_to_get_the_code() {
    let repo = TestRepo::new();
    stage(&repo, &["a"]);
    let (fix, hotfix) = (repo.branch("fix").write("b.txt", "fine"), repo.commit_file("hotfix.txt", "BAD"));
    fix.land(["try"]).exits(3).says("may be red without it");
    repo.land(["run"]).exits(4).says(&format!("land sync && git merge {}", &hotfix[..10]));
    fix.land(["sync"]).success();
    fix.git(["merge", "--no-edit", &hotfix]);
    fix.write("hotfix.txt", "mended").land(["enqueue", "--wait"]).success();
}
