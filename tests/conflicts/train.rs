//! The ladder in the train, and when main is taken in.

use serde_json::json;

use crate::support::{Branch, TestRepo};

const AUTO: &str = "[conflicts]\nauto = true\n";
const LINES: [&str; 8] = [
    "Add a dark theme",
    "Fix the crash on empty input",
    "Speed up start",
    "Document every flag",
    "Drop support for old terminals",
    "Translate messages to Welsh",
    "Warn before overwriting",
    "Read settings from a file",
];

fn changelog(lines: &[&str]) -> String {
    format!("# Changes\n\n{}- First release\n", String::from_iter(lines.iter().map(|line| format!("- {line}\n"))))
}

fn with_changelog(repo: TestRepo) -> TestRepo {
    repo.commit_file("CHANGES.md", changelog(&[]));
    repo
}

fn adding(repo: &TestRepo, number: usize) -> Branch {
    repo.branch(&format!("b{number}")).write("CHANGES.md", changelog(&LINES[number..=number]))
}

fn run(repo: &TestRepo, branches: &[Branch]) {
    for branch in branches {
        branch.land(["enqueue", "--no-run"]).success();
    }
    repo.land(["run"]);
}

fn staged_changelog(repo: &TestRepo) -> String {
    repo.file_on("staging", "CHANGES.md").unwrap().trim_end().to_owned() + "\n"
}

#[test]
fn eight_changelog_lines_land_in_one_gate_run() {
    let repo = with_changelog(TestRepo::with_settings(AUTO));
    run(&repo, &Vec::from_iter((0..8).map(|number| adding(&repo, number))));
    assert_eq!(repo.landed().len(), 8);
    assert_eq!(repo.gate_runs().iter().filter(|run| !run.branches.is_empty()).count(), 1);
    assert_eq!(staged_changelog(&repo), changelog(&LINES));
    assert_eq!(repo.entry("b0")["resolved"], json!([]));
    assert_eq!(repo.entry("b1")["resolved"], json!(["CHANGES.md"]));
    repo.land(["wait", "b1"]).success().says("CHANGES.md was settled by keeping both sides").says("land show");
    repo.land(["show", "b1"]).success().says(" - Add a dark theme").says("+- Fix the crash on empty input");
}

#[test]
fn every_strategy_lands_the_same_lines_and_a_rebase_keeps_the_commits() {
    for (strategy, commits) in [("rebase", "3"), ("squash", "2"), ("merge", "2")] {
        let repo = with_changelog(TestRepo::with_settings(&format!("{AUTO}[train]\nstrategy = '{strategy}'\n")));
        run(&repo, &[adding(&repo, 0), adding(&repo, 1).write("code.txt", "")]);
        assert_eq!(staged_changelog(&repo), changelog(&LINES[..2]), "{strategy}");
        assert_eq!(repo.git(["rev-list", "--count", "--first-parent", "main..staging"]), commits, "{strategy}");
    }
}

#[test]
fn a_child_can_edit_the_line_that_its_parent_landed_by_rule() {
    let repo = with_changelog(TestRepo::with_settings(AUTO));
    run(&repo, &[adding(&repo, 0), adding(&repo, 1)]);
    run(&repo, &[repo.branch_from("child", "b1").write("CHANGES.md", changelog(&["Fix the crash on blank input"]))]);
    assert_eq!(staged_changelog(&repo), changelog(&[LINES[0], "Fix the crash on blank input"]));
}

#[test]
fn a_branch_cannot_reach_by_steps_what_the_rules_refuse_as_a_whole() {
    let repo = TestRepo::with_settings(AUTO);
    repo.commit_file("settings.toml", "name = 'x'\n");
    let first = repo.branch("first").write("settings.toml", "name = 'x'\nport = 80\n");
    let second = repo.branch("second").write("settings.toml", "name = 'x'\nlistening_on = 'anywhere'\n");
    run(&repo, &[first, second.write("settings.toml", "name = 'x'\nport = 'anywhere'\n")]);
    assert_eq!(repo.entry("second")["reason"], "conflict");
}

#[test]
fn with_the_key_off_only_a_conflict_that_would_settle_says_so() {
    let repo = with_changelog(TestRepo::new());
    repo.commit_file("version.txt", "1\n");
    let other = repo.branch("other").write("version.txt", "3\n");
    run(&repo, &[adding(&repo, 0).write("version.txt", "2\n"), adding(&repo, 1), other]);
    assert_eq!(repo.rejected().len(), 2);
    assert!(repo.entry("b1")["detail"].as_str().unwrap().contains("auto = true"));
    assert!(!repo.entry("other")["detail"].as_str().unwrap().contains("auto = true"));
}

