//! Whatever happens to a launcher or its job, nobody is blamed and nothing lands ungated.

use land_runner::text::sha256_hex;
use nix::sys::signal::Signal;

use super::far::{Far, far_repo};
use crate::support::{TestRepo, is_alive, signal, wait_until};

fn red_runs(repo: &TestRepo) -> i64 {
    repo.database().query_row("SELECT count(*) FROM runs WHERE result = 'red'", [], |row| row.get(0)).unwrap()
}

#[test]
fn four_failures_in_a_row_pause_the_queue_and_blame_nobody() {
    let repo = far_repo("");
    repo.on_launch(1, r#"worker | tee "$SANDBOX/old-green""#);
    repo.branch("other").write("b.txt", "b").land(["try"]).success();

    let old = "land 0.0.1 (protocol 0)";
    let hello = format!("@land-frame 0 version {} {}\n{old}", old.len(), &sha256_hex(old)[..16]);
    repo.on_launch(2, &format!("echo '{hello}'; cat >/dev/null"));
    repo.on_launch(3, r#"worker | while IFS= read -r line; do case $line in *Verdict*) kill $$; exit;; esac; printf '%s\n' "$line"; done"#);
    repo.on_launch(4, r#"cat "$SANDBOX/old-green"; cat >/dev/null"#);
    repo.on_launch(5, "echo 'no route to buildbox' >&2; exit 255");
    repo.branch("feature").write("a.txt", "a").enqueue();
    repo.land(["run"]).exits(4).says("exited with status 255").says("no route to buildbox");

    assert_eq!(repo.json(["status"])["paused"]["reason"], "gate_unavailable");
    assert_eq!((repo.in_state("queued"), repo.rev("staging")), (vec!["feature".to_owned()], repo.rev("main")));
    let log = repo.last_log();
    for cause in ["the worker is land 0.0.1", "the stream was cut", "about another tree"] {
        assert!(log.contains(cause), "no {cause:?} in {log}");
    }
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.launches().len(), red_runs(&repo)), (vec!["feature".to_owned()], 6, 0));
}

#[test]
fn a_green_from_a_launcher_that_then_fails_does_not_count() {
    let repo = far_repo("");
    repo.on_launch(1, "(worker); exit 1");
    repo.branch("feature").write("a.txt", "a").land(["try"]).success();
    assert_eq!(repo.gate_runs().len(), 2);
}

#[test]
fn a_job_whose_gate_is_signalled_before_its_worker_is_not_red() {
    let repo = far_repo("");
    repo.hold_gate();
    repo.branch("feature").write("a.txt", "a").enqueue();
    let runner = repo.spawn(["run"]);
    let (gate, worker) = (repo.wait_for_gate(1).pid, repo.launches()[0]);
    signal(gate, Signal::SIGTERM);
    while is_alive(gate) {
        std::thread::yield_now();
    }
    signal(worker, Signal::SIGTERM);
    repo.release_gate();
    runner.finish().success();
    assert_eq!((repo.landed().len(), repo.launches().len(), red_runs(&repo)), (1, 2, 0));
    assert!(repo.last_log().contains("ended by a signal"), "{}", repo.last_log());
}

#[test]
fn a_gate_that_is_killed_alone_is_red() {
    let repo = TestRepo::plain(&[]).launched("command = 'kill -s KILL $$'");
    repo.branch("feature").write("a.txt", "a").land(["try"]).exits(3).says("was killed by SIGKILL");
}

#[test]
fn a_node_that_falls_silent_is_given_up() {
    let repo = far_repo("");
    repo.sandbox.set_env("LAND_LAUNCHER_PATIENCE", "3s");
    repo.sandbox.write("hold-1", "");
    let attempt = repo.branch("feature").write("a.txt", "a").spawn(["try"]);
    let gate = repo.wait_for_gate(1).pid;
    signal(repo.launches()[0], Signal::SIGSTOP);
    attempt.finish().success();
    assert!(repo.last_log().contains("nothing has come through for 3s"), "{}", repo.last_log());
    wait_until("the lost gate has ended", || !is_alive(gate));
}

#[test]
fn a_cancel_ends_a_waiting_job_and_a_running_one() {
    let repo = far_repo("");
    repo.on_launch(1, "exec sleep 999");
    repo.hold_gate();
    for (name, launches) in [("waiting", 1), ("running", 2)] {
        repo.branch(name).write("a.txt", name).enqueue();
        let runner = repo.spawn(["run"]);
        wait_until("it is launched", || repo.launches().len() == launches && repo.gate_runs().len() == launches - 1);
        repo.land(["cancel", name]).success();
        runner.finish().success();
        wait_until("the job has ended", || repo.sandbox.processes().is_empty());
    }
    assert_eq!((repo.launches().len(), repo.rev("staging")), (2, repo.rev("main")));
}

#[test]
fn the_far_job_ends_with_a_killed_runner() {
    let repo = far_repo("");
    repo.hold_gate();
    repo.branch("feature").write("a.txt", "a").enqueue();
    let runner = repo.spawn(["run"]);
    let gate = repo.wait_for_gate(1).pid;
    runner.signal(Signal::SIGKILL);
    wait_until("the job has ended", || !is_alive(gate) && !is_alive(repo.launches()[0]));
    repo.release_gate();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["feature"]);
}

#[test]
fn a_worker_whose_objects_are_lost_starts_afresh() {
    let repo = far_repo("");
    let branch = repo.branch("feature").write("a.txt", "a");
    branch.land(["try"]).success();
    repo.on_launch(2, r#"find "$SANDBOX/far" -name 'pack-*' -exec rm -f {} +; worker"#);
    branch.write("b.txt", "b").land(["try"]).success();
    assert_eq!((repo.launches().len(), red_runs(&repo)), (3, 0));
}

#[test]
fn a_damaged_file_on_a_worker_is_not_the_candidates_fault() {
    let repo = far_repo("");
    let branch = repo.branch("feature").write("a.txt", "a");
    branch.land(["try"]).success();
    // The commits stay readable, so this shows only once a new slot wants the file.
    let blob = repo.rev("main:README");
    repo.on_launch(
        2,
        &format!(
            r#"cd "$(find "$SANDBOX/far" -name repository)"
            mv .git/objects/pack packs; cat packs/*.pack | git unpack-objects -q; find "$SANDBOX/far" -name slots -prune -exec rm -rf {{}} +
            object=.git/objects/{}/{}; head -c 20 $object >cut; mv -f cut $object; worker"#,
            &blob[..2],
            &blob[2..]
        ),
    );
    branch.write("b.txt", "b").land(["try"]).success();
    assert!(repo.last_log().contains("its repository is damaged"), "{}", repo.last_log());
    assert_eq!(red_runs(&repo), 0);
}
