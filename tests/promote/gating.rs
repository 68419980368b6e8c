//! Main moves only to a commit of staging that has passed every check in a clean checkout.

use land_runner::lock::FairLock;
use nix::sys::signal::Signal;
use serde_json::json;

use super::{branches, count_events, stage};
use crate::support::{GATE, TestRepo, wait_until};

const E2E: &str = "[promote]\ncommand = 'echo e2e >>\"$SANDBOX/e2e\"; ! ls *.slow'";

#[test]
fn promote_runs_every_check_and_its_own_command_with_no_warm_cache() {
    let checks = "[[gate.checks]]\nname = 'web'\npaths = ['web/**']\ncommand = 'echo web >>\"$SANDBOX/e2e\"'\n\
                  [[gate.checks]]\nname = 'cache'\ncommand = 'ls cache >>\"$SANDBOX/caches\"; touch cache'";
    let repo = TestRepo::with_settings(&format!("{checks}\n{E2E}"));
    repo.save(".git/info/exclude", "cache\n");
    let first = stage(&repo, &["a", "b"]);
    assert_eq!(repo.sandbox.read("e2e"), "");

    let (before, plan) = (repo.rev("main"), repo.json(["promote", "--dry-run"]));
    assert_eq!((branches(&plan), &plan["commits"][1]["subject"]), (vec!["a", "b"], &json!("Add b")));
    assert_eq!((repo.rev("main"), repo.gate_runs().len()), (before, 1));

    repo.land(["promote", "--to", "staging^"]).success().says("1 entry");
    assert_eq!(repo.rev("main"), repo.rev("staging^"));
    let promoted = repo.json(["promote"]);
    assert_eq!((branches(&promoted), &promoted["reused"], repo.rev("main")), (vec!["b"], &json!(false), first));
    assert_eq!((repo.sandbox.read("e2e"), repo.sandbox.read("caches")), ("web\ne2e\nweb\ne2e\n".into(), String::new()));
    assert_eq!((repo.read("b.txt"), repo.git(["status", "--porcelain"])), ("b\n".into(), String::new()));
    assert_eq!((&repo.json(["promote"])["promoted"], repo.gate_runs().len()), (&json!(false), 3));
}

#[test]
fn only_a_commit_of_staging_can_be_promoted() {
    let repo = TestRepo::new();
    repo.quick_branches([("loose", "never enqueued")]);
    repo.land_json(["promote", "--to", "loose"]).fails_with(2, "not_on_staging");
    repo.land_json(["promote", "--to", "nowhere"]).fails_with(2, "unknown_commit");
    repo.land_json(["promote", "--branch", "pr"]).fails_with(2, "no_remote");
}

#[test]
fn a_red_promote_shows_the_log_and_the_entries_and_revert_is_the_way_back() {
    let repo = TestRepo::with_settings(E2E);
    repo.branch("slow").write("query.slow", "x").enqueue();
    stage(&repo, &["good"]);
    let before = repo.rev("main");
    repo.land(["promote"]).exits(3).says("promote.command").says("query.slow").says("slow (#1)").says("land revert");
    let red = repo.land_json(["promote", "--reuse"]).fails_with(3, "gate_red");
    assert!(std::fs::read_to_string(red["log"].as_str().unwrap()).unwrap().contains("query.slow"));
    assert_eq!(repo.rev("main"), before);

    repo.land(["revert", "1", "--wait"]).success();
    assert_eq!(branches(&repo.json(["promote"])), ["slow", "good", "revert-1"]);
    assert!(repo.path("good.txt").exists() && !repo.path("query.slow").exists());
}

#[test]
fn reuse_takes_a_green_only_for_the_same_gate_and_never_after_a_red() {
    let repo = TestRepo::new();
    stage(&repo, &["a"]);
    assert_eq!((&repo.json(["promote", "--reuse"])["reused"], repo.gate_runs().len()), (&json!(true), 1));

    stage(&repo, &["b"]);
    repo.sandbox.write("outage", "");
    repo.land_json(["promote"]).fails_with(3, "gate_red");
    repo.land_json(["promote", "--reuse"]).fails_with(3, "gate_red");
    repo.sandbox.remove("outage");

    stage(&repo, &["c"]);
    repo.save(".git/land/config.toml", "[gate]\nenv = { STRICT = '1' }");
    assert_eq!(repo.json(["promote", "--reuse"])["reused"], false);
}

#[test]
fn staging_moves_on_meanwhile_and_two_promotes_take_turns() {
    let repo = TestRepo::with_settings("slots = 2");
    let pinned = stage(&repo, &["a"]);
    repo.sandbox.write("hold-2", "");
    let first = repo.spawn(["promote", "--json"]);
    repo.wait_for_gate(2);
    let second = repo.spawn(["promote", "--json", "--to", &pinned]);
    assert_ne!(stage(&repo, &["b"]), pinned);
    repo.sandbox.remove("hold-2");
    let promoted = [first, second].map(|promote| promote.finish().success().json()["promoted"].clone());
    assert_eq!((promoted, repo.rev("main")), ([json!(true), json!(false)], pinned));
    assert_eq!((count_events(&repo, "promoted"), repo.gate_runs().len()), (1, 3));
}

