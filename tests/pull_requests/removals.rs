//! What reviewers took out stays out, and its author knows.

use super::{BRANCH, Style, Team, commit_named, drop_commit};
use crate::support::Branch;

/// Reviewers take `unwanted` out of a request that also has `kept`. `meanwhile` happens while it is open.
fn taking_out(meanwhile: impl FnOnce(&Team)) -> Team {
    let team = Team::new();
    team.land_each(&["kept", "unwanted"]);
    team.land(["promote"]).success();
    meanwhile(&team);
    team.review(|desk| drop_commit(desk, "unwanted"));
    team.merge(Style::Squash);
    team.settle();
    team
}

#[test]
fn a_revert_at_the_end_of_a_rebased_request_takes_its_entry_out() {
    let team = Team::new();
    team.land_each(&["unwanted", "kept"]);
    team.land(["promote"]).success();
    team.review(|desk| drop(desk.git(["revert", "--no-edit", &commit_named(desk, "unwanted")])));
    team.merge(Style::Rebase);
    team.settle();
    assert_eq!([team.with_flag("shipped"), team.with_flag("taken_out")], [["kept"], ["unwanted"]]);
}

#[test]
fn an_edit_of_the_line_beside_it_does_not_hide_a_removal() {
    let team = Team::new();
    team.land_files("typo", &[("NEWS", "News\n\n- the start\n- helo\n")]);
    team.land_files("unwanted", &[("NEWS", "News\n\n- the start\n- helo\n- a new feature\n")]);
    team.land(["promote"]).success();
    team.review(|desk| drop(desk.commit_file("NEWS", "News\n\n- the start\n- hello\n")));
    team.merge(Style::Squash);
    team.settle();
    assert_eq!([team.with_flag("shipped"), team.with_flag("taken_out")], [["typo"], ["unwanted"]]);
}

#[test]
fn a_branch_that_git_has_rebased_does_not_bring_it_back_and_a_lone_copy_does() {
    let team = taking_out(|team| drop(team.branch_from("child", "staging").write("child.txt", "mine\n")));
    let child = team.at(team.sandbox.path("worktrees/child"));
    child.git(["rebase", "--quiet", &team.origin.rev("main")]);
    child.land(["enqueue", "--wait"]).success().says("without the commits of unwanted (#2)");
    assert_eq!(team.git(["diff", "--name-only", &team.origin.rev("main"), "staging"]), "child.txt");

    let again = team.branch_from("again", "staging");
    again.git(["cherry-pick", "unwanted"]);
    team.land_each(&["later"]);
    again.git(["merge", "--quiet", "--no-edit", "staging"]);
    again.land(["enqueue", "--wait"]).success().says("it brings back unwanted (#2)");
    assert!(team.file_on("staging", "unwanted.txt").is_some());
}

#[test]
fn one_that_was_also_reverted_stays_out() {
    let team = Team::new();
    team.land_each(&["kept"]);
    team.branch("unwanted").write("unwanted.txt", "no\n").land(["enqueue", "--wait"]).success();
    team.land(["promote"]).success();
    let child = team.branch_from("child", "unwanted").write("child.txt", "mine\n");
    team.land(["revert", "unwanted", "--wait"]).success().says("is in an open pull request");
    team.review(|desk| drop(desk.git(["reset", "--quiet", "--hard", "HEAD^"])));
    team.merge(Style::Squash);
    team.settle();
    child.land(["enqueue", "--wait"]).success();
    assert_eq!(team.git(["diff", "--name-only", &team.origin.rev("main"), "staging"]), "child.txt");
}

#[test]
fn an_entry_that_made_the_same_change_is_out_too() {
    let team = taking_out(|team| {
        team.branch("twin").write("unwanted.txt", "unwanted helo\n").land(["enqueue", "--wait"]).success();
    });
    assert_eq!(team.with_flag("taken_out"), ["unwanted", "twin"]);
    team.land_json(["enqueue", "twin"]).fails_with(3, "taken_out");
}

