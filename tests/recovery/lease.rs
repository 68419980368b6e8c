//! One runner at a time, and no way for an old one to do harm.

use nix::sys::signal::Signal;

use super::{runner_failing_at, wait_until_stopped};
use crate::support::{Background, TestRepo, is_alive, wait_until};

/// A runner whose first gate is waiting.
fn runner_at_work() -> (TestRepo, Background) {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    repo.sandbox.write("hold-1", "");
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(1);
    (repo, runner)
}

/// Rewrites a field of the holder's recorded identity.
fn misrecord(repo: &TestRepo, field: &str, value: &dyn rusqlite::ToSql) {
    repo.database()
        .execute("UPDATE lease SET process = json_set(process, ?, ?)", (format!("$.{field}"), value))
        .unwrap();
}

#[test]
fn a_live_runner_is_never_replaced_even_while_stopped() {
    let (repo, runner) = runner_at_work();
    repo.land_json(["run"]).fails_with(4, "runner_busy");
    runner.signal(Signal::SIGSTOP);
    repo.land(["run"]).exits(4).says("--takeover");
    assert_eq!(repo.runner_pid(), Some(runner.pid()));
}

#[test]
fn a_wait_that_times_out_on_a_lifeless_runner_names_the_way_out() {
    let (repo, runner) = runner_at_work();
    runner.signal(Signal::SIGSTOP);
    wait_until_stopped(&runner);
    let lock = std::fs::File::options().write(true).open(repo.state_dir().join("lease/1.lock")).unwrap();
    lock.set_modified(std::time::SystemTime::now() - std::time::Duration::from_secs(600)).unwrap();
    repo.land(["wait", "--timeout", "0"]).exits(4).says("no sign of life for 10m").says("land run --takeover");
}

#[test]
fn a_dead_runner_is_replaced_at_once_by_whoever_waits_and_its_gate_is_no_verdict() {
    let (repo, runner) = runner_at_work();
    let waiter = repo.spawn(["wait"]);
    drop(runner);
    waiter.finish().success();
    wait_until("the old gate has ended", || !is_alive(repo.gate_runs()[0].pid));
    assert_eq!(repo.gate_runs().len(), 2);
}

#[test]
fn a_reused_pid_is_not_the_holder_and_is_never_signalled() {
    let (repo, runner) = runner_at_work();
    drop(runner);
    let mut stranger = Background::start(&mut repo.command("sleep", ["600"]));
    misrecord(&repo, "pid", &stranger.pid());
    assert_eq!(repo.runner_pid(), None);
    repo.land(["run", "--takeover"]).success();
    assert!(stranger.is_running());
}

#[test]
fn a_holder_whose_pid_cannot_be_seen_is_still_alive() {
    let (repo, _runner) = runner_at_work();
    misrecord(&repo, "pid_namespace", &"pid:[1]");
    misrecord(&repo, "pid", &4_000_000);
    repo.land_json(["run"]).fails_with(4, "runner_busy");
}

#[test]
fn a_takeover_fences_a_stopped_runner_that_still_holds_its_slot() {
    let (repo, old) = runner_at_work();
    old.signal(Signal::SIGSTOP);
    wait_until_stopped(&old);
    repo.land(["run", "--takeover"]).success();
    assert_eq!(repo.landed(), ["topic"]);
    assert!(!is_alive(repo.gate_runs()[0].pid));

    repo.enqueue_all(&repo.quick_branches([("later", "")]));
    let record = || (repo.json(["events"]), repo.git(["for-each-ref"]));
    let before = record();
    old.signal(Signal::SIGCONT);
    // It is ended instead if the signal happened to stop it inside a write.
    assert!(matches!(old.finish().status.code(), Some(4) | None));
    assert_eq!(record(), before);
}

#[test]
fn an_old_runner_that_wakes_with_a_green_in_hand_lands_nothing() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("withdrawn", "")]));
    let old = runner_failing_at(&repo, "before-intent:stop");
    wait_until_stopped(&old);
    repo.land(["pause"]).success();
    repo.land(["run", "--takeover"]).exits(4);
    repo.land(["resume", "--no-run"]).success();
    old.signal(Signal::SIGCONT);
    old.finish().exits(4).says("taken over");
    assert_eq!(repo.rev("staging"), repo.rev("main"));
}

#[test]
fn an_old_runner_that_wakes_with_an_intent_cannot_move_the_ref() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    let old = runner_failing_at(&repo, "intent-recorded:stop");
    wait_until_stopped(&old);
    repo.land(["run", "--takeover"]).success();
    assert_eq!(repo.landed(), ["topic"]);
    // With staging back where the old runner expects it, only the lease ref stands in its way.
    repo.git(["update-ref", "refs/heads/staging", "main"]);
    old.signal(Signal::SIGCONT);
    old.finish().exits(4);
    assert_eq!(repo.rev("staging"), repo.rev("main"));
}

#[test]
fn a_takeover_ends_a_runner_that_is_stopped_inside_a_write_or_a_ref_transaction() {
    for point in ["inside-write:stop:2", "refs-locked:stop:2"] {
        let repo = TestRepo::new();
        repo.enqueue_all(&repo.quick_branches([("topic", "")]));
        let old = runner_failing_at(&repo, point);
        wait_until_stopped(&old);
        repo.land(["run", "--takeover"]).success();
        assert_eq!(old.finish().status.code(), None, "{point}");
        assert_eq!(repo.staged_subjects(), ["Add topic"]);
    }
}

#[test]
fn a_deleted_lease_ref_wedges_nothing() {
    let (repo, runner) = runner_at_work();
    repo.git(["update-ref", "-d", "refs/land/lease"]);
    repo.sandbox.remove("hold-1");
    runner.finish().success();
    assert_eq!(repo.landed(), ["topic"]);
}
