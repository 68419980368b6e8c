//! The keys of `[[targets]]`, and whose gate judges a target.

use super::{STABLE, commit_on_stable, stable_fix, with_stable};
use crate::support::{GATE, TestRepo};

#[test]
fn a_target_is_gated_by_its_own_gate_if_it_has_one_and_else_by_mains() {
    let repo = with_stable();
    commit_on_stable(&repo, ".land.toml", "\u{feff}[gate]\r\ncommand = 'test ! -e new-api.txt'\r\n");
    stable_fix(&repo, "new-api", "").land(["enqueue", "--wait"]).exits(3);
    stable_fix(&repo, "odd", "BAD").land(["enqueue", "--wait"]).success();
    assert_eq!(repo.gate_runs().len(), 0);

    let repo = with_stable();
    repo.git(["switch", "--quiet", "stable"]);
    repo.git(["rm", "--quiet", ".land.toml"]);
    repo.commit_all("Drop the policy");
    repo.git(["switch", "--quiet", "main"]);
    stable_fix(&repo, "bad", "BAD").land(["enqueue", "--wait"]).exits(3);
    stable_fix(&repo, "good", "").land(["enqueue", "--wait"]).success();
    assert!(repo.was_gated("staging-stable"));
}

#[test]
fn an_unknown_target_is_wrong_usage_for_every_command() {
    let repo = with_stable();
    let work = repo.branch("work").write("a.txt", "");
    for command in ["enqueue", "try", "promote", "pause", "resume", "sync", "status", "worktree add x", "backport 1"] {
        let reply = work.land_json(command.split(' ').chain(["--target", "stabel"])).fails_with(2, "unknown_target");
        assert!(reply["error"]["message"].as_str().unwrap().contains("main, stable"), "{reply}");
    }
}

#[test]
fn a_branch_with_two_roles_is_a_broken_policy() {
    for (keys, complaint) in [
        ("staging = 'staging'", "staging is both the staging of main and the staging of stable"),
        ("[[targets]]\nmain = 'old'\nstaging = 'staging-stable'", "both the staging of stable and the staging of old"),
        ("[[targets]]\nmain = 'main'", "main is both"),
        ("[[targets]]\nmain = 'a..b'", "does not accept"),
        ("staging = 'staging/stable'", "git cannot have both staging (the staging of main) and staging/stable"),
        ("staging = 'refs/heads/main'", "write only the branch's name, main"),
    ] {
        let repo = TestRepo::new();
        repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n{STABLE}{keys}\n"));
        repo.land(["run"]).exits(2).says(complaint);
    }
}

#[test]
fn a_missing_branch_or_a_broken_gate_is_told_and_stops_only_its_own_target() {
    let repo = with_stable();
    let stable = repo.rev("stable");
    repo.git(["branch", "--delete", "--force", "stable"]);
    let feature = repo.branch("feature").write("a.txt", "");
    feature.land(["enqueue", "--target", "stable"]).exits(2).says("git branch stable COMMIT");
    feature.enqueue();
    repo.land_json(["run"]).fails_with(2, "no_main");
    assert_eq!(repo.landed(), ["feature"]);
    assert_eq!(repo.json(["status"])["targets"][1]["attention"]["code"], "bad_policy");

    // A fresh clone has it only from the remote, and may never need it.
    repo.git(["update-ref", "refs/remotes/origin/stable", &stable]);
    repo.land(["run"]).success();
    repo.land(["pause", "--target", "stable"]).exits(2).says("git branch stable origin/stable");

    repo.git(["branch", "stable", &stable]);
    commit_on_stable(&repo, ".land.toml", "[gate\n");
    stable_fix(&repo, "fix", "").land_json(["enqueue"]).fails_with(2, "bad_config");
    repo.branch("next").write("b.txt", "").land(["enqueue", "--wait"]).success();
}

#[test]
fn the_entries_of_a_dropped_target_stay_in_sight_until_they_are_cancelled() {
    let repo = with_stable();
    stable_fix(&repo, "fix", "").enqueue();
    repo.commit_file(".land.toml", format!("[gate]\n{GATE}\n"));
    repo.land_json(["run"]).fails_with(2, "unknown_target");
    assert_eq!(repo.entry("fix")["state"], "queued");
    repo.land(["cancel", "fix"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "fix.txt"), None);
}

#[test]
fn a_runner_of_the_last_release_has_to_go_before_a_target_gets_a_queue() {
    let repo = with_stable();
    repo.hold_gate();
    repo.branch("feature").write("a.txt", "").land(["enqueue"]).success();
    repo.wait_for_gate(1);
    // That release leaves the lease's lock file empty.
    std::fs::write(repo.state_dir().join("lease/1.lock"), "").unwrap();
    let fix = stable_fix(&repo, "fix", "");
    fix.land(["enqueue"]).exits(4).says("land run --takeover");
    let successor = repo.spawn(["run", "--takeover"]);
    repo.wait_for_gate(2);
    repo.release_gate();
    successor.finish().success();
    fix.land(["enqueue", "--wait"]).success();
}
