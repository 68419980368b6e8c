//! `land build-lock`.

use std::os::unix::process::ExitStatusExt;

use nix::sys::signal::Signal;

use crate::support::{Background, Finished, Place, Sandbox, TestRepo, is_alive, wait_for, wait_until};

fn no_repository() -> Place {
    Place::new(&Sandbox::new(), "folder")
}

/// Notes its name in `order`, then waits for the file `NAME.go`. Returns once it is in line.
fn join(place: &Place, flags: &[&str], name: &str) -> Background {
    let script = format!("echo {name} >>\"$SANDBOX/order\"; until [ -e \"$SANDBOX/{name}.go\" ]; do sleep 0.02; done");
    let wrapper = place.spawn([&["build-lock"], flags, &["--", "sh", "-c", &script]].concat());
    wait_until("it runs or waits", || order(place).contains(name) || wrapper.stderr().contains("in line"));
    wrapper
}

fn order(place: &Place) -> String {
    place.sandbox.read("order").replace('\n', "")
}

fn let_go(place: &Place, name: &str) {
    place.sandbox.write(&format!("{name}.go"), "");
}

#[test]
fn input_output_and_exit_status_pass_through() {
    let place = no_repository();
    let mut command =
        place.command("land", ["build-lock", "--", "sh", "-c", "cat; echo \"$1\" >&2; exit 42", "sh", "--json"]);
    let finished = Finished::with_input(&mut command, "in").exits(42);
    assert_eq!((finished.stdout.as_str(), finished.stderr.as_str()), ("in", "--json\n"));
    place.land(["build-lock", "--", "no-such-program"]).exits(127).says("no-such-program");
    assert_eq!(place.land(["build-lock", "sh", "-c", "kill $$"]).status.signal(), Some(15));
    place.land_json(["build-lock", "--name", "../up", "true"]).fails_with(2, "bad_lock_name");
    place.land_json(["build-lock", "--slots", "0", "true"]).fails_with(2, "usage");
}

#[test]
fn signals_reach_the_command() {
    let place = no_repository();
    let wrapper =
        place.spawn(["build-lock", "sh", "-c", "trap 'exit 7' TERM; echo ready; while :; do sleep 0.02; done"]);
    wait_until("it is ready", || wrapper.stdout().contains("ready"));
    wrapper.signal(Signal::SIGTERM);
    wrapper.finish().exits(7);
}

#[test]
fn turns_are_first_come_first_served_and_a_dead_waiter_is_skipped() {
    let place = no_repository();
    let mut line: Vec<Background> = ["A", "B", "C", "D", "E"].iter().map(|name| join(&place, &[], name)).collect();
    assert!(line[2].stderr().contains("number 2 in line; held by sh -c"), "{}", line[2].stderr());
    let status = place.json(["build-lock", "--status"]);
    let count = |role: &str| status["locks"][0][role].as_array().unwrap().len();
    assert_eq!((count("holders"), count("waiters")), (1, 4));
    drop(line.remove(2));
    ["E", "D", "B", "A"].iter().for_each(|name| let_go(&place, name));
    line.into_iter().for_each(|wrapper| drop(wrapper.finish().success()));
    assert_eq!(order(&place), "ABDE");
    place.land(["build-lock", "--status"]).success().says("nobody");
}

#[test]
fn slots_let_several_run_and_names_are_separate() {
    let place = no_repository();
    let _line = ["A", "B", "C"].map(|name| join(&place, &["--slots", "2"], name));
    let _other = join(&place, &["--name", "other"], "X");
    assert_eq!(order(&place), "ABX");
    let_go(&place, "B");
    wait_until("the third has its turn", || order(&place) == "ABXC");
}

#[test]
fn a_killed_wrappers_lock_lasts_as_long_as_its_command() {
    let place = no_repository();
    drop(join(&place, &[], "A"));
    let _waiter = join(&place, &[], "B");
    assert_eq!(order(&place), "A");
    let_go(&place, "A");
    wait_until("the waiter has its turn", || order(&place) == "AB");
}

#[test]
fn a_daemon_left_behind_holds_nothing() {
    let place = no_repository();
    let daemon = place.land(["build-lock", "sh", "-c", "sleep 999 & echo $!"]).success().stdout;
    assert_eq!(place.land(["build-lock", "true"]).success().stderr, "");
    assert!(is_alive(daemon.trim().parse().unwrap()));
}

#[test]
fn nested_use_does_not_deadlock() {
    let place = no_repository();
    place.land(["build-lock", "land", "build-lock", "--name", "inner", "land", "build-lock", "true"]).success();
    place.land(["build-lock", "sh", "-c", "unset LAND_BUILD_LOCK; land build-lock true"]).success();

    let repo = TestRepo::with_policy("[gate]\ncommand = 'land build-lock -- true'");
    repo.quick_branches([("topic", "")]);
    repo.land(["build-lock", "land", "enqueue", "--wait", "topic"]).success();
}

#[test]
fn a_gates_wait_for_the_lock_does_not_count_toward_its_time_out() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'land build-lock -- true'\ntimeout = '2s'");
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    let _holder = join(&repo, &[], "A");
    let runner = repo.spawn(["run"]);
    let has_waiter = || repo.json(["build-lock", "--status"])["locks"][0]["waiters"][0]["pid"].as_u64();
    let (waiter, began) = (wait_for("the gate waits", has_waiter), std::time::Instant::now());
    wait_until("the time-out has gone by", || began.elapsed().as_millis() > 2500);
    assert_eq!(has_waiter(), Some(waiter));
    let_go(&repo, "A");
    runner.finish().success();
    assert_eq!(repo.landed(), ["topic"]);
}

#[test]
fn a_holder_that_waits_for_the_queue_lets_its_gate_through() {
    for waiter in ["land wait", "land try other"] {
        let repo = TestRepo::with_policy(
            "[gate]\ncommand = 'until [ -e $SANDBOX/held ]; do sleep 0.02; done; land build-lock -- true'",
        );
        repo.quick_branches([("topic", ""), ("other", "")]);
        repo.land(["enqueue", "topic"]).success();
        wait_until("the gate runs", || repo.json(["status"])["runs"][0].is_object());
        repo.spawn(["build-lock", "--", "sh", "-c", &format!("touch $SANDBOX/held; {waiter}")]).finish().success();
        repo.land(["wait", "topic"]).success();
    }
}

#[test]
fn a_command_that_cannot_start_is_told_as_json_when_asked() {
    no_repository().land(["--json", "build-lock", "--", "no-such-program"]).fails_with(127, "command_not_found");
}

#[test]
fn gates_that_borrow_a_lock_take_turns_with_the_lenders_own() {
    let build = r#"echo in >>"$SANDBOX/order"; until [ -e "$SANDBOX/gate.go" ]; do sleep 0.02; done; echo out >>"$SANDBOX/order""#;
    let repo = TestRepo::with_policy(&format!(
        "[gate]\nslots = 2\ncommand = ['land', 'build-lock', '--', 'sh', '-c', '{build}']"
    ));
    repo.quick_branches([("tried", ""), ("queued", "")]);
    let lender = repo.spawn(["build-lock", "--", "land", "try", "tried"]);
    wait_until("the lender's gate builds", || order(&repo) == "in");
    repo.land(["enqueue", "queued"]).success();
    wait_until("the other gate waits", || {
        repo.land(["show", "queued", "--log"]).stdout.contains("waiting for the lock")
    });
    let_go(&repo, "gate");
    lender.finish().success();
    repo.land(["wait", "queued"]).success();
    assert_eq!(order(&repo), "inoutinout");
}
