//! A gate whose runner and watchdog were both killed is found without reading its environment.

use std::os::unix::process::CommandExt;

use land_runner::folder::entries_of;
use land_runner::os::ProcessId;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::support::{Background, TestRepo, is_alive, signal, wait_for, wait_until};

const HANGS_ONCE: &str = r#"[gate]
command = '''
[ ! -e "$SANDBOX/child" ] || exit 0
trap '' TERM
echo $$ >"$SANDBOX/child"
exec env -i SANDBOX="$SANDBOX" sleep 999'''
"#;

/// Gives the gate's PID, and the file in which its group is recorded.
fn orphan_a_gate(repo: &TestRepo) -> (u32, std::path::PathBuf) {
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    let runner = repo.spawn(["run"]);
    let child = wait_for("the gate has started", || repo.sandbox.read("child").trim().parse().ok());
    let slots = entries_of(&entries_of(&repo.sandbox.path("cache/repos"))[0].join("slots")).into_iter();
    let record = slots.map(|slot| slot.join("group")).find(|record| record.exists()).unwrap();
    let written: Value = serde_json::from_slice(&std::fs::read(&record).unwrap()).unwrap();
    let watchdog = written["leader"]["pid"].as_u64().unwrap().try_into().unwrap();
    signal(watchdog, Signal::SIGKILL);
    wait_until("the watchdog has ended", || !is_alive(watchdog));
    drop(runner);
    (child, record)
}

#[test]
fn the_next_runner_ends_it() {
    let repo = TestRepo::with_policy(HANGS_ONCE);
    let (child, _) = orphan_a_gate(&repo);
    repo.land(["run"]).success();
    assert!(!is_alive(child));
    assert_eq!(repo.landed(), ["topic"]);
}

#[test]
fn another_group_that_has_got_its_id_is_left_alone() {
    let repo = TestRepo::with_policy(HANGS_ONCE);
    let (child, record) = orphan_a_gate(&repo);
    signal(child, Signal::SIGKILL);
    let script = r#"sleep 999 & echo $! >"$SANDBOX/bystander""#;
    let shell = Background::start(repo.command("sh", ["-c", script]).process_group(0));
    std::fs::write(&record, json!({"leader": ProcessId::of(shell.pid())}).to_string()).unwrap();
    shell.finish().success();

    repo.land(["run"]).success();
    assert!(is_alive(repo.sandbox.read("bystander").trim().parse().unwrap()));
}
