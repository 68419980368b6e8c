//! What a promote pushes and opens, and what it leaves alone.

use super::{BRANCH, FOLLOW_BRANCH, Style, Team, drop_commit};
use crate::support::{TestRepo, wait_until};

#[test]
fn the_request_says_what_it_holds_and_users_text_stays_text() {
    let team = Team::with("[conflicts]\nauto = true");
    for (name, summary) in [("one", "Closes #1 for @all, `$(touch hacked)`\nmore"), ("two", "Second")] {
        let branch = team.branch(name).write("NEWS", format!("News\n\n- the start\n- {name}\n"));
        branch.land(["--agent", &format!("agent-{name}"), "enqueue", "--no-run", "--summary", summary]).success();
    }
    team.settle();
    let main = team.origin.rev("main");
    team.land(["promote"]).success().says("https://forge.example/team/app/pull/1");
    assert_eq!(team.sandbox.read("opened"), "land/batch main Land 2 entries: one, two\n");
    let body = team.sandbox.read("body");
    for part in [
        "- `one` (entry 1), by `agent-one`: `` Closes #1 for @all, `$(touch hacked)` ``\n",
        "- `two` (entry 2), by `agent-two`: `Second`\n  - A conflict was resolved by keeping both sides in `NEWS`.\n",
        "in a clean checkout: `gate`.",
    ] {
        assert!(body.contains(part), "{body}");
    }
    assert_eq!([team.origin.rev("main"), team.rev("main")], [main.clone(), main]);
    let request = team.status()["pull_request"].take();
    assert_eq!(
        (&request["url"], &request["entries"]),
        (&"https://forge.example/team/app/pull/1".into(), &vec![1, 2].into())
    );
    team.land(["status"]).says("In review: 2 entries on land/batch").says("pull/1");
}

#[test]
fn a_repaired_entry_is_listed_under_its_authors_words() {
    let team = Team::with("[fix]\ncommand = 'echo mended >feature.txt'\nafter = '1ms'");
    let branch = team.branch("feature");
    branch.save("feature.txt", "BAD\n");
    branch.commit_all("Add the feature");
    branch.land(["enqueue"]).success();
    wait_until("the repair has landed", || team.entry("feature")["state"] == "landed");
    team.land(["promote"]).success();
    assert_eq!(team.sandbox.read("opened"), "land/batch main Add the feature\n");
    assert!(team.sandbox.read("body").contains("`Add the feature`\n  - It was rejected at first"));
}

#[test]
fn no_request_is_empty() {
    let team = Team::new();
    team.on_main(|desk| drop(desk.commit_file("theirs", "theirs")));
    team.land(["promote"]).success().says("nothing to promote");
    team.land_each(&["a"]);
    team.land(["revert", "a", "--wait"]).success();
    team.land(["promote"]).success().says("nothing to promote");
    assert_eq!((team.opened(), team.origin.git(["branch", "--list", BRANCH])), (0, String::new()));
}

#[test]
fn a_promote_by_hand_adds_to_the_request_until_a_reviewer_changes_it() {
    let team = Team::new();
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    team.land(["promote"]).success().says("nothing to add");
    team.sandbox.write_script(&team.origin.path("hooks/post-update"), FOLLOW_BRANCH);
    team.land_each(&["b"]);
    team.land(["promote"]).success();
    assert_eq!((team.proposed(), team.opened()), (vec!["Add a".to_owned(), "Add b".to_owned()], 1));

    team.land_each(&["c"]);
    let changes: [fn(&TestRepo); 2] = [|desk| drop_commit(desk, "b"), |desk| drop(desk.commit_file("theirs", "x"))];
    for change in changes {
        team.review(change);
        let theirs = team.origin.rev(BRANCH);
        team.land_json(["promote"]).fails_with(3, "branch_diverged");
        assert_eq!(team.origin.rev(BRANCH), theirs);
    }
    team.merge(Style::Squash);
    team.sandbox.remove("origin.git/hooks/post-update");
    team.land(["promote"]).success();
    assert_eq!((team.proposed(), team.with_flag("taken_out")), (vec!["Add c".to_owned()], vec!["b".to_owned()]));
}

