//! Requests beside a maintenance branch.

use super::{Style, Team, drop_commit};

fn with_stable() -> Team {
    let team = Team::with("[[targets]]\nmain = 'stable'\nbranch = 'land/stable'");
    team.git(["branch", "stable"]);
    team.git(["push", "--quiet", "--no-verify", "origin", "stable"]);
    team
}

#[test]
fn a_promote_refuses_the_branch_of_another_targets_requests() {
    let team = with_stable();
    team.land_each(&["a"]);
    team.land_json(["promote", "--branch", "land/stable"]).says("--target stable").fails_with(2, "bad_branch");
    team.land_json(["promote", "--target", "stable", "--branch", "land/batch"]).fails_with(2, "bad_branch");
}

#[test]
fn two_requests_with_the_same_head_are_told_apart() {
    let team = with_stable();
    team.land_each(&["fix"]);
    team.land(["enqueue", "fix", "--target", "stable", "--wait"]).success();
    team.land(["promote"]).success();
    team.land(["promote", "--target", "stable"]).success();
    assert_eq!(team.origin.rev("refs/pull/1/head"), team.origin.rev("refs/pull/2/head"));
    team.settle();

    team.review(|desk| drop(desk.commit_file("fix.txt", "fix hello\n")));
    // A review moves the newest request's ref, and this one was of the first.
    team.origin.git(["update-ref", "refs/pull/1/head", "refs/pull/2/head"]);
    team.origin.git(["update-ref", "refs/pull/2/head", "land/stable"]);
    team.merge(Style::Squash);
    team.delete_branch();
    team.settle();
    assert_eq!(team.file_on("staging", "fix.txt").unwrap(), "fix hello\n");
}

#[test]
fn a_backport_says_what_reviewers_did_to_the_original() {
    let team = with_stable();
    team.land_each(&["typo", "unwanted"]);
    team.land(["promote"]).success();
    team.review(|desk| {
        drop_commit(desk, "unwanted");
        desk.commit_file("typo.txt", "typo hello\n");
    });
    team.merge(Style::Squash);
    team.settle();
    let backport = |name| team.land(["backport", name, "--target", "stable", "--no-run"]).success();
    backport("typo").says("as it landed, but reviewers changed it in typo.txt");
    backport("unwanted").says("as it landed, but reviewers took it out");
}
