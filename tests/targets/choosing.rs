//! Which target a branch goes to, and what it may bring along.

use super::{STABLE, add_worktree, diverge, stable_fix, staged_for_stable, with_stable};
use crate::support::{GATE, TestRepo};

#[test]
fn the_flag_decides_then_the_worktree_then_the_commits_then_the_default() {
    let repo = with_stable();
    let target_of = |reply: serde_json::Value| reply["entries"][0]["target"].as_str().unwrap().to_owned();
    let old = repo.branch_from("old", "cut").write("old.txt", "");
    assert_eq!(target_of(old.json(["enqueue", "--no-run"])), "main");
    old.land(["enqueue", "--no-run", "--target", "stable"]).success().says("also in the queue of main");
    assert_eq!(repo.entry("old")["target"], "stable");

    let made = add_worktree(&repo, &["made", "--target", "stable"]);
    assert_eq!(made.rev("HEAD"), repo.rev("stable"));
    made.git(["reset", "--quiet", "--hard", "cut"]);
    made.commit_file("made.txt", "");
    assert_eq!(target_of(repo.json(["enqueue", "--no-run", "made"])), "stable");

    assert_eq!(target_of(stable_fix(&repo, "fix", "").json(["enqueue", "--no-run"])), "stable");
    repo.land_json(["enqueue", "stable"]).fails_with(2, "not_a_topic_branch");
}

#[test]
fn a_branch_with_the_commits_of_another_target_is_refused_and_the_hint_moves_only_its_own() {
    let repo = with_stable();
    let work = add_worktree(&repo, &["work", "--target", "stable"]);
    work.git(["reset", "--quiet", "--hard", "main"]);
    work.commit_file("work.txt", "");
    for command in ["enqueue", "try", "sync"] {
        work.land_json([command]).fails_with(3, "wrong_target");
    }
    work.land(["enqueue"]).exits(3).says("1 commit that only main has").says("land sync --target stable");
    work.land(["sync", "--target", "stable"]).success().says("left behind 1 commit of main");
    work.land(["enqueue", "--wait"]).success();
    assert_eq!(staged_for_stable(&repo), ["Write work.txt"]);
}

#[test]
fn a_merge_of_one_target_into_another_lands_only_when_the_flag_says_so() {
    let repo = with_stable();
    let forward = repo.branch("forward");
    forward.git(["merge", "--quiet", "--no-edit", "stable"]);
    forward.land_json(["enqueue"]).fails_with(3, "wrong_target");
    forward.land(["enqueue", "--wait", "--target", "main"]).success().says("1 commit of stable");
    assert!(repo.file_on("staging", "version").is_some());
}

#[test]
fn sync_keeps_to_the_target_unless_it_is_told_to_move_the_branch() {
    let repo = with_stable();
    let (first, second) = (stable_fix(&repo, "first", ""), stable_fix(&repo, "second", ""));
    first.land(["enqueue", "--wait"]).success();
    assert_eq!(second.json(["sync"])["onto"], "staging-stable");
    repo.branch("feature").write("feature.txt", "");
    second.land_json(["sync", "--onto", "feature"]).fails_with(3, "wrong_target");

    let work = add_worktree(&repo, &["work"]);
    work.commit_file("work.txt", "");
    work.land(["sync", "--target", "stable"]).success();
    assert_eq!(work.rev("HEAD^"), repo.rev("staging-stable"));
    assert_eq!(work.json(["try"])["target"], "stable");
    assert_eq!(work.json(["enqueue", "--wait"])["entries"][0]["target"], "stable");
}

#[test]
fn the_commits_of_a_merely_protected_branch_get_a_warning() {
    let repo = diverge(TestRepo::with_policy(&format!("protected = ['stable']\n[gate]\n{GATE}\n")));
    stable_fix(&repo, "fix", "")
        .land(["enqueue", "--no-run"])
        .success()
        .says("1 commit of the protected branch stable");
    assert!(repo.branch("feature").write("a.txt", "").json(["enqueue", "--no-run"])["warnings"].is_null());
}

#[test]
fn a_branch_that_fits_two_maintenance_branches_needs_the_flag() {
    let repo = diverge(TestRepo::with_policy(&format!("[gate]\n{GATE}\n{STABLE}[[targets]]\nmain = 'lts/1'\n")));
    repo.git(["branch", "lts/1", "stable"]);
    let fix = stable_fix(&repo, "fix", "");
    fix.land_json(["enqueue"]).fails_with(2, "ambiguous_target");
    fix.land(["enqueue", "--wait", "--target", "lts/1"]).success();
    assert!(repo.file_on("staging-lts/1", "fix.txt").is_some());
}

#[test]
fn a_worktree_is_measured_against_its_own_target() {
    let repo = with_stable();
    let work = add_worktree(&repo, &["work", "--target", "stable"]);
    work.commit_file("work.txt", "");
    let listed = || repo.json(["worktree", "list"])["worktrees"][1].clone();
    assert_eq!((&listed()["target"], &listed()["unlanded"]), (&"stable".into(), &1.into()));
    repo.land(["worktree", "remove", "work"]).exits(3);
    repo.land(["enqueue", "work", "--wait"]).success();
    assert_eq!((&listed()["state"], &listed()["unlanded"]), (&"landed".into(), &0.into()));
    repo.land(["worktree", "remove", "work"]).success();
}
