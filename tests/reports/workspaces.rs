//! A policy whose checks all have `paths`.

use crate::support::TestRepo;

/// Each check notes that it has started, runs `then`, and is red if its folder has the word BAD.
fn workspace(settings: &str, then: &str) -> TestRepo {
    let check = |name: &str| {
        format!(
            "[[gate.checks]]\nname = '{name}'\npaths = ['{name}']\n\
             command = 'echo {name} >>$SANDBOX/started; {then}; ! git grep -w BAD -- {name}'\n"
        )
    };
    TestRepo::with_policy(&format!("[gate]\n{settings}\n{}{}", check("api"), check("web")))
}

#[test]
fn a_file_that_no_check_covers_runs_them_all() {
    let repo = workspace("", "true");
    for (branch, file, checks) in [("one", "web/a", "web\n"), ("two", "shared.txt", "api\nweb\n")] {
        repo.sandbox.write("started", "");
        repo.branch(branch).write(file, "fine").enqueue();
        repo.land(["run"]).success();
        assert_eq!(repo.sandbox.read("started"), checks);
    }
    assert_eq!(repo.landed(), ["one", "two"]);
}

#[test]
fn the_checks_of_one_train_run_side_by_side_in_free_slots() {
    let until_both_have_started = "until [ $(sort -u $SANDBOX/started | wc -l) -eq 2 ]; do sleep 0.02; done";
    let repo = workspace("slots = 2\ntimeout = '60s'", until_both_have_started);
    repo.branch("both").write("api/a", "fine").write("web/a", "fine").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("both")["checks"], serde_json::json!(["api", "web"]));
    assert_eq!(repo.sandbox.read("started").lines().count(), 2);
    repo.land(["show", "both", "--log"]).says("[land] api: ").says("[land] web: ");

    for red in ["api", "web"] {
        let branch = repo.branch(red).write("shared.txt", red).write(&format!("{red}/b"), "BAD");
        branch.land(["try"]).exits(3).says(&format!("the check \"{red}\" exited")).says(&format!("{red}/b:BAD"));
    }
}
