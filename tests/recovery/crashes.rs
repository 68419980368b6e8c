//! The runner is killed at every step between two durable effects.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;

use super::runner_failing_at;
use crate::support::{Finished, TestRepo, wait_until};

/// Two good branches around a bad one, with staging checked out so that files have to move too.
fn backlog() -> TestRepo {
    let repo = TestRepo::new();
    repo.git(["switch", "--quiet", "staging"]);
    repo.enqueue_all(&repo.quick_branches([("first", ""), ("bad", "BAD"), ("last", "")]));
    repo
}

/// The fail points that an undisturbed run passes, and how often.
fn steps() -> BTreeMap<String, usize> {
    let repo = backlog();
    Finished::of(repo.command("land", ["run"]).env("LAND_FAILPOINT_TRACE", repo.sandbox.path("trace"))).success();
    let mut visits = BTreeMap::new();
    repo.sandbox.read("trace").lines().for_each(|name| *visits.entry(name.to_owned()).or_default() += 1);
    visits
}

fn survives_a_kill_at(point: &str) {
    let repo = backlog();
    assert_eq!(runner_failing_at(&repo, point).finish().status.signal(), Some(9), "{point}");
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add first", "Add last"], "{point}");
    let states: Vec<_> = repo.entries().iter().map(|entry| entry["state"].clone()).collect();
    assert_eq!(states, ["landed", "rejected", "landed"], "{point}");
    assert!(repo.was_gated("staging"), "{point}");
    assert_eq!(repo.git(["status", "--porcelain"]), "", "{point}");
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
}

/// One of several shares of the matrix, so that they run side by side.
fn crash_matrix(share: usize, shares: usize) {
    let steps = steps();
    for needed in ["lease-recorded", "run-recorded", "intent-recorded", "refs-locked", "files-moved", "branch-moved"] {
        assert!(steps.contains_key(needed), "{needed} is never reached");
    }
    let points = steps.iter().flat_map(|(name, &visits)| (1..=visits).map(move |visit| format!("{name}:kill:{visit}")));
    points.skip(share).step_by(shares).for_each(|point| survives_a_kill_at(&point));
}

#[test]
fn a_new_runner_finishes_after_a_kill_at_any_even_step() {
    crash_matrix(0, 2);
}

#[test]
fn a_new_runner_finishes_after_a_kill_at_any_odd_step() {
    crash_matrix(1, 2);
}

#[test]
fn the_recorded_intent_is_the_point_of_no_return() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    runner_failing_at(&repo, "intent-recorded:kill").finish();
    repo.land_json(["cancel", "topic"]).fails_with(3, "too_late");
    repo.land(["wait"]).success();
    assert_eq!((repo.rev("staging"), repo.gate_runs().len()), (repo.rev("topic"), 1));
}

#[test]
fn a_move_that_was_made_and_not_recorded_is_found_even_under_later_commits() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    runner_failing_at(&repo, "branch-moved:kill").finish();
    let later = repo.git(["commit-tree", "-m", "Later", "-p", "staging", "staging^{tree}"]);
    repo.git(["update-ref", "refs/heads/staging", &later]);
    repo.land(["run"]).success();
    assert_eq!(repo.entry("topic")["landed_commit"], repo.rev("topic"));
    assert_eq!(repo.rev("staging"), later);
}

#[test]
fn a_ref_transaction_that_is_cut_short_moves_nothing() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    // The first transaction takes the lease; the second has staging locked.
    runner_failing_at(&repo, "refs-locked:kill:2").finish();
    wait_until("its git has gone", || repo.sandbox.processes().is_empty());
    assert_eq!(repo.rev("staging"), repo.rev("main"));
    assert!(repo.was_gated("topic"));
}

#[test]
fn a_lock_that_our_killed_git_left_is_cleared_and_a_strangers_is_not() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    let runner = runner_failing_at(&repo, "refs-locked:stop:2");
    super::wait_until_stopped(&runner);
    repo.sandbox.processes().into_iter().filter(|&pid| pid != runner.pid()).for_each(|git| {
        crate::support::signal(git, nix::sys::signal::Signal::SIGKILL);
    });
    drop(runner);
    let lock = repo.path(".git/refs/heads/staging.lock");
    assert!(lock.exists());
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["topic"]);

    repo.enqueue_all(&repo.quick_branches([("next", "")]));
    std::fs::write(&lock, "").unwrap();
    repo.land(["run"]).exits(4).says("staging.lock");
    std::fs::remove_file(&lock).unwrap();
    repo.land(["wait"]).success();
}
