//! Where `land` cannot tell what became of a request, it removes nothing.

use super::{BRANCH, Style, Team, drop_commit};

/// With `a` and `b` in review.
fn team(keys: &str) -> Team {
    let team = Team::with(keys);
    team.land_each(&["a", "b"]);
    team.land(["promote"]).success();
    team
}

#[track_caller]
fn assert_nothing_is_guessed(team: &Team, attention: Option<&str>) {
    team.settle();
    assert_eq!(team.with_flag("in_review"), ["a", "b"]);
    assert!(team.file_on("staging", "a.txt").is_some() && team.file_on("staging", "b.txt").is_some());
    assert_eq!(team.status()["attention"]["code"].as_str(), attention);
}

#[test]
fn a_request_that_reviewers_changed_and_nobody_merged_is_still_open() {
    let team = team("");
    team.review(|desk| drop_commit(desk, "b"));
    team.on_main(|desk| drop(desk.commit_file("theirs", "theirs")));
    assert_nothing_is_guessed(&team, None);
    team.review(|desk| drop(desk.git(["revert", "--no-edit", "HEAD"])));
    team.on_main(|desk| drop(desk.commit_file("theirs", "more")));
    assert_nothing_is_guessed(&team, None);
}

#[test]
fn a_branch_that_was_reset_to_main_was_not_merged() {
    let team = team("");
    let main = team.on_main(|desk| drop(desk.commit_file("theirs", "theirs")));
    team.review(|desk| drop(desk.git(["reset", "--quiet", "--hard", &main])));
    assert_nothing_is_guessed(&team, Some("pull_request_unclear"));
}

#[test]
fn one_entry_that_a_colleague_picked_is_no_merge() {
    let team = team("");
    team.on_main(|desk| drop(desk.git(["-c", "user.name=Colleague", "cherry-pick", &format!("origin/{BRANCH}^")])));
    assert_nothing_is_guessed(&team, Some("pull_request_unclear"));
    team.merge(Style::Squash);
    team.settle();
    assert_eq!(team.with_flag("shipped"), ["a", "b"]);
}

#[test]
fn a_person_says_that_it_was_closed() {
    let team = team("");
    team.review(|desk| drop(desk.commit_file("theirs", "x")));
    team.land(["promote", "--closed"]).success().says("stays on staging");
    team.land_json(["promote", "--closed"]).fails_with(3, "no_pull_request");
    team.land(["promote"]).exits(3).says("git push origin --delete land/batch");
    team.delete_branch();
    team.land(["promote"]).success().says("pull/2");

    team.delete_branch();
    assert_nothing_is_guessed(&team, Some("pull_request_unclear"));
    team.land_json(["promote"]).fails_with(3, "pull_request_unclear");
    team.land(["promote", "--closed"]).success();
    team.land(["promote"]).success().says("pull/3");
    assert_eq!(team.proposed(), ["Add a", "Add b"]);
}

#[test]
fn a_person_says_that_it_was_merged_on_a_forge_that_keeps_no_ref() {
    let team = team("");
    team.land_each(&["later"]);
    let (before, unrelated) = (team.origin.rev("main"), team.on_main(|desk| drop(desk.commit_file("theirs", "x"))));
    for wrong in [&before, &unrelated, &team.rev("staging")] {
        team.land_json(["promote", "--merged", wrong]).fails_with(3, "not_the_merge");
    }
    team.review(|desk| drop_commit(desk, "b"));
    let squash = team.merge(Style::Squash);
    team.delete_branch();
    team.origin.git(["update-ref", "-d", &team.request_ref()]);
    assert_nothing_is_guessed(&team, Some("pull_request_unclear"));

    team.land(["promote", "--merged", &squash]).success().says("b (#2): taken out in review");
    assert_eq!(team.file_on("staging", "b.txt"), None);
    team.land(["promote"]).success();
    assert_eq!(team.proposed(), ["Add later"]);
}

#[test]
fn a_commit_that_was_pushed_after_the_merge_is_not_overwritten() {
    let team = team("");
    let squash = team.merge(Style::Squash);
    team.review(|desk| drop(desk.commit_file("too-late", "x")));
    team.land(["promote", "--merged", &squash]).success();
    team.land_each(&["c"]);
    team.land_json(["promote"]).fails_with(3, "branch_diverged");
    assert_eq!(team.origin.rev(BRANCH), team.origin.rev(&team.request_ref()));
}

#[test]
fn an_edit_that_was_never_pushed_to_the_request_is_not_kept_twice() {
    let team = Team::with("[conflicts]\nauto = true");
    team.land_files("news", &[("NEWS", "News\n\n- the start\n- one\n- tow\n")]);
    team.land(["promote"]).success();
    let squash = team.on_main(|desk| drop(desk.commit_file("NEWS", "News\n\n- the start\n- one\n- two\n")));
    team.land(["run"]).exits(4).says("land promote --merged");
    team.land(["promote", "--merged", &squash]).success();
    assert_eq!(team.file_on("staging", "NEWS").unwrap(), "News\n\n- the start\n- one\n- two\n");
    assert!(team.status()["paused"].is_null());
}

#[test]
fn a_request_that_stays_open_needs_attention() {
    let team = team("");
    team.database().execute("UPDATE pull_requests SET proposed_at = proposed_at - 25 * 3600 * 1000", []).unwrap();
    assert_nothing_is_guessed(&team, Some("pull_request_overdue"));
}

#[test]
fn the_queue_goes_on_while_the_forge_is_away() {
    let team = team("");
    team.merge(Style::Squash);
    let (here, away) = (team.origin.root.clone(), team.sandbox.path("away"));
    std::fs::rename(&here, &away).unwrap();
    team.land_each(&["c"]);
    std::fs::rename(&away, &here).unwrap();
    team.settle();
    assert_eq!(team.with_flag("shipped"), ["a", "b"]);
}

#[test]
fn an_amended_request_is_found_though_it_was_opened_by_hand_and_its_branch_is_gone() {
    let team = Team::around(crate::remotes::Origin::with_clone(""), &format!("[promote]\nbranch = '{BRANCH}'"));
    team.land_each(&["a", "b"]);
    team.land(["promote", "--branch", "refs/heads/main"]).exits(2);
    team.land(["promote"]).success();
    team.review(|desk| {
        desk.save("b.txt", "b hello\n");
        desk.git(["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    });
    team.origin.git(["update-ref", "refs/pull/1/head", BRANCH]);
    // A colleague's backport has the same commits.
    team.desk.git(["checkout", "--quiet", "--detach", "origin/main^"]);
    team.desk.git(["cherry-pick", &format!("origin/main..origin/{BRANCH}")]);
    team.desk.git(["push", "--quiet", "origin", "HEAD:refs/pull/2/head"]);
    team.merge(Style::Squash);
    team.delete_branch();
    team.settle();
    assert_eq!(team.with_flag("shipped"), ["a", "b"]);
    assert_eq!(team.git(["show", "staging:b.txt"]), "b hello");
}
