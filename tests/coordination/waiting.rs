//! The line of `claim --wait`, and what a waiter is told to build on.

use nix::sys::signal::Signal;

use super::{Agent, age_claims, each};
use crate::support::{Background, Branch, TestRepo, wait_until};

/// Returns once it has its place in line.
fn wait_in_line(repo: &TestRepo, agent: &Branch, scopes: &[&str]) -> Background {
    let arrivals = || -> i64 {
        let sql = "SELECT count(*) FROM events WHERE kind = 'claim_awaited'";
        repo.database().query_row(sql, (), |row| row.get(0)).unwrap()
    };
    let before = arrivals();
    let waiter = agent.spawn([&["claim", "--json", "--wait", "-i", "later work"], scopes].concat());
    wait_until("it is in line", || arrivals() > before);
    waiter
}

#[test]
fn waiters_are_served_in_order() {
    let repo = TestRepo::new();
    let agents = ["holder", "one", "two", "three"].map(|name| repo.branch(name));
    agents[0].claim(&["a"]);
    let waiters = Vec::from_iter(agents[1..].iter().map(|agent| wait_in_line(&repo, agent, &["a"])));
    for (turn, waiter) in waiters.into_iter().enumerate() {
        agents[turn].json(["release"]);
        waiter.finish().success();
        assert_eq!(repo.holders("a"), [agents[turn + 1].name.as_str()]);
    }
}

#[test]
fn a_newcomer_does_not_pass_a_waiter_but_a_dead_waiter_holds_up_nobody() {
    let repo = TestRepo::new();
    let (holder, slow) = (repo.branch("holder"), repo.branch("slow"));
    holder.claim(&["a"]);
    let waiter = wait_in_line(&repo, &slow, &["a"]);
    // With the write lock held here, the waiter cannot be stopped in the middle of a write of its own.
    let database = repo.database();
    database.execute_batch("BEGIN IMMEDIATE").unwrap();
    waiter.signal(Signal::SIGSTOP);
    database.execute_batch("ROLLBACK").unwrap();
    holder.json(["release"]);
    repo.land(["claim", "a", "-i", "x"]).exits(3).says("slow (branch slow), who is ahead in line");
    drop(waiter);
    repo.claim(&["a"]);
}

#[test]
fn a_wait_that_timed_out_gets_its_place_back() {
    let repo = TestRepo::new();
    let [holder, early, late] = ["holder", "early", "late"].map(|name| repo.branch(name));
    holder.claim(&["a"]);
    let timed_out = early.land_json(["claim", "a", "-i", "x", "--timeout", "10ms"]).fails_with(4, "timeout");
    assert_eq!(each(&timed_out["holders"], "agent"), ["holder"]);
    let _late = wait_in_line(&repo, &late, &["a"]);
    let again = wait_in_line(&repo, &early, &["a"]);
    holder.json(["release"]);
    again.finish().success();
}

#[test]
fn a_wait_that_would_deadlock_is_refused() {
    let repo = TestRepo::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| repo.branch(name));
    [&a, &b, &c].into_iter().for_each(|agent| drop(agent.claim(&[&agent.name])));
    let (_a_waits, b_waits) = (wait_in_line(&repo, &a, &["b"]), wait_in_line(&repo, &b, &["c"]));
    c.land_json(["claim", "a", "-i", "x", "--wait"])
        .says("c would wait for a, who waits for b, who waits for c")
        .fails_with(3, "deadlock");
    c.json(["release"]);
    b_waits.finish().success();
}

#[test]
fn a_holder_is_not_put_behind_those_who_wait_for_it() {
    let repo = TestRepo::new();
    let (holder, other) = (repo.branch("holder"), repo.branch("other"));
    holder.claim(&["a"]);
    let _waiter = wait_in_line(&repo, &other, &["a", "b"]);
    holder.json(["claim", "b", "-i", "x", "--wait"]);
}

#[test]
fn a_waiter_is_told_what_to_build_on_and_then_lands() {
    let repo = TestRepo::new();
    let [first, second, third] = ["first", "second", "third"].map(|name| repo.branch(name));
    first.claim(&["list"]);
    let (second_waits, third_waits) = (wait_in_line(&repo, &second, &["list"]), wait_in_line(&repo, &third, &["list"]));
    first.write("list", "one\n").json(["release"]);
    assert_eq!(each(&second_waits.finish().json()["catch_up"], "hint"), ["land sync --onto first"]);
    assert_eq!(second.notices(), serde_json::json!([]));
    second.json(["sync", "--onto", "first"]);
    first.enqueue();
    second.write("list", "one\ntwo\n").enqueue();
    repo.land(["run"]).success();

    let granted = third_waits.finish().json();
    let advice = granted["catch_up"].as_array().unwrap().last().unwrap();
    assert!(advice["message"].as_str().unwrap().contains("second (#2) by second landed as"), "{advice}");
    assert_eq!(advice["hint"], "land sync");
    assert_eq!(repo.file_on("staging", "list").unwrap(), "one\ntwo\n");
}

#[test]
fn an_expiry_wakes_a_waiter() {
    let repo = TestRepo::new();
    let (holder, other) = (repo.branch("holder"), repo.branch("other"));
    holder.claim(&["a"]);
    let waiter = wait_in_line(&repo, &other, &["a"]);
    age_claims(&repo, 31);
    waiter.finish().success().says("the claim of holder expired");
}

#[test]
fn a_claimant_that_never_waited_is_told_of_earlier_work_too() {
    let repo = TestRepo::new();
    let late = repo.branch("late");
    repo.branch("landed").write("a", "a").enqueue();
    repo.land(["run"]).success();
    repo.branch("pending").write("b", "b");
    let hints = |scope| each(&late.claim(&[scope])["catch_up"], "hint");
    assert_eq!([hints("a"), hints("b"), hints("c")], [&["land sync"][..], &["land sync --onto pending"], &[]]);
    late.json(["sync", "--onto", "pending"]);
    assert!(hints("b").is_empty());
}
