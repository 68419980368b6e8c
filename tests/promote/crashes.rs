//! A promote that is killed at any point is completed, once, by whoever comes next.

use super::{count_events, stage};
use crate::remotes::Origin;
use crate::support::{Finished, TestRepo};

/// Every fail point that the command reaches, as `NAME:kill:VISIT`.
pub fn fail_points(repo: &TestRepo, command: &[&str]) -> Vec<String> {
    let trace = repo.sandbox.path("trace");
    Finished::of(repo.command("land", command).env("LAND_FAILPOINT_TRACE", &trace)).success();
    let trace = repo.sandbox.read("trace");
    let names: Vec<&str> = trace.lines().collect();
    let visit = |position: usize| names[..=position].iter().filter(|name| **name == names[position]).count();
    (0..names.len()).map(|position| format!("{}:kill:{}", names[position], visit(position))).collect()
}

fn kill_everywhere(repo: &TestRepo, origin: Option<&Origin>, promote: &[&str]) {
    stage(repo, &["traced"]);
    let points = fail_points(repo, promote);
    assert!(["intent-recorded", "files-moved", "branch-moved"].iter().all(|name| points.join(" ").contains(name)));
    repo.save("README", "An edit that is nobody else's business.\n");
    for (number, point) in points.iter().enumerate() {
        let staging = stage(repo, &[&format!("work-{number}")]);
        let killed = Finished::of(repo.command("land", promote).env("LAND_FAILPOINT", point));
        assert_eq!(killed.status.code(), None, "{point} was not reached");
        // Past the intent a runner completes it too.
        let has_intent = points[..=number].iter().any(|point| point.starts_with("intent-recorded"));
        repo.land(if has_intent && number % 2 == 0 { &["run"][..] } else { &["promote", "--reuse"] }).success();

        assert_eq!(
            (repo.rev("main"), repo.git(["status", "--porcelain"])),
            (staging.clone(), " M README".into()),
            "{point}"
        );
        assert_eq!(count_events(repo, "promoted"), number as i64 + 2, "{point}");
        origin.into_iter().for_each(|origin| assert_eq!(origin.rev("main"), staging, "{point}"));
    }
    repo.land(["events", "--verify"]).success();
}

#[test]
fn a_local_promote_survives_a_kill_at_each_point() {
    kill_everywhere(&TestRepo::new(), None, &["promote"]);
}

#[test]
fn a_pushing_promote_survives_a_kill_at_each_point() {
    let (repo, origin) = Origin::with_clone("");
    kill_everywhere(&repo, Some(&origin), &["promote", "--reuse"]);
}

#[test]
fn a_promote_that_is_killed_in_its_gate_moves_nothing_and_blocks_nothing() {
    let repo = TestRepo::new();
    let (before, staging) = (repo.rev("main"), stage(&repo, &["a"]));
    repo.sandbox.write("hold-2", "");
    let promote = repo.spawn(["promote"]);
    let gate = repo.wait_for_gate(2);
    drop(promote);
    repo.land(["run"]).success();
    assert_eq!(repo.rev("main"), before);
    repo.land(["promote"]).success();
    assert_eq!(repo.rev("main"), staging);
    assert!(!crate::support::is_alive(gate.pid));
}

#[test]
fn a_commit_on_main_after_the_kill_is_never_overwritten() {
    let repo = TestRepo::new();
    stage(&repo, &["a"]);
    Finished::of(repo.command("land", ["promote"]).env("LAND_FAILPOINT", "intent-recorded:kill"));
    repo.commit_file("hotfix.txt", "urgent");
    repo.land(["promote"]).success();
    assert_eq!((repo.read("hotfix.txt"), repo.read("a.txt")), ("urgent".into(), "a\n".into()));
    assert_eq!(count_events(&repo, "move_abandoned"), 1);
}
