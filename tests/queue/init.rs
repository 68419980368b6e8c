//! From nothing to a first landing.

use serde_json::json;

use crate::support::{Place, Sandbox, TestRepo};

#[test]
fn init_then_enqueue_is_all_it_takes_and_init_is_safe_to_repeat() {
    let repo = TestRepo::plain(&["--initial-branch=trunk"]);
    repo.commit_file("Makefile", "test:\n\ttrue\n");
    let branch = repo.branch_from("topic", "trunk").write("a.txt", "a");
    let reply = branch.json(["init", "--gate", "test -e 'a.txt' && echo \"it's there\""]);
    assert_eq!((&reply["main"], &reply["wrote"]), (&json!("trunk"), &json!(repo.path(".land.toml"))));
    branch.land(["enqueue", "--wait"]).success();

    let (policy, staging) = (repo.read(".land.toml"), repo.rev("staging"));
    repo.land(["init", "--gate", "false"]).success().says("--gate has no effect");
    assert_eq!((repo.read(".land.toml"), repo.rev("staging")), (policy, staging));
}

#[test]
fn with_no_tests_it_says_what_to_type_and_writes_nothing() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("package.json", r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#);
    repo.land(["init"]).exits(2).says("land init --gate");
    repo.land_json(["init", "--gate", " "]).fails_with(2, "no_gate");
    repo.land_json(["init", "--gate", "true", "--main", "missing"]).fails_with(2, "no_main");
    repo.land_json(["init", "--gate", "true", "--staging", "main"]).fails_with(2, "bad_branch");
    repo.land_json(["status"]).fails_with(2, "no_gate");
    repo.land_json(["enqueue"]).fails_with(2, "no_gate");
    assert!(!repo.path(".land.toml").exists() && !repo.state_dir().exists());
    assert_eq!(repo.git(["branch", "--format=%(refname)"]), "refs/heads/main");
}

#[test]
fn a_staging_that_differs_from_main_is_adopted_only_by_name() {
    let repo = TestRepo::plain(&[]);
    repo.quick_branches([("staging", "deployed")]);
    let theirs = repo.rev("staging");
    repo.land_json(["init", "--gate", "true"]).fails_with(2, "staging_exists");
    assert!(!repo.path(".land.toml").exists());
    repo.land(["init", "--gate", "true", "--staging", "staging"]).success();
    assert_eq!(repo.rev("staging"), theirs);
}

#[test]
fn main_and_staging_can_have_other_names() {
    let repo = TestRepo::plain(&[]);
    repo.git(["branch", "develop"]);
    repo.land(["init", "--gate", "true", "--main", "develop", "--staging", "next"]).success();
    repo.branch("topic").write("a.txt", "a").land(["enqueue", "--wait"]).success();
    assert_eq!(repo.rev("next"), repo.rev("topic"));
    assert_eq!(repo.json(["status"])["main"]["branch"], "develop");
}

#[test]
fn no_repository_no_commits_and_an_old_git_are_named() {
    let place = Place::new(&Sandbox::new(), "empty");
    place.land_json(["init"]).fails_with(2, "no_repository");
    place.land_json(["-C", "missing", "status"]).fails_with(2, "no_repository");
    place.git(["init"]);
    place.land_json(["init", "--gate", "true"]).fails_with(2, "no_commits");

    let repo = TestRepo::new();
    repo.quick_branches([("topic", "")]);
    repo.sandbox.install_program(
        "git",
        r#"[ "$1" = version ] || [ "$1" = --version ] && echo 'git version 2.30.2' || exit 129"#,
    );
    for command in [&["init"][..], &["run"], &["enqueue", "topic"]] {
        repo.land_json(command).fails_with(2, "git_too_old");
    }
}
