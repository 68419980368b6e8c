//! A runner sleeps through a pause, and tries again by itself.

use nix::sys::signal::Signal;

use super::{count_events, good_branch, retrying_after, wait_for_quiet, wait_for_sleeper};
use crate::support::{GATE, TestRepo, is_alive, signal, wait_until};

#[test]
fn an_outage_heals_with_no_command_and_then_the_runner_ends() {
    // The wait that users get.
    let repo = retrying_after("", "");
    repo.sandbox.write("outage", "");
    good_branch(&repo, "a").land(["enqueue"]).success();
    let sleeper = wait_for_sleeper(&repo);
    assert_eq!(repo.json(["status"])["paused"]["reason"], "base_red");

    repo.sandbox.remove("outage");
    wait_until("the runner has ended", || !is_alive(sleeper));
    assert_eq!(repo.landed(), ["a"]);
    assert!(repo.json(["status"])["paused"].is_null());
}

#[test]
fn retries_of_a_red_base_gate_no_entry_and_stay_one_pause() {
    let repo = retrying_after("100ms", "");
    repo.sandbox.write("outage", "");
    good_branch(&repo, "a").enqueue();
    repo.land(["run"]).exits(4);
    let (before, since) = (repo.gate_runs().len(), repo.json(["status"])["paused"]["since"].take());

    repo.wait_for_gate(before + 5);
    assert!(repo.gate_runs()[before..].iter().all(|run| run.branches.is_empty()));
    assert_eq!(repo.json(["status"])["paused"]["since"], since);
    assert_eq!((count_events(&repo, "paused"), count_events(&repo, "resumed")), (1, 0));

    repo.sandbox.remove("outage");
    wait_until("it has landed", || repo.landed() == ["a"]);
}

#[test]
fn a_gate_that_cannot_start_heals_and_the_pause_keeps_its_beginning() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'the-tests'\n");
    repo.sandbox.set_env("LAND_FIRST_RETRY", "100ms");
    good_branch(&repo, "a").land(["enqueue"]).success();
    wait_for_sleeper(&repo);
    let since = repo.json(["status"])["paused"]["since"].take();
    let runners = count_events(&repo, "runner_started");
    wait_until("it has tried twice more", || count_events(&repo, "runner_started") >= runners + 2);
    wait_until("it is the same pause", || repo.json(["status"])["paused"]["since"] == since);

    repo.sandbox.install_program("the-tests", "true");
    wait_until("it has landed", || repo.landed() == ["a"]);
}

#[test]
fn a_sleeper_yields_to_a_starter_whose_environment_is_the_cure() {
    let repo = TestRepo::with_policy(&format!("[gate]\n{}", GATE.replace("'sh", "'test -n \"$CURE\" && sh")));
    good_branch(&repo, "a").land(["enqueue"]).success();
    let sleeper = wait_for_sleeper(&repo);

    repo.sandbox.set_env("CURE", "yes");
    good_branch(&repo, "b").land(["enqueue"]).success();
    wait_until("both have landed", || repo.landed() == ["a", "b"]);
    wait_until("the sleeper has ended", || !is_alive(sleeper));
}

#[test]
fn a_pause_by_hand_sends_the_sleeper_away() {
    let repo = TestRepo::new();
    repo.sandbox.write("outage", "");
    good_branch(&repo, "a").land(["enqueue"]).success();
    let sleeper = wait_for_sleeper(&repo);
    repo.land(["pause"]).success();
    wait_until("the sleeper has ended", || !is_alive(sleeper));
    assert_eq!(repo.json(["status"])["paused"]["reason"], "manual");
}

#[test]
fn a_sleeper_ends_with_its_repository() {
    let repo = TestRepo::new();
    repo.sandbox.write("outage", "");
    good_branch(&repo, "a").land(["enqueue"]).success();
    let sleeper = wait_for_sleeper(&repo);
    std::fs::remove_dir_all(&repo.root).unwrap();
    wait_until("the sleeper has ended", || !is_alive(sleeper));
}

#[test]
fn a_wait_with_a_time_out_goes_through_a_pause_that_may_pass() {
    let repo = retrying_after("100ms", "");
    repo.sandbox.write("outage", "");
    let plain = good_branch(&repo, "a").land_json(["enqueue", "--wait"]).fails_with(4, "paused");
    assert!(plain["error"]["hint"].as_str().unwrap().contains("land wait --timeout"), "{plain}");
    repo.land_json(["wait", "--timeout", "10ms"]).fails_with(4, "paused");

    let mut waiter = repo.spawn(["wait", "--timeout", "1h"]);
    repo.wait_for_gate(repo.gate_runs().len() + 2);
    assert!(waiter.is_running());
    repo.sandbox.remove("outage");
    waiter.finish().success().says("landed");

    repo.land(["pause"]).success();
    good_branch(&repo, "b").land_json(["enqueue", "--timeout", "1h"]).fails_with(4, "paused");
}

#[test]
fn a_killed_runner_is_replaced_whether_at_work_or_asleep() {
    let repo = retrying_after("500ms", "");
    repo.hold_gate();
    repo.sandbox.write("outage", "");
    good_branch(&repo, "a").land(["enqueue"]).success();
    repo.wait_for_gate(1);
    signal(repo.runner_pid().unwrap(), Signal::SIGKILL);
    repo.wait_for_gate(2);
    repo.release_gate();

    signal(wait_for_sleeper(&repo), Signal::SIGKILL);
    repo.sandbox.remove("outage");
    wait_for_quiet(&repo);
    assert_eq!(repo.landed(), ["a"]);
}

#[test]
fn a_runner_that_is_told_to_end_is_not_replaced() {
    let repo = retrying_after("100ms", "");
    repo.hold_gate();
    good_branch(&repo, "a").land(["enqueue"]).success();
    repo.wait_for_gate(1);
    signal(repo.runner_pid().unwrap(), Signal::SIGTERM);
    wait_for_quiet(&repo);
    assert_eq!(repo.in_state("queued"), ["a"]);
}
