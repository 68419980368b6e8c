//! What a gate finds around it, and which checks run.

use crate::support::{Finished, TestRepo};

/// Lands a branch that writes one file, and says whether the gate let it.
fn lands(repo: &TestRepo, name: &str, file: &str, content: &str) -> bool {
    repo.branch_from(name, "staging").write(file, content).enqueue();
    repo.land(["run"]).success();
    repo.entry(name)["state"] == "landed"
}

#[test]
fn the_gate_runs_at_the_candidate_with_its_variables_and_none_that_point_elsewhere() {
    let repo = TestRepo::with_policy(
        r#"[gate]
        command = 'env >"$SANDBOX/env"; cat >"$SANDBOX/stdin"; git rev-parse HEAD --show-toplevel >"$SANDBOX/place"'
        env = { CHOSEN = "policy" }"#,
    );
    let branch = repo.branch("topic").write("a.txt", "a");
    let mut command = branch.command("land", ["enqueue", "--wait"]);
    let path = format!("{}:{}", branch.path(".venv/bin").display(), std::env::var("PATH").unwrap());
    command.env("PATH", path).env("VIRTUAL_ENV", branch.path(".venv")).env("CARGO_TARGET_DIR", "/common/target");
    command.env("LAND_AGENT", "someone").env("LAND_OVERRIDE", "why not").env("CHOSEN", "caller").env("KEPT", "yes");
    let inside = branch.path("x").display().to_string();
    command.env("LOCAL_URL", format!("sqlite://{inside}")).env("FAR_URL", "postgres://localhost:5432/x");
    command.env("PERL5LIB", format!("{inside}:/opt/perl:")).env("PYTHONPATH", format!("src:{inside}"));
    Finished::with_input(&mut command, "not for the gate").success();

    let environment = repo.sandbox.read("env");
    let value =
        |name: &str| environment.lines().find_map(|line| line.strip_prefix(&format!("{name}="))).map(str::to_owned);
    let expected = [("LAND_COMMIT", branch.head()), ("LAND_BASE", repo.rev("main")), ("LAND_BRANCHES", "topic".into())];
    expected.into_iter().for_each(|(name, wanted)| assert_eq!(value(name), Some(wanted)));
    for (name, wanted) in [
        ("LAND_SLOT", "0"),
        ("CHOSEN", "policy"),
        ("KEPT", "yes"),
        ("PYTHONPATH", "src"),
        ("PERL5LIB", "/opt/perl:"),
        ("FAR_URL", "postgres://localhost:5432/x"),
    ] {
        assert_eq!(value(name).as_deref(), Some(wanted));
    }
    for name in ["VIRTUAL_ENV", "CARGO_TARGET_DIR", "LAND_AGENT", "LAND_OVERRIDE", "LOCAL_URL"] {
        assert_eq!(value(name), None, "{name}");
    }
    assert!(!value("PATH").unwrap().contains(".venv"));
    assert_eq!(repo.sandbox.read("stdin"), "");
    assert!(repo.sandbox.read("place").starts_with(&format!(
        "{}\n{}",
        branch.head(),
        repo.sandbox.path("cache").display()
    )));
}

#[test]
fn checks_run_in_order_where_their_paths_apply_and_stop_at_the_first_red() {
    let check = |name: &str, paths: &str| {
        format!(
            "[[gate.checks]]\nname = '{name}'\n{paths}\ncommand = 'echo {name} >>$SANDBOX/ran; test ! -e {name}.red'\n"
        )
    };
    let repo =
        TestRepo::with_policy(&[check("lint", ""), check("web", "paths = ['web/**']"), check("unit", "")].concat());
    let ran = |name, file| {
        repo.sandbox.write("ran", "");
        lands(&repo, name, file, "");
        repo.sandbox.read("ran").replace('\n', " ")
    };
    assert_eq!(ran("core", "core.txt"), "lint unit ");
    assert_eq!(ran("page", "web/deep/page.txt"), "lint web unit ");
    assert!(ran("sloppy", "lint.red").starts_with("lint lint "));
    assert_eq!(repo.entry("page")["checks"], serde_json::json!(["lint", "web", "unit"]));
}

#[test]
fn an_array_runs_without_a_shell() {
    let repo = TestRepo::with_policy("[gate]\ncommand = ['test', '-e', '$odd name;']");
    assert!(lands(&repo, "topic", "$odd name;", ""));
}

#[test]
fn a_slot_keeps_what_the_policy_names_and_is_set_up_again_only_when_inputs_change() {
    let repo = TestRepo::with_policy(
        r#"[gate]
        setup = 'echo setup >>$SANDBOX/ran; mkdir -p cache'
        setup_inputs = ["deps.lock"]
        keep = ["cache"]
        command = 'test ! -e litter && touch litter && echo x >>cache/runs && echo $(wc -l <cache/runs) >>$SANDBOX/ran'"#,
    );
    assert!(lands(&repo, "one", ".gitignore", "cache/\n"));
    assert!(lands(&repo, "two", "a.txt", ""));
    assert!(lands(&repo, "three", "deps.lock", "new"));
    assert_eq!(repo.sandbox.read("ran"), "setup\n1\n2\nsetup\n3\n");
}

#[test]
fn a_gate_that_rewrites_tracked_files_is_red_unless_they_are_listed() {
    let repo = TestRepo::with_policy(
        "[gate]\ncommand = 'sed -i.old s/ugly/neat/ README *.snap; true'\nmay_modify = ['*.snap']",
    );
    assert!(lands(&repo, "snapshot", "a.snap", "ugly"));
    assert!(!lands(&repo, "source", "README", "ugly"));
    repo.land(["show", "source"]).success().says("may_modify: README");
    assert_eq!(repo.file_on("staging", "a.snap").unwrap(), "ugly");
}

#[test]
fn ignored_files_that_the_policy_names_are_copied_in() {
    let repo =
        TestRepo::with_policy("[gate]\ncommand = 'grep -q token .env && test ! -e other'\n[worktree]\ncopy = ['.env']");
    repo.commit_file(".gitignore", ".env\nother\n");
    repo.save(".env", "token");
    repo.save("other", "");
    assert!(lands(&repo, "topic", "a.txt", ""));
}

#[test]
fn a_slot_that_lost_its_git_folder_is_rebuilt_and_no_parent_repository_is_touched() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'pwd >$SANDBOX/slot'");
    let outer = repo.at(&repo.sandbox.root);
    outer.git(["init", "--quiet"]);
    outer.commit_file("precious.txt", "committed");
    outer.save("precious.txt", "edited");
    assert!(lands(&repo, "one", "a.txt", ""));
    std::fs::remove_dir_all(format!("{}/.git", repo.sandbox.read("slot").trim())).unwrap();
    assert!(lands(&repo, "two", "b.txt", ""));
    std::fs::remove_dir_all(repo.sandbox.path("cache")).unwrap();
    assert!(lands(&repo, "three", "c.txt", ""));
    assert_eq!(outer.read("precious.txt"), "edited");
    assert_eq!(repo.git(["worktree", "list"]).matches("land-scratch").count(), 0);
}

#[test]
fn a_check_that_hides_its_edit_from_git_is_red_all_the_same() {
    for flag in ["--skip-worktree", "--assume-unchanged"] {
        let repo =
            TestRepo::with_policy(&format!("[gate]\ncommand = 'git update-index {flag} README; echo good >README'"));
        repo.branch("topic").write("README", "bad").land(["try"]).exits(3).says("changed tracked files");
    }
}
