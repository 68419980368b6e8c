//! The verdict does not depend on who started the runner.

use super::{count_events, good_branch, retrying_after, wait_for_sleeper};
use crate::support::{Finished, Place, TestRepo, is_alive, wait_until};

const NEEDS: &str = "needs_env = ['DATABASE_URL']";

fn with_url(place: &Place, url: &str, line: &str) -> Finished {
    Finished::of(place.command("land", line.split(' ')).env("DATABASE_URL", url))
}

#[test]
fn a_starter_without_a_needed_variable_gates_nothing_and_leaves_the_queue_to_one_that_has_it() {
    let repo = TestRepo::with_settings(NEEDS);
    let branch = good_branch(&repo, "a");
    branch.land(["enqueue"]).success().says("DATABASE_URL").says("land install");
    let sleeper = wait_for_sleeper(&repo);
    assert_eq!(repo.json(["status"])["paused"]["reason"], "gate_unavailable");
    // The gate gets neither of these two values.
    with_url(&branch, "", "wait").exits(4).says("DATABASE_URL");
    with_url(&branch, &format!("sqlite:{}", branch.path("db").display()), "run").exits(4).says("DATABASE_URL");
    branch.land_json(["try"]).fails_with(4, "gate_unavailable");
    branch.land(["doctor"]).exits(3).says("DATABASE_URL");
    assert!(repo.gate_runs().is_empty());

    with_url(&branch, "postgres://hunter2", "wait").success();
    assert!(repo.json(["status"])["paused"].is_null());
    wait_until("the sleeper has ended", || !is_alive(sleeper));
    let stored = Finished::of(&mut repo.command("grep", ["-rls", "hunter2", ".", "../cache"]));
    assert_eq!(stored.stdout, "");
}

#[test]
fn a_sleeper_that_can_gate_is_woken_and_not_replaced_by_a_starter_that_cannot() {
    let repo = retrying_after("1h", NEEDS);
    repo.sandbox.write("outage", "");
    with_url(&good_branch(&repo, "a"), "db", "enqueue").success();
    wait_for_sleeper(&repo);
    repo.sandbox.remove("outage");
    good_branch(&repo, "b").land(["enqueue"]).success();
    wait_until("both have landed", || repo.landed().len() == 2);
    assert_eq!(count_events(&repo, "paused"), 1);
}

#[test]
fn a_runner_that_cannot_gate_gives_up_the_lease_to_one_that_can() {
    let repo = TestRepo::with_settings(NEEDS);
    let watcher = repo.spawn(["run", "--watch"]);
    wait_until("it has the lease", || repo.runner_pid() == Some(watcher.pid()));
    good_branch(&repo, "a").land(["enqueue", "--wait"]).exits(4);
    assert_eq!(repo.runner_pid(), Some(watcher.pid()));
    with_url(&repo, "db", "wait").success();
    assert_eq!(repo.landed(), ["a"]);
    watcher.finish().exits(4);
}

#[test]
fn a_starter_that_cannot_use_the_cache_says_how_to_go_on() {
    let repo = TestRepo::new();
    let branch = good_branch(&repo, "a");
    let mut sandboxed = branch.command("land", ["enqueue", "--wait"]);
    Finished::of(sandboxed.env("LAND_CACHE_DIR", repo.path("README/cache"))).exits(4).says("outside the sandbox");
    branch.land(["wait"]).success();
}

#[test]
fn the_env_file_is_read_for_each_run_between_the_starters_variables_and_the_policys() {
    let repo = TestRepo::with_policy(&format!(
        r#"[gate]
        command = 'echo "$DATABASE_URL,$FIXED,$CI,$PYTHONPATH,$CARGO_TARGET_DIR" >"$SANDBOX/seen"'
        env_file = ".env.test"
        env = {{ FIXED = "policy" }}
        {NEEDS}"#
    ));
    let branch = good_branch(&repo, "a");
    branch.save(".env.test", "DATABASE_URL=the branch's\n");
    branch.land(["enqueue", "--wait", "--allow-dirty"]).exits(4).says("repo/.env.test");
    repo.save(".env.test", "A=1\nDATABASE_URL='hunter2\n");
    assert!(!repo.land(["wait"]).exits(4).says("line 2").stderr.contains("hunter2"));

    let others =
        format!("FIXED=file\r\nCI=false\r\nPYTHONPATH={}\r\nCARGO_TARGET_DIR=/shared\r\n", repo.root.display());
    repo.save(".env.test", format!("\u{feff}DATABASE_URL=\"first $(id)\"\r\n{others}"));
    with_url(&repo, "starter", "wait").success();
    assert_eq!(repo.sandbox.read("seen"), "first $(id),policy,true,,\n");
    repo.save(".env.test", "DATABASE_URL=second");
    repo.land(["promote"]).success();
    assert_eq!(repo.sandbox.read("seen"), "second,policy,true,,\n");
}

#[test]
fn a_value_in_needs_env_is_refused() {
    let repo = TestRepo::new();
    repo.commit_file(".land.toml", repo.read(".land.toml") + "needs_env = ['URL=x']\n");
    repo.land(["run"]).exits(2).says("names of variables alone");
}
