//! Conflicts in generated files.

use serde_json::json;

use super::trains;
use crate::support::{Branch, GATE, TestRepo};

/// `deps.lock` lists the files in `deps/`.
const LIST: &str = "ls deps >deps.lock";

fn repo_with(command: &str) -> TestRepo {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("deps.lock", "");
    repo.managed(&format!("[gate]\n{GATE}\n[[regenerate]]\npaths = ['deps.lock']\ncommand = '{command}'"))
}

fn adding(repo: &TestRepo, name: &str) -> Branch {
    let branch = repo.branch(name);
    branch.save(&format!("deps/{name}"), "");
    branch.save("deps.lock", format!("{name}\n"));
    branch.commit_all(name);
    branch
}

#[test]
fn a_conflict_only_in_generated_files_is_settled_and_gated() {
    let repo = repo_with(&format!("{LIST}; echo stray >stray; echo stray >README"));
    ["a", "b", "c"].into_iter().for_each(|name| _ = adding(&repo, name).enqueue());
    repo.land(["run"]).success().says("settled by regenerating");
    assert_eq!((trains(&repo), repo.was_gated("staging")), (vec!["a b c".into()], true));
    assert_eq!(repo.file_on("staging", "deps.lock").unwrap(), "a\nb\nc\n");
    assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "deps.lock\ndeps/a\ndeps/b\ndeps/c");
}

#[test]
fn what_is_regenerated_can_be_red() {
    let repo = repo_with("echo BAD >deps.lock");
    ["a", "b"].into_iter().for_each(|name| _ = adding(&repo, name).enqueue());
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), &repo.entry("b")["reason"]), (vec!["a".into()], &json!("gate")));
}

#[test]
fn a_conflict_in_another_file_too_stays_a_conflict() {
    let repo = repo_with(LIST);
    adding(&repo, "a").write("README", "a").enqueue();
    adding(&repo, "b").write("README", "b").enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), &repo.entry("b")["reason"]), (vec!["a".into()], &json!("conflict")));
}

#[test]
fn a_command_that_fails_leaves_the_conflict_and_is_quoted() {
    let repo = repo_with("echo no such package >&2; exit 1");
    ["a", "b"].into_iter().for_each(|name| _ = adding(&repo, name).enqueue());
    repo.land(["run"]).success().says("exited with status 1: no such package");
    assert_eq!(repo.entry("b")["files"], json!(["deps.lock"]));
}

#[test]
fn a_command_that_fails_once_bounces_nobody() {
    let repo = repo_with(&format!(r#"mkdir "$SANDBOX/once" && exit 1; {LIST}"#));
    adding(&repo, "a").enqueue();
    repo.land(["run"]).success();
    adding(&repo, "b").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["a", "b"]);
}

#[test]
fn a_change_that_regenerating_would_drop_is_not_called_landed() {
    let repo = repo_with(LIST);
    adding(&repo, "a").enqueue();
    repo.branch("by-hand").write("deps.lock", "pinned\n").enqueue();
    repo.land(["run"]).success().says("would drop the whole change");
    assert_eq!(repo.rejected(), ["by-hand"]);
}

#[test]
fn output_that_differs_each_time_lands_as_it_was_gated() {
    let repo = repo_with(&format!("{LIST}; echo $$ >>deps.lock"));
    ["a", "b"].into_iter().for_each(|name| _ = adding(&repo, name).enqueue());
    repo.branch("bad").write("bad.txt", "BAD").enqueue();
    repo.land(["run"]).success();
    assert_eq!((repo.landed(), repo.was_gated("staging")), (vec!["a".into(), "b".into()], true));
}

#[test]
fn the_command_has_the_files_of_worktree_copy() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file(".gitignore", ".npmrc\n");
    repo.commit_file("deps.lock", "");
    repo.save(".npmrc", "token");
    let rule = format!("[[regenerate]]\npaths = ['deps.lock']\ncommand = 'cat .npmrc && {LIST}'");
    let repo = repo.managed(&format!("[gate]\n{GATE}\n{rule}\n[worktree]\ncopy = ['.npmrc']"));
    ["a", "b"].into_iter().for_each(|name| _ = adding(&repo, name).enqueue());
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["a", "b"]);
}

