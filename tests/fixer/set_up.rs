//! What `gate.setup` does in the fixer's checkout, and what keeps a fixer from starting.

use super::{FIX, MEND, bad_branch, events, fates, playing, second_of_two_sides, starts};
use crate::support::{Finished, TestRepo, wait_until};

#[test]
fn a_conflict_that_the_set_up_settles_is_part_of_the_repair() {
    let setup = "setup = 'if grep -q = lock; then echo both >lock; fi'";
    let repo = playing("git add lock", TestRepo::with_settings(&format!("{setup}\n{FIX}")));
    second_of_two_sides(&repo, "lock").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "lock").unwrap(), "both\n");
}

#[test]
fn a_set_up_that_hangs_is_ended_after_the_fixers_time() {
    let setup = "setup = 'if grep -q = notes; then sleep 999; fi'";
    let repo = playing(MEND, TestRepo::with_settings(&format!("{setup}\n{FIX}\ntimeout = '2s'")));
    second_of_two_sides(&repo, "notes").enqueue();
    repo.land(["run"]).success();
    assert!(!starts(&repo).is_empty());
}

#[test]
fn a_runner_that_cannot_gate_leaves_the_fixing_to_one_that_can() {
    let repo = playing(MEND, TestRepo::with_settings(&format!("needs_env = ['DATABASE']\n{FIX}")));
    let run = || Finished::of(repo.command("land", ["run"]).env("DATABASE", "db")).success();
    let overrides = repo.state_dir().join("config.toml");
    bad_branch(&repo, "bad").enqueue();
    std::fs::write(&overrides, "[fix]\nattempts = 0").unwrap();
    run();
    std::fs::remove_file(overrides).unwrap();

    repo.land(["run"]);
    assert_eq!(events(&repo, "fix_failed").len(), 0);
    run();
    assert_eq!(fates(&repo), ["bad rejected", "bad landed"]);
}

#[test]
fn a_red_base_with_an_empty_queue_does_not_strand_a_rejection() {
    let repo = playing(MEND, TestRepo::with_settings(&FIX.replace("0s", "1h")));
    repo.sandbox.set_env("LAND_FIRST_RETRY", "100ms");
    bad_branch(&repo, "bad").land(["enqueue", "--wait"]).exits(3);
    repo.sandbox.write("outage", "");
    repo.branch("good").write("good.txt", "").land(["enqueue", "--wait"]).exits(4);
    repo.land(["cancel", "good"]).success();
    repo.sandbox.remove("outage");
    std::fs::write(repo.state_dir().join("config.toml"), "[fix]\nafter = '1ms'").unwrap();
    wait_until("the repair has landed", || repo.landed() == ["bad"]);
}
