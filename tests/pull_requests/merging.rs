//! What was merged is the truth.

use super::{BRANCH, Style, Team, commit_named, drop_commit};
use crate::promote::count_events;
use crate::remotes::Origin;
use crate::support::wait_until;

fn rounds_list_only_new_work(style: Style) {
    let team = Team::new();
    for (round, names) in [["a", "b"], ["c", "d"], ["e", "f"]].iter().enumerate() {
        team.land_each(names);
        let reply = team.json(["promote"]);
        assert_eq!(crate::promote::branches(&reply), names);
        assert_eq!(team.proposed(), names.map(|name| format!("Add {name}")));
        assert_eq!(team.origin.rev(&format!("{BRANCH}~2")), team.origin.rev("main"));
        assert_eq!(team.with_flag("in_review"), names);
        assert!(team.was_gated(reply["to"].as_str().unwrap()));

        team.on_main(|desk| drop(desk.commit_file(&format!("colleague-{round}"), "theirs")));
        team.merge(style);
        if round != 1 {
            team.delete_branch();
        }
        team.settle();
        let status = team.status();
        assert!(status["pull_request"].is_null() && status["attention"].is_null(), "{status}");
        assert_eq!(status["ahead"], serde_json::json!({"entries": 0, "commits": 0}));
        assert_eq!(team.with_flag("shipped").len(), round * 2 + 2);
        assert_eq!(team.rev("staging^{tree}"), team.origin.rev("main^{tree}"));
        team.land(["promote"]).success().says("nothing to promote");
        assert_eq!(team.opened(), round + 1);
    }
}

#[test]
fn after_a_squash_the_next_request_has_only_new_work() {
    rounds_list_only_new_work(Style::Squash);
}

#[test]
fn after_a_rebase_the_next_request_has_only_new_work() {
    rounds_list_only_new_work(Style::Rebase);
}

#[test]
fn after_a_merge_the_next_request_has_only_new_work() {
    rounds_list_only_new_work(Style::Merge);
}

#[test]
fn edits_flow_back_and_what_was_taken_out_stays_out() {
    for style in [Style::Squash, Style::Rebase, Style::Merge] {
        let team = Team::new();
        team.land_each(&["kept", "unwanted", "typo"]);
        team.land(["promote"]).success();
        team.land_each(&["later"]);
        team.review(|desk| {
            match style {
                Style::Merge => drop(desk.git(["revert", "--no-edit", &commit_named(desk, "unwanted")])),
                _ => drop_commit(desk, "unwanted"),
            }
            desk.commit_file("typo.txt", "typo hello\n");
        });
        team.merge(style);
        team.delete_branch();
        team.settle();

        let files = ["kept", "unwanted", "typo", "later"].map(|name| team.file_on("staging", &format!("{name}.txt")));
        assert_eq!(
            files.each_ref().map(Option::as_deref),
            [Some("kept helo\n"), None, Some("typo hello\n"), Some("later helo\n")]
        );
        assert!(team.was_gated("staging"));
        assert_eq!([team.with_flag("shipped"), team.with_flag("taken_out")], [&["kept", "typo"][..], &["unwanted"]]);
        let kinds = ["kept", "unwanted", "typo"]
            .map(|agent| Vec::from_iter(team.notices_for(agent).iter().map(|one| one["kind"].clone())));
        assert_eq!(kinds, [&[][..], &["taken_out"], &["edited"]], "{style:?}");
        team.land(["status"]).says("taken out in review").says("1 entry");

        team.land(["promote"]).success();
        assert_eq!(team.proposed(), ["Add later"]);
        assert_eq!(team.origin.git(["diff", "--name-only", "main", BRANCH]), "later.txt");
    }
}