#[test]
fn a_promote_to_any_branch_refuses_to_add_it_again() {
    let team = Team::around(crate::remotes::Origin::with_clone(""), "");
    team.land_each(&["kept", "unwanted"]);
    team.land(["promote", "--branch", BRANCH]).success();
    team.review(|desk| drop_commit(desk, "unwanted"));
    team.land_each(&["later"]);
    team.land(["promote", "--branch", BRANCH]).exits(3);
    assert_eq!(team.proposed(), ["Add kept"]);
}

#[test]
fn a_request_whose_work_is_all_reverted_is_to_be_closed() {
    let team = Team::new();
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    team.land(["revert", "a", "--wait"]).success();
    team.land(["promote"]).success().says("close it, then: land promote --closed");
}

#[test]
fn a_rebased_branch_does_not_bring_it_back_from_the_middle_of_a_stack() {
    let team = taking_out(|team| {
        let child = team.branch_from("child", "staging").write("child.txt", "mine\n");
        team.on_main(|desk| drop(desk.commit_file("colleague.txt", "")));
        team.git(["fetch", "--quiet"]);
        child.git(["rebase", "--quiet", "origin/main"]);
    });
    team.land(["enqueue", "--wait", "child"]).success().says("without the commits of unwanted (#2)");
    assert_eq!(team.git(["diff", "--name-only", &team.origin.rev("main"), "staging"]), "child.txt");
}

/// The author of `child` rebases it with git, does `then`, and lands only `child.txt`.
#[track_caller]
fn assert_rebased_child_lands_alone(team: &Team, child: &Branch, then: &[&str]) {
    team.merge(Style::Squash);
    team.settle();
    child.git(["rebase", "--quiet", &team.origin.rev("main")]);
    child.git(then);
    child.land(["enqueue", "--wait"]).success().says("without the commits of");
    assert_eq!(team.git(["diff", "--name-only", &team.origin.rev("main"), "staging"]), "child.txt");
}

#[test]
fn a_rebased_branch_brings_back_neither_a_squashed_entry_nor_one_dropped_commit() {
    for (keys, removed) in [("[train]\nstrategy = 'squash'", &["one.txt", "two.txt"][..]), ("", &["two.txt"])] {
        let team = Team::with(keys);
        let unwanted = team.branch("unwanted").write("one.txt", "one\n").write("two.txt", "two\n");
        let child = team.branch_from("child", "unwanted").write("child.txt", "mine\n");
        team.land_each(&["kept"]);
        unwanted.land(["enqueue", "--wait"]).success();
        team.land(["promote"]).success();
        team.review(|desk| {
            desk.git([&["rm", "--quiet"], removed].concat());
            desk.commit_all("Do without");
        });
        assert_rebased_child_lands_alone(&team, &child, &["status"]);
    }
}

#[test]
fn a_copy_is_known_beside_a_like_line_of_a_peer_and_under_a_merge() {
    let team = Team::new();
    let unwanted = team.branch("unwanted").write("NEWS", "unwanted\nthe end\nNews\n\n- the start\n");
    let child = team.branch_from("child", "unwanted").write("child.txt", "mine\n");
    team.land_files("kept", &[("NEWS", "News\n\n- the start\nthe end\n")]);
    unwanted.land(["enqueue", "--wait"]).success();
    team.land(["promote"]).success();
    team.review(|desk| drop(desk.git(["reset", "--quiet", "--hard", "HEAD^"])));
    assert_rebased_child_lands_alone(&team, &child, &["merge", "--quiet", "--no-edit", "staging"]);
}

#[test]
fn a_commit_that_reviewers_only_edited_can_land_again_below_new_work() {
    let team = Team::new();
    team.land_files("feature", &[("feature.txt", "one\ntwo\nthre\n")]);
    team.land(["promote"]).success();
    team.review(|desk| drop(desk.commit_file("feature.txt", "one\ntwo\nthree\n")));
    team.merge(Style::Squash);
    team.settle();
    team.on_main(|desk| drop(desk.git(["revert", "--no-edit", "HEAD"])));
    team.settle();
    let again = team.branch_from("again", "staging");
    again.git(["cherry-pick", "feature"]);
    again.write("mend.txt", "").land(["enqueue", "--wait"]).success();
    assert_eq!(team.git(["diff", "--name-only", &team.origin.rev("main"), "staging"]), "feature.txt\nmend.txt");
}
