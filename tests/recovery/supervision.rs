//! No gate outlives its reason to run.

use nix::sys::signal::Signal;

use crate::support::{TestRepo, is_alive, wait_for, wait_until};

/// Hangs, with a child that ignores TERM, on a tree that has `hang.txt`.
const HANGS: &str = r#"[gate]
retries = 0
command = '''
[ -e hang.txt ] || exit 0
sh -c 'trap "" TERM; echo $$ >"$SANDBOX/child"; exec sleep 999' &
wait'''
"#;

fn hanging_child(repo: &TestRepo) -> u32 {
    wait_for("the gate's child has started", || repo.sandbox.read("child").trim().parse().ok())
}

#[test]
fn a_time_out_is_a_red_and_ends_the_whole_group() {
    let repo = TestRepo::with_policy(&format!("{HANGS}timeout = '2s'"));
    repo.enqueue_all(&repo.quick_branches([("hang", "")]));
    repo.land(["run"]).success().says("timed out after 2s");
    assert_eq!(repo.rejected(), ["hang"]);
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
}

#[test]
fn ctrl_c_ends_the_gate_and_leaves_the_entry_queued() {
    let repo = TestRepo::with_policy(HANGS);
    repo.enqueue_all(&repo.quick_branches([("hang", "")]));
    let runner = repo.spawn(["run"]);
    let child = hanging_child(&repo);
    runner.signal(Signal::SIGINT);
    runner.finish().exits(4).says("nothing was lost");
    wait_until("the child has ended", || !is_alive(child));
    assert_eq!(repo.in_state("queued"), ["hang"]);
}

#[test]
fn a_killed_runner_takes_its_gate_along() {
    let repo = TestRepo::with_policy(HANGS);
    repo.enqueue_all(&repo.quick_branches([("hang", "")]));
    let runner = repo.spawn(["run"]);
    hanging_child(&repo);
    drop(runner);
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
}

#[test]
fn a_superseded_cars_gate_is_ended() {
    let repo = TestRepo::new();
    let branch = repo.branch("topic").write("a.txt", "first");
    repo.sandbox.write("hold-1", "");
    branch.land(["enqueue"]).success();
    let first = repo.wait_for_gate(1);
    branch.write("a.txt", "second").land(["enqueue", "--wait"]).success();
    assert!(!is_alive(first.pid));
}

#[test]
fn what_a_green_gate_leaves_running_is_ended_and_holds_nothing_up() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'sleep 999 &'");
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    repo.land(["run"]).success();
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
}

#[test]
fn a_log_keeps_its_first_and_last_8_mib() {
    let flood = "echo first words; head -c 20000000 /dev/zero; echo last words; exit 1";
    let repo = TestRepo::with_policy(&format!("[gate]\ncommand = '{flood}'"));
    repo.quick_branches([("topic", "")]);
    let log = std::fs::read_to_string(repo.land_json(["try", "topic"]).json()["log"].as_str().unwrap()).unwrap();
    assert!((16 << 20..(16 << 20) + 100).contains(&log.len()), "{}", log.len());
    assert!(log[..200].contains("\nfirst words\n") && log[log.len() - 200..].contains("last words\n"));
    assert!(log[8 << 20..][..100].contains("bytes are left out"));
}

#[test]
fn a_detached_runner_keeps_none_of_its_starters_pipes_and_logs_to_a_file() {
    let repo = TestRepo::new();
    repo.quick_branches([("topic", "")]);
    repo.hold_gate();
    // `cat` ends only once every copy of its pipe is closed, the one on descriptor 7 too.
    crate::support::Finished::of(&mut repo.command("sh", ["-c", "land enqueue topic 2>&1 7>&1 | cat"])).success();
    repo.wait_for_gate(1);
    repo.release_gate();
    repo.land(["wait"]).success();
    assert!(std::fs::read_to_string(repo.state_dir().join("runner.log")).unwrap().contains("Land"));
}
