//! Under `land` in a terminal, a gate has none, and is supervised all the same.

use nix::sys::signal::Signal;

use crate::support::{Background, TestRepo, signal, wait_for, wait_until};

const IN_TERMINAL: &str = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
const HANGS: &str = r#"command = '''
[ -e topic.txt ] || exit 0
trap 'touch "$SANDBOX/tidied"' TERM
sh -c 'trap "" TERM; touch "$SANDBOX/started"; exec sleep 999' &
wait'''"#;

fn run_in_terminal(gate: &str) -> (TestRepo, Background) {
    let repo = TestRepo::with_policy(&format!("[gate]\nretries = 0\n{gate}"));
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    let script = "true </dev/tty && exec land run";
    let terminal = Background::start(&mut repo.command("python3", ["-c", IN_TERMINAL, "sh", "-c", script]));
    (repo, terminal)
}

#[test]
fn a_gate_cannot_open_it_and_what_it_leaves_running_is_ended() {
    let (repo, terminal) = run_in_terminal("command = 'sleep 999 & ! (true </dev/tty)'");
    terminal.finish().success();
    assert_eq!(repo.landed(), ["topic"]);
    wait_until("no process is left", || repo.sandbox.processes().is_empty());
}

#[test]
fn a_red_keeps_its_cause() {
    for (gate, cause) in [
        ("command = 'test ! -e topic.txt || kill -s SEGV $$'".to_owned(), "was killed by SIGSEGV"),
        (format!("{HANGS}\ntimeout = '1s'"), "timed out after 1s"),
    ] {
        let (repo, terminal) = run_in_terminal(&gate);
        terminal.finish().success();
        repo.land(["show", "topic"]).says(cause);
        wait_until("no process is left", || repo.sandbox.processes().is_empty());
    }
}

#[test]
fn a_runner_that_is_interrupted_or_killed_takes_its_gate_along() {
    for blow in [Signal::SIGINT, Signal::SIGKILL] {
        let (repo, terminal) = run_in_terminal(HANGS);
        wait_until("the gate has started", || repo.sandbox.path("started").exists());
        signal(wait_for("the runner is known", || repo.runner_pid()), blow);
        terminal.finish();
        wait_until("no process is left", || repo.sandbox.processes().is_empty());
        assert!(repo.sandbox.path("tidied").exists());
        assert!(repo.rejected().is_empty());
    }
}
