//! Gates side by side, and one at a time.

use super::{backlog, gate_after, trains};
use crate::support::{TestRepo, is_alive, wait_until};

#[test]
fn with_one_slot_the_queue_try_and_promote_take_turns_in_order() {
    let command = r#"mkdir "$SANDBOX/busy" || touch "$SANDBOX/overlap"; sh "$SANDBOX/gate.sh"; rmdir "$SANDBOX/busy""#;
    let repo = TestRepo::with_policy(&format!("[gate]\ncommand = '{command}'"));
    let names = repo.quick_branches([("landed", "a"), ("tried", "b"), ("queued", "c")]);
    repo.enqueue_all(&names[..1]);
    repo.land(["run"]).success();
    let staged = repo.rev("staging");
    let is_waiting = |run: usize| {
        let log = repo.state_dir().join(format!("logs/{run}.log"));
        wait_until("it waits its turn", || std::fs::read_to_string(&log).is_ok_and(|log| log.contains("waiting")));
    };

    repo.hold_gate();
    let trying = repo.spawn(["try", "tried"]);
    repo.wait_for_gate(2);
    let promoting = repo.spawn(["promote"]);
    is_waiting(3);
    repo.enqueue_all(&names[2..]);
    let running = repo.spawn(["run"]);
    is_waiting(4);
    repo.release_gate();
    [trying, promoting, running].into_iter().for_each(|command| drop(command.finish().success()));

    let runs = repo.gate_runs();
    assert_eq!((&runs[2].commit, &runs[3].branches[..]), (&staged, &names[2..]));
    assert!(!repo.sandbox.path("overlap").exists());
}

#[test]
fn free_slots_gate_the_next_trains_on_top_and_a_longer_green_ends_the_shorter_runs() {
    let gate = gate_after(r#"echo "$LAND_SLOT" >>"$SANDBOX/slots""#);
    let repo = TestRepo::with_policy(&format!("[gate]\n{gate}\nslots = 3\n[train]\nmax_cars = 1"));
    let names = backlog(&repo, 3, &[]);
    (1..=3).for_each(|run| repo.sandbox.write(&format!("hold-{run}"), ""));
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(3);
    let (mut started, mut slots) =
        (trains(&repo), Vec::from_iter(repo.sandbox.read("slots").lines().map(String::from)));
    let longest = started.iter().position(|train| train == "c0 c1 c2").unwrap();
    started.sort();
    slots.sort();
    assert_eq!(started, ["c0", "c0 c1", "c0 c1 c2"]);
    assert_eq!(slots, ["0", "1", "2"]);

    repo.sandbox.remove(&format!("hold-{}", longest + 1));
    runner.finish().success();
    assert_eq!((repo.landed(), repo.gate_runs().len()), (names, 3));
    wait_until("the other gates have ended", || !repo.gate_runs().iter().any(|run| is_alive(run.pid)));
}

#[test]
fn a_red_ends_the_runs_that_were_built_on_it() {
    let repo = TestRepo::with_settings("slots = 2\n[train]\nmax_cars = 1");
    backlog(&repo, 2, &[0]);
    (1..=2).for_each(|run| repo.sandbox.write(&format!("hold-{run}"), ""));
    let runner = repo.spawn(["run"]);
    repo.wait_for_gate(2);
    let first = trains(&repo).iter().position(|train| train == "c0").unwrap();
    repo.sandbox.remove(&format!("hold-{}", first + 1));
    runner.finish().success();
    assert_eq!((repo.rejected(), repo.landed()), (vec!["c0".into()], vec!["c1".into()]));
}

#[test]
fn four_slots_settle_a_backlog_as_one_would() {
    let repo = TestRepo::with_settings("slots = 4");
    let mut names = backlog(&repo, 10, &[2, 7]);
    repo.land(["run"]).success();
    assert_eq!(repo.rejected(), ["c2", "c7"]);
    names.retain(|name| name != "c2" && name != "c7");
    assert_eq!(repo.landed(), names);
    for tip in repo.git(["reflog", "--format=%H", "staging"]).lines().filter(|tip| *tip != repo.rev("main")) {
        assert!(repo.was_gated(tip));
    }
}
