//! The runner dies, or is replaced, at each step of a repair.

use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::Signal;

use super::{MEND, bad_branch, events, fates, starts, wait_for_fixer, with_fixer};
use crate::support::{Background, TestRepo, is_alive, wait_until};

fn runner_failing_at(repo: &TestRepo, point: &str) -> Background {
    Background::start(repo.command("land", ["run"]).env("LAND_FAILPOINT", point))
}

#[test]
fn a_repair_lands_once_after_a_kill_at_any_step() {
    let steps = [("fix-recorded", 1), ("fix-started", 1), ("fix-ended", 2), ("repair-pinned", 2), ("fix-settled", 1)];
    for (point, fixers) in steps {
        let repo = with_fixer(MEND, "");
        bad_branch(&repo, "bad").enqueue();
        repo.branch_from("child", "bad").write("child", "").enqueue();
        assert_eq!(runner_failing_at(&repo, &format!("{point}:kill")).finish().status.signal(), Some(9), "{point}");
        repo.land(["run"]).success();
        assert_eq!(repo.staged_subjects(), ["Write bad.txt", "Repair bad", "Write child"], "{point}");
        assert_eq!(starts(&repo).len(), fixers, "{point}");
    }
}

#[test]
fn crashes_refund_no_attempt_and_leave_no_fixer() {
    let repo = with_fixer(MEND, "");
    repo.sandbox.write("hold-fixer", "");
    bad_branch(&repo, "bad").enqueue();
    for attempt in 1..=2 {
        let runner = repo.spawn(["run"]);
        let fixer = wait_for_fixer(&repo, attempt);
        runner.signal(Signal::SIGKILL);
        runner.finish();
        wait_until("the fixer has gone", || !is_alive(fixer));
        assert_eq!(repo.json(["status"])["repairing"], serde_json::json!([1]));
        repo.land(["status"]).says("no runner is alive, with 1 rejection waiting for the fixer");
    }
    repo.land(["run"]).success();
    assert_eq!((starts(&repo).len(), events(&repo, "fix_gave_up").len()), (2, 1));
}

#[test]
fn a_runner_that_was_replaced_loses_its_fixer_and_enqueues_nothing() {
    let repo = with_fixer(MEND, "");
    repo.sandbox.write("hold-fixer", "");
    bad_branch(&repo, "bad").enqueue();
    let old = repo.spawn(["run"]);
    let fixer = wait_for_fixer(&repo, 1);
    old.signal(Signal::SIGSTOP);
    let new = repo.spawn(["run", "--takeover"]);
    wait_for_fixer(&repo, 2);
    assert!(!is_alive(fixer));
    old.signal(Signal::SIGCONT);
    assert!(!old.finish().status.success());
    repo.sandbox.remove("hold-fixer");
    new.finish().success();
    assert_eq!(fates(&repo), ["bad rejected", "bad landed"]);
}
