//! The runner of two targets is killed at every step between two durable effects.

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;

use super::{staged_for_stable, with_stable_and};
use crate::support::{Finished, TestRepo, wait_until};

/// A branch for main, and for stable a backport and a bad branch.
fn backlog() -> TestRepo {
    let repo = with_stable_and("slots = 2");
    let branches = repo.quick_branches([("fix", ""), ("feature", "")]);
    repo.enqueue_all(&branches[..1]);
    repo.land(["run"]).success();
    repo.enqueue_all(&branches[1..]);
    repo.land(["backport", "fix", "--target", "stable", "--no-run"]).success();
    super::stable_fix(&repo, "bad", "BAD").enqueue();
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

/// It gives `false` if the point was not reached this time: the two targets do not always interleave alike.
fn survives_a_kill_at(point: &str) -> bool {
    let repo = backlog();
    let first = Finished::of(repo.command("land", ["run"]).env("LAND_FAILPOINT", point));
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add fix", "Add feature"], "{point}");
    assert_eq!(staged_for_stable(&repo), ["Add fix"], "{point}");
    let states: Vec<_> = repo.entries().iter().map(|entry| entry["state"].clone()).collect();
    assert_eq!(states, ["landed", "landed", "landed", "rejected"], "{point}");
    assert!(repo.was_gated("staging") && repo.was_gated("staging-stable"), "{point}");
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
    first.status.signal() == Some(9)
}

/// One of several shares of the matrix, so that they run side by side.
fn crash_matrix(share: usize, shares: usize) {
    let steps = steps();
    for needed in ["lease-recorded", "intent-recorded", "branch-moved"] {
        assert!(steps.get(needed) >= Some(&2), "{needed} is not reached for each target");
    }
    let points = steps.iter().flat_map(|(name, &visits)| (1..=visits).map(move |visit| format!("{name}:kill:{visit}")));
    let (killed, missed): (Vec<_>, Vec<_>) =
        points.skip(share).step_by(shares).partition(|point| survives_a_kill_at(point));
    // A spare slot starts up to three more runs, if it happens to be free, so the last steps are not always there.
    assert!(missed.len() * 2 < killed.len(), "never reached: {missed:?}");
}

#[test]
fn both_targets_finish_after_a_kill_at_any_even_step() {
    crash_matrix(0, 2);
}

#[test]
fn both_targets_finish_after_a_kill_at_any_odd_step() {
    crash_matrix(1, 2);
}
