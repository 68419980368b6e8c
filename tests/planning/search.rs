//! The number and order of gate runs.

use super::{NAME_THE_CULPRIT, backlog, repo_that_says, trains};
use crate::support::TestRepo;

#[test]
fn sixteen_good_branches_take_one_run() {
    let repo = TestRepo::new();
    let names = backlog(&repo, 16, &[]);
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.gate_runs().len()), (names, 1));
}

#[test]
fn sixteen_with_one_bad_take_at_most_eight_runs() {
    for bad in [0, 6, 15] {
        let repo = TestRepo::new();
        let mut names = backlog(&repo, 16, &[bad]);
        repo.land(["run"]).success();
        assert_eq!(repo.rejected(), [names.remove(bad)]);
        assert_eq!(repo.landed(), names);
        assert!(repo.gate_runs().len() <= 8 && repo.was_gated("staging"), "{:?}", trains(&repo));
    }
}

#[test]
fn a_log_that_names_the_culprit_saves_the_search() {
    let repo = repo_that_says(NAME_THE_CULPRIT);
    backlog(&repo, 6, &[2]);
    repo.land(["run"]).success();
    assert_eq!(trains(&repo), ["c0 c1 c2 c3 c4 c5", "c0 c1 c3 c4 c5", "c2"]);
    assert_eq!(repo.rejected(), ["c2"]);
}

#[test]
fn a_log_that_names_an_innocent_car_blames_it_for_nothing_and_is_not_followed_again() {
    let repo = repo_that_says("echo 'error: c1.txt:1 later-b.txt:1'");
    backlog(&repo, 4, &[3]);
    repo.land(["run"]).success();
    assert_eq!(trains(&repo)[1], "c0 c2 c3");
    assert_eq!(repo.rejected(), ["c3"]);

    repo.enqueue_all(&repo.quick_branches([("later-a", "BAD"), ("later-b", "fine"), ("later-c", "fine")]));
    let before = trains(&repo).len();
    repo.land(["run"]).success();
    assert_eq!(trains(&repo)[before..][..2], ["later-a later-b later-c", "later-a"]);
    assert_eq!(repo.rejected(), ["c3", "later-a"]);
}

#[test]
fn the_next_runner_remembers_that_most_branches_are_bad() {
    let repo = TestRepo::new();
    let record = "WITH RECURSIVE past(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM past WHERE n < 20)
                  INSERT INTO entries (branch, head, agent, state, reason, enqueued_at, settled_at, landed_commit, landed_on)
                  SELECT 'old', ?1, 'old', iif(n % 2, 'landed', 'rejected'), iif(n % 2, NULL, 'gate'), n, n, ?1, ?1
                  FROM past";
    repo.database().execute(record, [repo.rev("main")]).unwrap();
    backlog(&repo, 3, &[]);
    repo.land(["run"]).success();
    assert_eq!(trains(&repo), ["c0", "c1", "c2"]);
}

#[test]
fn no_train_is_longer_than_max_cars() {
    let repo = TestRepo::with_settings("[train]\nmax_cars = 2");
    backlog(&repo, 5, &[]);
    repo.land(["run"]).success();
    assert_eq!(trains(&repo), ["c0 c1", "c2 c3", "c4"]);
}

#[test]
fn the_earlier_of_two_that_are_red_together_lands_though_the_log_names_the_later() {
    let repo =
        repo_that_says("if [ -e right.half ]; then echo 'error: right.half:1'; else echo 'error: bad.txt:1'; fi");
    repo.branch("bad").write("bad.txt", "BAD").enqueue();
    repo.branch("left").write("left.half", "").enqueue();
    repo.branch("right").write("right.half", "").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["left"]);
    assert_eq!(repo.rejected(), ["bad", "right"]);
}

#[test]
fn a_hint_takes_the_cars_stacked_on_its_suspect_along() {
    let repo = repo_that_says(NAME_THE_CULPRIT);
    repo.branch("bad").write("bad.txt", "BAD").enqueue();
    repo.branch_from("child", "bad").write("child.txt", "fine").enqueue();
    repo.branch("other").write("other.txt", "fine").enqueue();
    repo.land(["run"]).success();
    assert_eq!(trains(&repo)[..2], ["bad child other", "other"]);
    assert_eq!((repo.landed(), &repo.entry("child")["reason"]), (vec!["other".into()], &"dependency".into()));
}

#[test]
fn within_a_search_the_check_that_was_red_runs_first() {
    let repo = TestRepo::with_policy(
        r#"
        [[gate.checks]]
        name = "slow"
        command = 'echo slow >>"$SANDBOX/steps"'
        [[gate.checks]]
        name = "tests"
        command = 'echo tests >>"$SANDBOX/steps"; sh "$SANDBOX/gate.sh"'
        "#,
    );
    backlog(&repo, 2, &[1]);
    repo.land(["run"]).success();
    assert!(repo.sandbox.read("steps").starts_with("slow\ntests\ntests\nslow\n"), "{}", repo.sandbox.read("steps"));
    assert_eq!(repo.entry("c0")["checks"], serde_json::json!(["slow", "tests"]));
}