#[test]
fn files_that_the_rules_may_not_touch_stay_conflicts() {
    let repo = TestRepo::with_settings(&format!("{AUTO}exclude = ['listed.md']\n[claims.hot]\nschema = ['hot.md']\n"));
    repo.commit_file(".gitattributes", "unmerged.md -merge\n");
    let files = ["CHANGES.md", "Cargo.lock", "hot.md", "listed.md", "unmerged.md"];
    for file in files {
        repo.save(file, changelog(&[]));
    }
    repo.commit_all("Add the files");
    let branches = [0, 1].map(|number| {
        let branch = repo.branch(&format!("b{number}"));
        for file in files {
            branch.save(file, changelog(&LINES[number..=number]));
        }
        branch.commit_all("Add a line to each");
        branch
    });
    run(&repo, &branches);
    assert_eq!(repo.entry("b1")["files"], json!(["Cargo.lock", "hot.md", "listed.md", "unmerged.md"]));
}

#[test]
fn one_merge_can_need_both_a_rule_and_regenerating() {
    let rule = "[[regenerate]]\npaths = ['count']\ncommand = 'grep -c . CHANGES.md >count'\n";
    let repo = with_changelog(TestRepo::with_settings(&format!("{AUTO}{rule}")));
    repo.commit_file("count", "2\n");
    run(&repo, &[adding(&repo, 0).write("count", "three\n"), adding(&repo, 1).write("count", "3\n")]);
    assert_eq!(repo.file_on("staging", "count").unwrap().trim(), "4");
    assert_eq!(repo.entry("b1")["resolved"], json!(["CHANGES.md"]));
}

#[test]
fn a_red_resolution_is_a_conflict_unless_the_branch_is_red_by_itself() {
    let gate = "[gate]\ncommand = 'test ! -e broken && test $(grep -c . CHANGES.md) -le 3'\n";
    let repo = with_changelog(TestRepo::with_policy(&format!("{gate}{AUTO}")));
    run(&repo, &[adding(&repo, 0), adding(&repo, 1), adding(&repo, 2).write("broken", "")]);
    assert_eq!(repo.landed(), ["b0"]);

    let sound = repo.entry("b1");
    assert_eq!((&sound["reason"], &sound["files"]), (&json!("conflict"), &json!(["CHANGES.md"])));
    assert_eq!(sound["with"], json!([repo.entry("b0")["id"]]));
    assert!(sound["log"].is_string());
    repo.land(["show", "b1"]).says("it passes by itself").says("+- Fix the crash");
    let broken = repo.entry("b2");
    assert_eq!((&broken["reason"], &broken["resolved"]), (&json!("gate"), &json!(["CHANGES.md"])));
}

#[test]
fn a_hotfix_with_a_changelog_line_is_taken_in() {
    let repo = with_changelog(TestRepo::with_settings(AUTO));
    run(&repo, &[adding(&repo, 0)]);
    repo.commit_file("CHANGES.md", changelog(&LINES[1..2]));
    repo.land(["run"]).success();
    assert_eq!(staged_changelog(&repo), changelog(&LINES[..2]));
    assert!(repo.git(["log", "-1", "--format=%b", "staging"]).contains("CHANGES.md was settled"));
    assert!(repo.was_gated("staging"));
}

#[test]
fn a_pause_for_a_red_merge_of_main_names_what_was_settled() {
    let gate = "[gate]\ncommand = 'test $(grep -c . CHANGES.md) -le 3'\n";
    let repo = with_changelog(TestRepo::with_policy(&format!("{gate}{AUTO}")));
    run(&repo, &[adding(&repo, 0)]);
    repo.commit_file("CHANGES.md", changelog(&LINES[1..2]));
    repo.land(["run"]).exits(4).says("after a conflict in CHANGES.md was settled");
}

#[test]
fn the_rules_stay_out_while_main_may_have_an_edited_pull_request() {
    let (repo, origin) = crate::remotes::Origin::with_clone(AUTO);
    let repo = with_changelog(repo);
    repo.land(["promote"]).success();
    run(&repo, &[adding(&repo, 0)]);
    repo.land(["promote", "--branch", "proposal"]).success();
    let reviewer = origin.another_clone("reviewer");
    reviewer.commit_file("CHANGES.md", changelog(&["Night colours are here"]));
    reviewer.git(["push", "--quiet"]);
    repo.land(["run"]).exits(4);
    assert_eq!(staged_changelog(&repo), changelog(&LINES[..1]));
}