#[test]
fn an_entry_that_was_taken_out_comes_back_only_as_its_hint_says() {
    let team = Team::new();
    team.land_files("first", &[("NEWS", "News\n\n- the start\n- first\n")]);
    team.land_files("second", &[("NEWS", "News\n\n- the start\n- first\n- second\n"), ("second.txt", "2\n")]);
    team.land_files("third", &[("NEWS", "News\n\n- the start\n- first\n- second\n- third\n")]);
    team.land(["promote"]).success();
    team.review(|desk| {
        desk.git(["rm", "--quiet", "second.txt"]);
        desk.save("NEWS", "News\n\n- the start\n- first\n- third\n");
        desk.commit_all("Not yet");
    });
    team.merge(Style::Squash);
    team.settle();
    assert_eq!([team.with_flag("shipped"), team.with_flag("taken_out")], [&["first", "third"][..], &["second"]]);

    let author = team.at(team.sandbox.path("worktrees/second"));
    let refusal = author.land_json(["enqueue"]).fails_with(3, "taken_out");
    team.git(["branch", "renamed", "second"]);
    team.land(["enqueue", "--wait", "renamed"]).exits(3).says("reviewers took them out");

    let hint = refusal["error"]["hint"].as_str().unwrap();
    let commands = hint.split_once(": ").unwrap().1.split_once(',').unwrap().0;
    crate::support::Finished::of(&mut author.command("sh", ["-c", commands])).exits(1).says("CONFLICT");
    author.save("NEWS", "News\n\n- the start\n- first\n- third\n- second\n");
    author.commit_all("Add second");
    author.land(["enqueue", "--wait"]).success();
    team.land(["promote"]).success();
    assert_eq!(team.origin.git(["diff", "--name-only", "main", BRANCH]), "NEWS\nsecond.txt");
}

#[test]
fn a_conflict_that_reviewers_settled_in_another_way_pauses_nothing() {
    let team = Team::with("[conflicts]\nauto = true");
    let news = |lines: &str| format!("News\n\n- the start\n{lines}");
    team.land_files("a", &[("NEWS", &news("- ours\n"))]);
    team.land(["promote"]).success();
    team.on_main(|desk| drop(desk.commit_file("NEWS", news("- theirs\n"))));
    team.settle();
    assert_eq!(team.file_on("staging", "NEWS").unwrap(), news("- ours\n- theirs\n"));
    team.land_files("b", &[("NEWS", &news("- ours\n- theirs\n").replace("News", "Changes"))]);
    team.review(|desk| {
        desk.try_git(["merge", "origin/main"]).exits(1);
        desk.save("NEWS", news("- theirs\n- ours\n"));
        desk.commit_all("Merge main");
    });
    team.merge(Style::Squash);
    team.settle();
    assert_eq!(team.file_on("staging", "NEWS").unwrap(), news("- theirs\n- ours\n").replace("News", "Changes"));
    assert!(team.was_gated("staging"));
}

#[test]
fn a_reviewers_edit_that_is_red_does_not_reach_staging() {
    let team = Team::new();
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    team.review(|desk| drop(desk.commit_file("a.txt", "BAD\n")));
    team.merge(Style::Squash);
    let before = team.rev("staging");
    team.land(["run"]).exits(4).says("base_red");
    assert_eq!(team.rev("staging"), before);
}

#[test]
fn later_work_on_what_was_taken_out_is_a_conflict_that_an_agent_can_settle() {
    let team = Team::new();
    team.land_each(&["kept", "unwanted", "other"]);
    team.land(["promote"]).success();
    team.land_files("later", &[("unwanted.txt", "improved\n"), ("later.txt", "later\n")]);
    team.review(|desk| ["unwanted", "other"].into_iter().for_each(|name| drop_commit(desk, name)));
    team.merge(Style::Squash);
    team.land(["run"]).exits(4).says("main_diverged").says("unwanted.txt");
    assert_eq!(team.file_on("staging", "unwanted.txt").unwrap(), "improved\n");

    let hint = team.status()["paused"]["hint"].as_str().unwrap().to_owned();
    crate::support::Finished::of(&mut team.command("sh", ["-c", hint.split_once(',').unwrap().0])).exits(1);
    team.git(["rm", "--quiet", "unwanted.txt"]);
    team.commit_all("Settle it");
    team.land(["enqueue", "--wait"]).success();
    team.land(["promote"]).success();
    assert_eq!(team.origin.git(["diff", "--name-only", "main", BRANCH]), "later.txt");
}

