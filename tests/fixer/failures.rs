//! Fixers that give no repair.

use serde_json::json;

use super::{MEND, bad_branch, events, fates, second_of_two_sides, starts, with_fixer};
use crate::support::{is_alive, wait_until};

#[test]
fn each_kind_of_bad_repair_spends_an_attempt_and_enqueues_nothing() {
    for (script, cause) in [
        ("true", "it changed nothing"),
        ("echo more >>a.txt", "it left conflict markers in a.txt"),
        ("git checkout --ours a.txt", "nothing was left to land"),
        ("echo both >a.txt; echo 'No luck'; exit 3", "it exited with status 3 (No luck)"),
        ("exit 137", "it exited with status 137"),
        ("echo both >a.txt; rm -rf .git", "has lost its .git"),
    ] {
        let repo = with_fixer(script, "");
        second_of_two_sides(&repo, "a.txt").enqueue();
        repo.land(["run"]).success();
        assert_eq!(fates(&repo), ["first landed", "second rejected"], "{script}");
        assert_eq!(starts(&repo).len(), 2, "{script}");
        let [gave_up] = &events(&repo, "fix_gave_up")[..] else { panic!("{script}") };
        assert!(gave_up["detail"].as_str().unwrap().contains(cause), "{gave_up}");
        repo.land(["show", "2"]).success().says("the fixer has given up").says(cause);
    }
}

#[test]
fn attempts_are_counted_over_the_whole_chain() {
    let repo = with_fixer("echo \"Trying for $LAND_ENTRY\"; echo more >>bad.txt", "attempts = 3");
    bad_branch(&repo, "bad").enqueue();
    repo.land(["run"]).success();
    assert_eq!(starts(&repo), ["1 gate", "2 gate", "3 gate"]);
    assert_eq!((repo.rejected().len(), events(&repo, "fix_gave_up").len()), (4, 1));
    assert_eq!(repo.json(["status"])["unanswered"], json!([4]));
    assert!(repo.sandbox.read("brief").contains("Earlier attempts"));
    repo.land(["show", "1", "--log"]).success().says("Trying for 3");
}

#[test]
fn a_fixer_that_hangs_is_ended_with_all_that_it_started() {
    let repo = with_fixer("sleep 600 & echo $! >\"$SANDBOX/child\"; wait", "attempts = 1\ntimeout = '2s'");
    bad_branch(&repo, "bad").enqueue();
    repo.land(["run"]).success();
    repo.land(["show", "1"]).success().says("timed out after 2");
    wait_until("its child has gone", || !is_alive(repo.sandbox.read("child").trim().parse().unwrap()));
}

#[test]
fn three_failures_to_run_stop_the_fixing_until_a_resume_and_spend_nothing() {
    let repo = with_fixer("echo 'Please log in' >&2; exit 1", "attempts = 1");
    bad_branch(&repo, "one").enqueue();
    bad_branch(&repo, "two").enqueue();
    repo.land(["run"]).success();
    wait_until("the fixing has stopped", || !events(&repo, "fixing_stopped").is_empty());
    repo.land(["status"]).says("Please log in").says("land resume");
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
    assert_eq!((starts(&repo).len(), events(&repo, "fix_gave_up").len()), (3, 0));

    repo.sandbox.write("mend", MEND);
    repo.land(["resume"]).success().says("the fixer");
    wait_until("both have landed", || repo.landed().len() == 2);
}

#[test]
fn an_entry_that_the_fixer_refuses_does_not_stop_it_for_the_others() {
    let repo = with_fixer(&format!("test ! -e hard.txt\n{MEND}"), "attempts = 1");
    bad_branch(&repo, "hard").enqueue();
    bad_branch(&repo, "easy").enqueue();
    repo.land(["run"]).success();
    wait_until("it has given up", || events(&repo, "fix_gave_up").len() == 1 && repo.landed() == ["easy"]);
    assert!(events(&repo, "fixing_stopped").is_empty());
}

#[test]
fn a_rejection_in_review_is_not_the_fixers() {
    let repo = with_fixer(MEND, "");
    bad_branch(&repo, "bad").enqueue();
    repo.land(["--agent", "reviewer", "review", "1", "--reject", "-m", "No", "--no-run"]).success();
    repo.land(["run"]).success();
    assert_eq!((repo.entry("bad")["reason"].as_str(), starts(&repo).len()), (Some("review"), 0));
}