#[test]
fn a_promote_waits_for_a_gate_slot_and_can_be_interrupted() {
    let repo = TestRepo::new();
    let before = repo.rev("main");
    stage(&repo, &["a"]);
    repo.hold_gate();
    repo.branch("b").write("b.txt", "b").land(["enqueue"]).success();
    repo.wait_for_gate(2);
    let promote = repo.spawn(["promote", "--json"]);
    let turns = FairLock::new(repo.state_dir().join("turns"));
    wait_until("the promote stands in line", || turns.tickets().len() == 2);
    promote.signal(Signal::SIGINT);
    assert_eq!(promote.finish().fails_with(4, "interrupted")["error"]["hint"], "land promote");
    assert_eq!((repo.gate_runs().len(), repo.rev("main")), (2, before));
}

#[test]
fn nothing_is_promoted_if_main_staging_or_the_policy_changed_during_the_gate() {
    let changes: [&dyn Fn(&TestRepo); 3] = [
        &|repo| drop(repo.commit_file("hotfix.txt", "urgent")),
        &|repo| drop(repo.git(["branch", "--force", "staging", "main"])),
        &|repo| repo.save(".git/land/config.toml", "[promote]\ncommand = 'false'"),
    ];
    for change in changes {
        let repo = TestRepo::new();
        stage(&repo, &["a"]);
        repo.hold_gate();
        let promote = repo.spawn(["promote", "--json"]);
        repo.wait_for_gate(2);
        change(&repo);
        let main = repo.rev("main");
        repo.release_gate();
        promote.finish().fails_with(3, "changed_meanwhile");
        assert_eq!(repo.rev("main"), main);
    }
}

#[test]
fn the_promoted_policy_neither_gates_itself_nor_may_be_unreadable() {
    let repo = TestRepo::with_settings(E2E);
    let branch = repo.branch("policy").write(".land.toml", "[gate\n").write("query.slow", "x");
    branch.land(["enqueue", "--wait"]).success();
    repo.land(["promote", "--dry-run"]).success().says("nothing can land");
    repo.land_json(["promote"]).fails_with(3, "policy_broken");
    branch.write(".land.toml", format!("[gate]\n{GATE}\n")).land(["enqueue", "--wait"]).success();
    repo.land_json(["promote"]).fails_with(3, "gate_red");
}

#[test]
fn auto_promotes_each_train_after_gating_it_in_a_clean_checkout() {
    let repo = TestRepo::with_settings(&format!("{E2E}\nauto = true"));
    assert_eq!(stage(&repo, &["a", "b"]), repo.rev("main"));
    assert_eq!((repo.gate_runs().len(), repo.sandbox.read("e2e")), (2, "e2e\n".into()));

    let before = repo.rev("main");
    repo.branch("slow").write("query.slow", "x").enqueue();
    repo.land(["run"]).success();
    repo.land(["run"]).success();
    assert_eq!((repo.landed().len(), repo.rev("main")), (3, before));
    assert_eq!(repo.sandbox.read("e2e").lines().count(), 2, "a red commit is not tried again");
    repo.land(["status"]).success().says("promote");

    repo.land(["revert", "slow", "--no-run"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.rev("main"), repo.rev("staging"));
}

#[test]
fn a_blocked_auto_promote_holds_up_no_landing_and_is_made_up_for() {
    let repo = TestRepo::with_settings("[promote]\nauto = true");
    repo.save("a.txt", "in the way");
    let staging = stage(&repo, &["a"]);
    assert_ne!(repo.rev("main"), staging);
    repo.land(["status"]).success().says("a.txt");
    std::fs::remove_file(repo.path("a.txt")).unwrap();
    repo.land(["run"]).success();
    assert_eq!(repo.rev("main"), staging);
}

#[test]
fn no_policy_that_would_stop_the_queue_reaches_main() {
    let gate = "[gate]\ncommand = 'true'";
    for policy in [
        None,
        Some(format!("remote = 'nope'\n{gate}")),
        Some(String::new()),
        Some(format!("main = 'trunk'\n{gate}")),
        Some(format!("staging = 'main'\n{gate}")),
    ] {
        let repo = TestRepo::new();
        let branch = repo.branch("policy");
        branch.git(["rm", "--quiet", ".land.toml"]);
        policy.iter().for_each(|text| branch.save(".land.toml", text));
        branch.commit_all("Change the policy");
        branch.land(["enqueue", "--wait"]).success();
        repo.land_json(["promote"]).fails_with(3, "policy_broken");
    }
}

#[test]
fn a_renamed_staging_goes_on_from_the_old_one() {
    let repo = TestRepo::new();
    stage(&repo, &["a"]);
    repo.commit_file(".land.toml", format!("staging = 'next'\n{}", repo.read(".land.toml")));
    repo.land(["promote"]).success();
    assert!(repo.file_on("main", "a.txt").is_some());
}