#[test]
fn auto_keeps_one_request_open_and_opens_the_next_by_itself() {
    let team = Team::with("auto = true");
    team.sandbox.set_env("LAND_FIRST_RETRY", "200ms");
    let land = |name: &str| team.branch(name).write(name, name).land(["enqueue", "--wait"]).success();
    land("a");
    wait_until("the first is open", || !team.status()["pull_request"]["url"].is_null());
    let first = team.origin.rev(BRANCH);
    land("b");
    assert_eq!((team.origin.rev(BRANCH), team.opened()), (first, 1));

    team.merge(Style::Squash);
    wait_until("the second is open", || team.opened() == 2);
    assert_eq!(team.proposed(), ["Write b"]);
    team.merge(Style::Squash);
    wait_until("nothing is left to wait for", || team.sandbox.processes().is_empty());
    assert_eq!((team.with_flag("shipped").len(), team.opened()), (2, 2));
    assert_eq!(count_events(&team, "promote_failed"), 0);
}

#[test]
fn a_request_that_was_opened_by_hand_is_found_by_its_commits() {
    let team = Team::around(Origin::with_clone(""), &format!("[promote]\nbranch = '{BRANCH}'"));
    team.land_each(&["kept", "unwanted"]);
    team.land(["promote"]).success().says("open a pull request from land/batch into main");
    team.review(|desk| drop(desk.git(["revert", "--no-edit", "HEAD"])));
    team.origin.git(["update-ref", "refs/merge-requests/6/head", "main"]);
    team.origin.git(["update-ref", "refs/merge-requests/7/head", BRANCH]);
    team.merge(Style::Squash);
    team.delete_branch();
    team.settle();
    assert_eq!([team.with_flag("shipped"), team.with_flag("taken_out")], [["kept"], ["unwanted"]]);
}

#[test]
fn a_merge_is_found_while_the_forges_ref_lags_behind_the_branch() {
    let team = Team::new();
    team.land_each(&["kept", "unwanted"]);
    let pushed = team.json(["promote"])["to"].as_str().unwrap().to_owned();
    team.review(|desk| drop_commit(desk, "unwanted"));
    team.origin.git(["update-ref", &team.request_ref(), &pushed]);
    team.merge(Style::Squash);
    team.settle();
    assert_eq!([team.with_flag("shipped"), team.with_flag("taken_out")], [["kept"], ["unwanted"]]);
}

#[test]
fn a_branch_that_was_named_by_hand_is_followed_too() {
    let team = Team::around(Origin::with_clone(""), "");
    team.land_each(&["kept", "unwanted"]);
    team.land(["promote", "--branch", BRANCH]).success();
    team.review(|desk| drop_commit(desk, "unwanted"));
    team.merge(Style::Squash);
    team.land_each(&["next"]);
    assert_eq!(crate::promote::branches(&team.json(["promote", "--branch", "pr-2"])), ["next"]);
    assert_eq!(team.origin.git(["diff", "--name-only", "main", "pr-2"]), "next.txt");
}

#[test]
fn a_squash_that_is_dropped_from_main_takes_only_its_own_entries_along() {
    let team = Team::new();
    let mut merges = Vec::new();
    for name in ["early", "secret"] {
        team.land_each(&[name]);
        team.land(["promote"]).success();
        merges.push(team.merge(Style::Squash));
        team.settle();
    }
    team.land_each(&["later"]);
    team.on_main(|desk| drop(desk.git(["reset", "--quiet", "--hard", &merges[0]])));
    team.land(["run"]).exits(4).says("main_rewritten");
    team.land(["resume", "--rebuild"]).success();
    team.land(["wait"]).success();
    assert_eq!(team.with_flag("shipped"), ["early"]);
    team.land(["promote"]).success();
    assert_eq!(team.proposed(), ["Add later"]);
}

#[test]
fn without_pull_requests_an_entry_has_shipped_once_main_has_it() {
    let repo = crate::support::TestRepo::new();
    let shipped = || Vec::from_iter(repo.entries().iter().map(|entry| entry["shipped"] == true));
    crate::promote::stage(&repo, &["a"]);
    assert_eq!(shipped(), [false]);
    assert_eq!(repo.json(["promote"])["entries"][0]["shipped"], true);
    crate::promote::stage(&repo, &["b"]);
    assert_eq!(shipped(), [true, false]);
    repo.git(["merge", "--quiet", "staging"]);
    assert_eq!(shipped(), [true, true]);
}
