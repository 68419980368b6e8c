//! The hooks that were there before. `tests/interop/hooks` has the real hook managers.

use std::os::unix::fs::symlink;

use super::{assert_guarded, push, snapshot, with_origin};
use crate::support::TestRepo;

const RECORDER: &str = r#"{ echo "${0##*/} $*"; cat; } >>"$SANDBOX/calls"; [ ! -e "$SANDBOX/veto" ]"#;

/// What the project's own hook sees of one push.
fn calls_of_a_push(repo: &TestRepo) -> String {
    repo.sandbox.write("calls", "");
    repo.git(["push", "--quiet", "origin", "main:one", "main:two"]);
    repo.at("../origin.git").git(["branch", "-D", "one", "two"]);
    repo.sandbox.read("calls")
}

/// Installing changes nothing for the own hook, and uninstalling leaves no trace.
#[track_caller]
fn assert_chained(repo: &TestRepo) {
    let (before, calls) = (snapshot(repo), calls_of_a_push(repo));
    assert_eq!(calls.lines().count(), 3, "{calls}");
    repo.land(["install", "git"]).success();
    assert_eq!(repo.json(["install", "git"])["changes"], serde_json::json!([]));
    assert_eq!(calls_of_a_push(repo), calls);
    assert_guarded(repo);
    repo.sandbox.write("veto", "");
    push(repo, "main:other").exits(1);
    repo.land(["uninstall", "git"]).success();
    assert_eq!(repo.json(["uninstall", "git"])["changes"], serde_json::json!([]));
    assert_eq!(snapshot(repo), before);
}

#[test]
fn a_hook_keeps_its_name_arguments_input_and_neighbours() {
    let repo = with_origin();
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-push"), r#". "$(dirname "$0")/lib/record""#);
    repo.save(".git/hooks/lib/record", RECORDER);
    assert_chained(&repo);
}

#[test]
fn a_link_to_a_tracked_script_is_not_written_through() {
    let repo = with_origin();
    repo.sandbox.write_script(&repo.path("scripts/dispatch"), RECORDER);
    std::fs::create_dir(repo.path(".git/hooks")).unwrap();
    symlink("../../scripts/dispatch", repo.path(".git/hooks/pre-push")).unwrap();
    assert_chained(&repo);
}

#[test]
fn a_hooks_path_is_never_written_to() {
    for (scope, folder) in [("--local", ".githooks"), ("--global", "~/hooks")] {
        let repo = with_origin();
        let real = folder.strip_prefix("~/").map_or(repo.path(folder), |name| repo.sandbox.path("home").join(name));
        repo.sandbox.write_script(&real.join("pre-push"), RECORDER);
        repo.sandbox.write_script(&real.join("commit-msg"), r#"echo checked >>"$1""#);
        repo.git(["config", scope, "core.hooksPath", folder]);
        repo.land(["install", "git"]).success();
        assert_eq!(super::paths_below(&real).len(), 2);
        repo.commit_file("a.txt", "a");
        assert!(repo.git(["log", "-1", "--format=%B"]).contains("checked"));
        repo.land(["uninstall", "git"]).success();
        assert_chained(&repo);
    }
}

#[test]
fn an_ignored_hooks_path_is_guarded_and_repaired_in_new_worktrees() {
    let repo = with_origin();
    repo.sandbox.write_script(&repo.path(".husky/_/pre-push"), RECORDER);
    repo.save(".husky/_/.gitignore", "*");
    repo.git(["config", "core.hooksPath", ".husky/_"]);
    repo.land(["init"]).success();
    repo.git(["config", "core.hooksPath", ".husky/_"]);

    let by_git = repo.branch("by-git");
    assert_guarded(&by_git);
    repo.land(["doctor"]).says("own hooks (.husky/_) are missing from").says("by-git");

    let by_land = repo.at(repo.json(["worktree", "add", "by-land"])["path"].as_str().unwrap());
    assert_guarded(&by_land);
    push(&by_land, "by-land").success();
    assert!(repo.sandbox.read("calls").contains("refs/heads/by-land"));
    assert_eq!(by_land.git(["status", "--porcelain"]), "");
}

#[test]
fn a_moved_repository_keeps_its_own_hooks_until_it_is_wired_again() {
    let repo = with_origin();
    repo.sandbox.write_script(&repo.path(".githooks/pre-push"), RECORDER);
    repo.git(["config", "core.hooksPath", ".githooks"]);
    repo.land(["install", "git"]).success();
    let moved = TestRepo(repo.at(repo.sandbox.path("moved [1]")));
    std::fs::rename(&repo.root, &moved.root).unwrap();
    assert_eq!(calls_of_a_push(&moved).lines().count(), 3);
    moved.land(["doctor"]).exits(3).says("land install git");
    moved.land(["install", "git"]).success();
    assert_guarded(&moved);
    assert_eq!(calls_of_a_push(&moved).lines().count(), 3);
}

#[test]
fn the_next_commit_puts_back_a_guard_that_a_tool_overwrote() {
    let repo = with_origin();
    repo.land(["install", "git"]).success();
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-push"), RECORDER);
    repo.commit_file("a.txt", "a");
    assert_guarded(&repo);
    assert_eq!(calls_of_a_push(&repo).lines().count(), 3);
}

#[test]
fn a_tool_that_wraps_the_guard_does_not_make_it_loop() {
    let repo = with_origin();
    repo.land(["install", "git"]).success();
    std::fs::rename(repo.path(".git/hooks/pre-push"), repo.path(".git/hooks/wrapped")).unwrap();
    repo.sandbox
        .write_script(&repo.path(".git/hooks/pre-push"), r#"echo once >>"$SANDBOX/calls"; .git/hooks/wrapped "$@""#);
    repo.land(["install", "git"]).success();
    assert_eq!(calls_of_a_push(&repo), "once\n");
}

#[test]
fn an_edited_script_stays_unless_forced_and_then_is_saved() {
    let repo = with_origin();
    repo.land(["install", "git"]).success();
    let edited = repo.read(".git/hooks/pre-push") + "echo mine\n";
    repo.save(".git/hooks/pre-push", &edited);
    repo.land_json(["uninstall", "git"]).fails_with(3, "left_alone");
    assert_eq!(repo.read(".git/hooks/pre-push"), edited);
    let forced = repo.json(["uninstall", "git", "--force"]);
    assert_eq!(repo.read(forced["changes"][0]["path"].as_str().unwrap()), edited);
    assert!(!repo.path(".git/hooks/pre-push").exists());
}
