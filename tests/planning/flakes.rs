//! Known flakes: they are repeated past, within bounds, and reported.

use serde_json::json;

use super::suite::{enqueue, repo_with_suite, runs_of_kind};
use crate::support::TestRepo;

/// Makes `test` fail in the next so many whole runs.
fn fail_next(repo: &TestRepo, test: &str, runs: usize) {
    let first = runs_of_kind(repo, "whole").len() + 1;
    (first..first + runs).for_each(|run| repo.sandbox.write(&format!("{test}-fails-in-whole-{run}"), ""));
}

/// A repository in which `t1` has flaked once.
fn repo_with_known_flake(has_reports: bool) -> TestRepo {
    let repo = repo_with_suite("");
    if !has_reports {
        repo.sandbox.write("no-report-in-whole", "");
    }
    repo.sandbox.write("t1-fails-in-whole-1", "");
    enqueue(&repo, &[""]);
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["c0"]);
    repo
}

#[test]
fn a_known_flake_neither_rejects_nor_pauses_when_it_comes_several_times_in_a_row() {
    for has_reports in [true, false] {
        let repo = repo_with_known_flake(has_reports);
        fail_next(&repo, "t1", 4);
        enqueue(&repo, &[""]);
        repo.land(["run"]).success();
        assert_eq!(repo.landed(), ["c0", "c1"]);
    }
}

#[test]
fn a_known_flake_fails_neither_a_promote_nor_a_try() {
    for has_reports in [true, false] {
        let repo = repo_with_known_flake(has_reports);
        fail_next(&repo, "t1", 3);
        repo.land(["promote"]).success();
        fail_next(&repo, "t1", 3);
        repo.branch("tried").write("a.txt", "").land(["try"]).success();
    }
}

#[test]
fn a_known_flake_buys_no_repeats_for_another_test() {
    let repo = repo_with_known_flake(true);
    let before = runs_of_kind(&repo, "whole").len();
    fail_next(&repo, "t2", 1);
    repo.land(["promote"]).exits(3);
    assert_eq!(runs_of_kind(&repo, "whole").len(), before + 1);
}

#[test]
fn repeats_are_bounded_and_the_pause_names_the_test() {
    let repo = repo_with_known_flake(true);
    repo.sandbox.write("t1-fails-in-every-whole", "");
    enqueue(&repo, &["", "", ""]);
    repo.land(["run"]).exits(4).says("Known to flake, as land stats shows: suite::t1");
    assert!(repo.rejected().is_empty());
    // Twelve repeats are for staging, and twelve for one car's try as its fix.
    assert!(runs_of_kind(&repo, "whole").len() <= 40, "{:?}", runs_of_kind(&repo, "whole"));
}

#[test]
fn a_car_that_makes_a_steady_test_flake_is_rejected() {
    let repo = repo_with_suite("");
    enqueue(&repo, &["", "unsettles t1", ""]);
    repo.land(["run"]).success();
    assert_eq!(repo.rejected(), ["c1"]);
}

#[test]
fn a_flaky_test_is_listed_with_the_entry_that_brought_it_whose_author_is_told_once() {
    let repo = repo_with_suite("");
    let author = repo.branch("author").write("a.txt", "adds new1\n");
    let id = author.enqueue();
    repo.land(["run"]).success();
    for _ in 0..2 {
        fail_next(&repo, "new1", 1);
        enqueue(&repo, &[""]);
        repo.land(["run"]).success();
    }

    assert_eq!(repo.entry("c1")["flaky_tests"][0]["name"], "suite::new1");
    let flaky = &repo.json(["stats"])["flaky_tests"][0];
    assert_eq!((&flaky["name"], &flaky["flakes"], &flaky["entry"]), (&json!("suite::new1"), &json!(2), &json!(id)));
    repo.land(["stats"]).success().says("suite::new1: fails about").says(&format!("added by #{id}"));
    let notices = author.json(["notices"])["notices"].to_string();
    assert_eq!(notices.matches("the test suite::new1, which it added").count(), 1, "{notices}");
}

#[test]
fn a_known_flake_does_not_use_up_the_try_of_a_fix_for_a_red_base() {
    let repo = repo_with_known_flake(true);
    repo.sandbox.set_env("LAND_FIRST_RETRY", "1h");
    repo.commit_file("main.txt", "breaks t2\n");
    repo.land(["run"]).exits(4);
    fail_next(&repo, "t1", 1);
    repo.branch("fix").write("main.txt", "mended\n").land(["enqueue", "--wait"]).success();
}

#[test]
fn a_known_flaky_test_buys_no_repeats_for_a_run_without_a_report() {
    let repo = repo_with_known_flake(true);
    let before = runs_of_kind(&repo, "whole").len();
    repo.sandbox.write("no-report-in-whole", "");
    enqueue(&repo, &["breaks t2"]);
    repo.land(["run"]).success();
    assert_eq!((repo.rejected(), runs_of_kind(&repo, "whole").len() - before), (vec!["c1".to_owned()], 3));
}

#[test]
fn a_known_flake_that_fails_a_flood_of_tests_rejects_nobody() {
    let repo = repo_with_suite("");
    let tests = Vec::from_iter((0..70).map(|number| format!("db{number}")));
    repo.commit_file("more.txt", String::from_iter(tests.iter().map(|test| format!("adds {test}\n"))));
    repo.land(["run"]).success();
    for reds in [1, 4] {
        tests.iter().for_each(|test| fail_next(&repo, test, reds));
        enqueue(&repo, &[""]);
        repo.land(["run"]).success();
    }
    assert_eq!(repo.landed(), ["c0", "c1"]);
}

#[test]
fn an_outage_is_retried_cheaply_and_the_author_of_its_test_is_not_told() {
    let repo = repo_with_suite("");
    repo.sandbox.set_env("LAND_FIRST_RETRY", "1h");
    let author = repo.branch("author").write("a.txt", "adds db\n");
    author.enqueue();
    repo.land(["run"]).success();
    repo.sandbox.write("db-fails-in-every-whole", "");
    enqueue(&repo, &[""]);
    repo.land(["run"]).exits(4);
    let before = runs_of_kind(&repo, "whole").len();
    repo.land(["run"]).exits(4);
    let retry = &runs_of_kind(&repo, "whole")[before..];
    assert!((1..=4).contains(&retry.len()), "{retry:?}");

    std::fs::remove_file(repo.sandbox.path("db-fails-in-every-whole")).unwrap();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["author", "c1"]);
    assert!(!author.json(["notices"]).to_string().contains("which it added"));
}