#[test]
fn a_push_that_comes_too_late_for_the_merge_loses_nothing() {
    let team = Team::new();
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    let first = team.origin.rev(BRANCH);
    team.land_each(&["late"]);
    team.land(["promote"]).success();
    team.on_main(|desk| {
        desk.git(["merge", "--quiet", "--squash", &first]);
        desk.commit_all("The squash");
    });
    team.land(["promote"]).success();
    assert_eq!((team.proposed(), team.opened()), (vec!["Add late".to_owned()], 2));
    assert_eq!([team.with_flag("shipped"), team.with_flag("in_review")], [["a"], ["late"]]);
}

#[test]
fn a_reviewers_push_during_the_gate_is_not_overwritten() {
    let team = Team::new();
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    team.land_each(&["b"]);
    team.hold_gate();
    let (next, promote) = (team.gate_runs().len() + 1, team.spawn(["promote"]));
    team.wait_for_gate(next);
    team.review(|desk| drop(desk.commit_file("theirs", "x")));
    team.release_gate();
    promote.finish().exits(3).says("reviewers have changed");
    assert_eq!(team.proposed(), ["Add a", "Write theirs"]);
}

#[test]
fn work_that_conflicted_with_main_is_proposed_as_staging_settled_it() {
    let team = Team::with("[conflicts]\nauto = true");
    team.land_each(&["a"]);
    team.land(["promote"]).success();
    team.land_files("news", &[("NEWS", "News\n\n- the start\n- ours\n")]);
    team.land_each(&["b"]);
    team.on_main(|desk| drop(desk.commit_file("NEWS", "News\n\n- the start\n- theirs\n")));
    team.settle();
    team.merge(Style::Rebase);
    team.land(["promote"]).success();
    assert_eq!(team.proposed(), ["Add b", "Add news"]);
    assert_eq!(team.origin.rev(&format!("{BRANCH}^{{tree}}")), team.rev("staging^{tree}"));
    assert_eq!(team.file_on("staging", "NEWS").unwrap(), "News\n\n- the start\n- ours\n- theirs\n");
}

#[test]
fn entries_that_landed_as_merges_bring_no_shipped_history_along() {
    let team = Team::with("[train]\nstrategy = 'merge'");
    for name in ["a", "b"] {
        team.land_each(&[name]);
        team.land(["promote"]).success();
        assert!(
            team.proposed().iter().all(|subject| subject.ends_with(name) || subject.ends_with(&format!("'{name}'")))
        );
        team.merge(Style::Squash);
        team.settle();
    }
    assert_eq!(team.with_flag("shipped"), ["a", "b"]);
}

#[test]
fn a_failed_open_is_told_and_tried_again_without_another_gate() {
    let team = Team::new();
    team.land_each(&["a"]);
    team.sandbox.write("logged-out", "");
    let refusal = team.land_json(["promote"]).fails_with(3, "open_failed");
    assert!(refusal.to_string().contains("please log in"));
    assert_eq!(team.status()["attention"]["code"], "promote_failed");
    team.sandbox.remove("logged-out");
    let runs = team.gate_runs().len();
    team.land(["promote"]).success().says("pull/1");
    assert_eq!((team.opened(), team.gate_runs().len()), (1, runs));
    assert!(team.status()["attention"].is_null());
}

#[test]
fn an_automatic_proposal_that_fails_is_made_once_the_forge_takes_it() {
    let team = Team::with("auto = true");
    team.sandbox.set_env("LAND_FIRST_RETRY", "200ms");
    team.sandbox.write_script(&team.origin.path("hooks/pre-receive"), "echo under maintenance; exit 1");
    team.branch("a").write("a.txt", "a").land(["enqueue", "--wait"]).success();
    wait_until("it has failed", || team.status()["attention"]["code"] == "promote_failed");
    let runs = team.gate_runs().len();
    team.sandbox.remove("origin.git/hooks/pre-receive");
    wait_until("it is open", || team.opened() == 1);
    assert!(team.status()["attention"].is_null());
    assert_eq!(team.gate_runs().len(), runs);
}

#[test]
fn a_refused_push_to_main_points_to_the_keys() {
    let team = Team::around(crate::remotes::Origin::with_clone(""), "");
    team.land_each(&["a"]);
    team.land(["promote"]).exits(3).says("`branch` and `open` under [promote]");
}

#[test]
fn the_branch_needs_a_remote() {
    let repo = TestRepo::new();
    repo.commit_file(".land.toml", "[gate]\ncommand = 'true'\n[promote]\nbranch = 'batch'\n");
    repo.land(["promote"]).exits(2).says("`promote.branch` needs a `remote`");
}
