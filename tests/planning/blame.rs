//! A car is rejected only for what is its own doing.

use super::{backlog, gate_after, trains};
use crate::support::TestRepo;

#[test]
fn a_lone_bad_car_is_red_then_staging_is_green_then_it_is_red_again() {
    for (retries, expected) in [(0, &["c0", ""][..]), (2, &["c0", "", "c0", "c0"])] {
        let repo = TestRepo::with_settings(&format!("retries = {retries}"));
        backlog(&repo, 1, &[0]);
        repo.land(["run"]).success();
        assert_eq!(trains(&repo), expected);
        assert_eq!(repo.entry("c0")["reason"], "gate");
    }
}

#[test]
fn a_flake_in_any_run_that_would_be_green_rejects_no_good_car() {
    // Without a flake: c0 c1 c2, c0, c1, c2, c1.
    for flake in [2, 4] {
        let repo = TestRepo::new();
        backlog(&repo, 3, &[1]);
        repo.sandbox.write(&format!("flake-{flake}"), "");
        repo.land(["run"]).success();
        assert_eq!(repo.landed(), ["c0", "c2"], "{:?}", trains(&repo));
        assert_eq!(repo.rejected(), ["c1"]);
    }
}

#[test]
fn a_database_that_goes_down_in_the_middle_of_a_search_blames_nobody() {
    let repo = TestRepo::with_policy(&format!(
        "[gate]\n{}",
        gate_after(r#"if [ "$(grep -cs . "$SANDBOX/runs")" = 2 ]; then touch "$SANDBOX/outage"; fi"#)
    ));
    backlog(&repo, 4, &[3]);
    assert_eq!(repo.land_json(["run"]).exits(4).json()["ok"], false);
    assert_eq!((repo.rejected().len(), &repo.json(["status"])["paused"]["reason"]), (0, &"base_red".into()));

    repo.sandbox.remove("outage");
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["c0", "c1", "c2"]);
    assert_eq!(repo.rejected(), ["c3"]);
}

#[test]
fn a_gate_that_is_not_installed_pauses_the_queue_and_says_why() {
    for command in [r#""no-such-tester --all""#, r#"["no-such-tester", "--all"]"#] {
        let repo = TestRepo::with_policy(&format!("[gate]\ncommand = {command}\n"));
        let names = backlog(&repo, 1, &[]);
        repo.land(["run"]).exits(4).says("no-such-tester");
        assert_eq!((repo.in_state("queued"), repo.rev("staging")), (names.clone(), repo.rev("main")));

        repo.sandbox.install_program("no-such-tester", "true");
        repo.land(["run"]).success();
        assert_eq!(repo.landed(), names);
    }
}

#[test]
fn a_branch_that_breaks_the_script_or_its_setup_or_gets_the_gate_killed_is_rejected_alone() {
    let breakages = [
        ("test.sh", "no-such-tester", "status 127"),
        ("setup.sh", "exit 3", "gate.setup exited with status 3"),
        ("test.sh", "kill -KILL $$", "KILL"),
    ];
    for (file, script, cause) in breakages {
        let repo = TestRepo::plain(&[]);
        ["test.sh", "setup.sh"].into_iter().for_each(|name| repo.save(name, "true"));
        repo.commit_all("Add the scripts");
        let repo =
            repo.managed("[gate]\ncommand = ['sh', 'test.sh']\nsetup = 'sh setup.sh'\nsetup_inputs = ['setup.sh']");
        repo.branch("breaker").write(file, script).enqueue();
        let names = backlog(&repo, 1, &[]);
        repo.land(["run"]).success().says(cause);
        assert_eq!((repo.landed(), &repo.entry("breaker")["reason"]), (names, &"gate".into()));
    }
}

const WEB_CHECK: &str = "[[gate.checks]]\nname = 'web'\npaths = ['web/**']\ncommand = '! grep -rq broken web'";

#[test]
fn a_check_limited_by_paths_that_is_red_on_staging_blames_nobody() {
    let repo = TestRepo::with_settings(WEB_CHECK);
    repo.commit_file("web/old", "broken");
    repo.git(["branch", "--force", "staging", "main"]);
    repo.branch("page").write("web/page", "fine").enqueue();
    repo.land(["run"]).exits(4).says("the check \"web\"");
    assert_eq!(repo.in_state("queued"), ["page"]);
}

#[test]
fn a_green_that_skipped_the_failed_check_does_not_clear_the_machine() {
    let repo = TestRepo::with_settings(&format!("retries = 0\n{WEB_CHECK}\n[train]\nmax_cars = 1"));
    repo.branch("first").write("web/first", "fine").enqueue();
    repo.branch("page").write("web/page", "broken").enqueue();
    backlog(&repo, 2, &[]);
    repo.land(["run"]).success();
    assert_eq!(trains(&repo), ["first", "page", "c0", "", "c1"], "nor does the suspect wait for an empty queue");
    assert_eq!(repo.rejected(), ["page"]);
}

#[test]
fn a_poisoned_build_cache_is_wiped_before_anyone_is_blamed_for_it() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file(".gitignore", "/poison\n");
    let gate = gate_after("if grep -qs BAD c1.txt; then touch poison; fi\nif [ -e poison ]; then exit 1; fi");
    let repo = repo.managed(&format!("[gate]\n{gate}\nretries = 0\nkeep = ['poison']"));
    backlog(&repo, 3, &[1]);
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["c0", "c2"]);
    assert_eq!(repo.rejected(), ["c1"]);
}