/// Staging has `a`, and main a hotfix that adds another dependency.
fn with_a_hotfix_that_clashes(command: &str) -> TestRepo {
    let repo = repo_with(command);
    adding(&repo, "a").enqueue();
    repo.land(["run"]).success();
    repo.save("deps/hotfix", "");
    repo.save("deps.lock", "hotfix\npinned\n");
    repo.commit_all("Hotfix");
    repo
}

#[test]
fn a_clash_with_main_is_regenerated_from_mains_copy_and_gated() {
    let repo = with_a_hotfix_that_clashes("ls deps | sort -u -o deps.lock - deps.lock");
    repo.land(["promote"]).success();
    assert_eq!(repo.file_on("main", "deps.lock").unwrap(), "a\nhotfix\npinned\n");
    assert!(repo.was_gated("main"));
}

#[test]
fn a_clash_with_main_that_cannot_be_regenerated_pauses_and_says_why() {
    let repo = with_a_hotfix_that_clashes("echo no such package; exit 1");
    repo.land(["run"]).exits(4).says("main_diverged").says("deps.lock").says("no such package");
}

#[test]
fn a_last_commit_that_regenerating_would_drop_is_not_lost_behind_other_work() {
    let repo = repo_with(LIST);
    adding(&repo, "a").enqueue();
    repo.branch("b").write("b.txt", "b").write("deps.lock", "pinned\n").enqueue();
    repo.land(["run"]).success().says("would drop the whole change");
    assert_eq!(repo.rejected(), ["b"]);
}

#[test]
fn nothing_of_a_rejected_branch_is_left_for_the_next_regeneration() {
    let repo = repo_with("mkdir -p build; cp deps/* build; ls build >deps.lock");
    repo.commit_file(".gitignore", "build\n");
    let branches = [adding(&repo, "a"), adding(&repo, "bad").write("flaw", "BAD"), adding(&repo, "c")];
    for branch in branches {
        branch.enqueue();
        repo.land(["run"]).success();
    }
    assert_eq!(repo.file_on("staging", "deps.lock").unwrap(), "a\nc\n");
}

#[test]
fn an_outage_shows_under_a_gate_that_tests_only_what_changed() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("deps.lock", "");
    let repo = repo.managed(
        r#"gate.command = 'git diff --quiet "$LAND_BASE" HEAD -- deps.lock || test ! -e "$SANDBOX/outage"'
        regenerate = [{ paths = ['deps.lock'], command = 'false' }]"#,
    );
    adding(&repo, "a").land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    repo.sandbox.write("outage", "");
    adding(&repo, "b").enqueue();
    repo.land(["run"]).exits(4);
    assert_eq!(repo.entry("b")["state"], "queued");
}

#[test]
fn a_new_file_is_kept_in_a_folder_that_is_tracked_though_ignored() {
    ["dist", "app-*"].into_iter().for_each(assert_new_file_is_kept);
}

fn assert_new_file_is_kept(ignored: &str) {
    let build = "rm -rf dist; mkdir dist; touch dist/app-$(ls deps | wc -l | tr -d \" \"); ls deps >dist/list; touch gen/new.log";
    let repo = TestRepo::plain(&[]);
    repo.commit_file("gen/sample.log", "");
    repo.commit_file(".gitignore", format!("{ignored}\n*.log\n"));
    let repo =
        repo.managed(&format!("[gate]\n{GATE}\n[[regenerate]]\npaths = ['dist/**', 'gen/**']\ncommand = '{build}'"));
    for name in ["a", "b"] {
        let branch = repo.branch(name);
        branch.save("dist/list", name);
        if ignored != "dist" {
            branch.save("dist/app-1", "");
        }
        branch.save(&format!("deps/{name}"), "");
        branch.git(["add", "--force", "dist"]);
        branch.commit_all(name);
        branch.enqueue();
    }
    repo.land(["run"]).success();
    assert_eq!(
        repo.git(["ls-tree", "-r", "--name-only", "staging", "dist", "gen"]),
        "dist/app-2\ndist/list\ngen/sample.log"
    );
}
