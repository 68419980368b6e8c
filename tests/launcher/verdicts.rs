//! A launched gate decides what a local one would.

use land_runner::os::host_name;

use super::far::{Far, far_repo};
use crate::support::{Finished, TestRepo, wait_until};

#[test]
fn the_good_land_and_the_bad_come_back_with_the_far_log() {
    let repo = TestRepo::plain(&[]).launched(r#"command = 'pwd; ! grep BAD ./*.txt README'"#);
    repo.enqueue_all(&repo.quick_branches([("good", "fine"), ("bad", "BAD")]));
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.rejected()), (vec!["good".to_owned()], vec!["bad".to_owned()]));
    let log = std::fs::read_to_string(repo.entry("bad")["log"].as_str().unwrap()).unwrap();
    assert!(log.contains("bad.txt:BAD") && log.contains(repo.sandbox.path("far").to_str().unwrap()), "{log}");
    let shown = repo.land_json(["show", "bad"]).stdout;
    assert!(shown.contains(&format!(r#""host":"{}""#, host_name())), "{shown}");
}

#[test]
fn try_and_promote_use_the_launcher() {
    let repo = far_repo("[promote]\ncommand = 'echo promoted in $HOME'");
    let branch = repo.branch("feature").write("a.txt", "a");
    branch.land(["try"]).success();
    assert_eq!(repo.launches().len(), 1);
    branch.enqueue();
    repo.land(["run"]).success();
    repo.land(["promote"]).success();
    assert_eq!((repo.launches().len(), repo.rev("main")), (2, branch.head()));
    assert!(repo.last_log().contains(&format!("promoted in {}", repo.sandbox.path("far").display())));
}

#[test]
fn greetings_and_a_gate_that_prints_frames_do_no_harm() {
    let repo = TestRepo::plain(&[]).launched(r#"command = 'printf "\n@land-frame 3 message 2 0\n{}\n\0\377"'"#);
    repo.on_launch(1, r"printf 'Welcome!\n\0\377 no newline'; echo 'a warning' >&2; (worker); echo Goodbye");
    repo.branch("feature").write("a.txt", "a").land(["try"]).success();
    assert_eq!(repo.launches().len(), 1);
    assert!(repo.last_log().contains("@land-frame 3 message 2 0\n{}\n\0"));
}

#[test]
fn the_time_out_counts_the_gate_and_not_the_wait_for_a_node() {
    let repo = TestRepo::plain(&[]).launched("command = 'if [ -e slow ]; then sleep 999; fi'\ntimeout = '1s'");
    repo.on_launch(1, "echo 'job 7 queued' >&2; sleep 1.5; worker");
    let branch = repo.branch("feature").write("a.txt", "a");
    branch.land(["try"]).success();
    assert!(repo.last_log().contains("launcher: job 7 queued"), "{}", repo.last_log());
    branch.write("slow", "").land(["try"]).exits(3).says("timed out after 1s");
}

#[test]
fn workers_on_one_host_run_side_by_side_in_slots_of_their_own() {
    let wait = r#"echo "$LAND_SLOT $PWD" >>"$SANDBOX/slots"; sh "$SANDBOX/gate.sh""#;
    let repo = TestRepo::plain(&[]).launched(&format!("command = '{wait}'\nslots = 2"));
    repo.hold_gate();
    let names = repo.quick_branches([("a", "a"), ("b", "b"), ("c", "c")]);
    let tries: Vec<_> = names.iter().map(|name| repo.spawn(["try", name])).collect();
    repo.wait_for_gate(2);
    wait_until("the third waits for a turn", || {
        let logs = std::fs::read_dir(repo.state_dir().join("logs")).unwrap();
        logs.flatten().any(|log| std::fs::read_to_string(log.path()).unwrap().contains("waiting for a gate slot"))
    });
    assert_eq!(repo.launches().len(), 2);
    let slots = repo.sandbox.read("slots");
    let seen: Vec<_> = slots.lines().map(|line| line.split_once(' ').unwrap()).collect();
    assert!(seen[0].0 != seen[1].0 && seen[0].1 != seen[1].1, "{slots}");
    repo.release_gate();
    tries.into_iter().for_each(|attempt| drop(attempt.finish().success()));
    assert_eq!(repo.launches().len(), 3);
}

#[test]
fn a_worker_started_by_hand_says_what_it_is_for() {
    let repo = TestRepo::plain(&[]);
    Finished::with_input(&mut repo.command("land", ["gate-worker"]), "hello\n").exits(2).says("gate.launcher");
}
