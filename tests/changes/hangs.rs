//! Merge drivers, filters and downloads that never end.

use super::{land, list, with_list};
use crate::support::{TestRepo, is_alive, wait_for, wait_until};

const HANG: &str = r#"sh -c 'echo $$ >"$SANDBOX/hung"; exec sleep 600'"#;

/// The branch `needy` is in the queue and needs both a driver and a filter, and `free` is behind it.
fn with_two_entries(settings: &str) -> TestRepo {
    let repo = with_list(settings);
    repo.commit_file(".gitattributes", "list merge=slow\n*.big filter=slow\n");
    land(&repo.branch("first").write("list", list(&[0])));
    repo.branch("needy").write("list", list(&[9])).write("a.big", "big").enqueue();
    repo.enqueue_all(&repo.quick_branches([("free", "")]));
    repo
}

fn hung_process(repo: &TestRepo) -> u32 {
    wait_for("the program to hang", || repo.sandbox.read("hung").trim().parse().ok())
}

#[test]
fn a_cancel_ends_a_driver_or_a_filter_and_the_others_land() {
    for key in ["merge.slow.driver", "filter.slow.smudge"] {
        let repo = with_two_entries("");
        repo.git(["config", key, HANG]);
        let runner = repo.spawn(["run"]);
        let hung = hung_process(&repo);
        repo.land(["cancel", "needy"]).success();
        runner.finish().success();
        assert_eq!(repo.landed(), ["first", "free"], "{key}");
        wait_until("the program to end", || !is_alive(hung));
    }
}

#[test]
fn a_driver_that_runs_over_holds_up_neither_enqueue_nor_the_others() {
    let repo = with_two_entries("timeout = '2s'");
    repo.git(["config", "merge.slow.driver", HANG]);
    repo.branch("late").write("list", list(&[5])).enqueue();
    let hung = hung_process(&repo);
    wait_until("the driver to end", || !is_alive(hung));
    repo.land(["cancel", "late"]).success();

    repo.land(["run"]).exits(4).says("timed out after 2s").says("merge.slow.driver");
    assert_eq!(repo.landed(), ["first", "free"]);
    assert_eq!(repo.entry("needy")["state"], "queued");
}

#[test]
fn a_checkout_that_runs_over_is_red() {
    let repo = with_two_entries("timeout = '2s'");
    repo.git(["config", "filter.slow.smudge", HANG]);
    repo.land(["try", "needy"]).exits(3).says("checkout timed out after 2s");
}

#[test]
fn a_clean_filter_that_runs_over_is_red() {
    let repo = with_two_entries("timeout = '2s'");
    repo.git(["config", "filter.slow.clean", &format!(r#"case "$PWD" in */slots/*) {HANG};; *) cat;; esac"#)]);
    repo.commit_file(".land.toml", "[gate]\ncommand = 'touch a.big'\ntimeout = '2s'\n");
    repo.land(["try", "needy"]).exits(3).says("timed out after 2s");
}

#[test]
fn a_submodule_whose_server_never_answers_holds_up_no_other_entry() {
    let repo = TestRepo::with_settings("timeout = '2s'");
    repo.sandbox.set_env("GIT_SSH_COMMAND", HANG);
    let needy =
        repo.branch("needy").write(".gitmodules", "[submodule \"lib\"]\npath = lib\nurl = server.invalid:lib\n");
    std::fs::create_dir(needy.path("lib")).unwrap();
    needy.git(["update-index", "--add", "--cacheinfo", &format!("160000,{},lib", "1".repeat(40))]);
    needy.git(["commit", "--quiet", "--message=Add a submodule"]);
    repo.enqueue_all(&["needy".into()]);
    repo.enqueue_all(&repo.quick_branches([("free", "")]));
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["free"]);
    repo.land(["show", "needy"]).says("timed out after 2s");
}
