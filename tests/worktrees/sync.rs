//! Catching up never loses an edit, and never touches the shared stash.

use serde_json::json;

use super::land;
use crate::support::{Branch, Finished, Place, TestRepo};

fn own_subjects(worktree: &Place) -> String {
    worktree.git(["log", "--reverse", "--format=%s", "staging..HEAD"])
}

#[track_caller]
fn continue_rebase(worktree: &Place) {
    worktree.git(["add", "--update"]);
    Finished::of(worktree.command("git", ["rebase", "--continue"]).env("GIT_EDITOR", "true")).success();
}

/// Staging has changed README since `mine` began.
fn behind() -> (TestRepo, Branch) {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("mine.txt", "1\n");
    land(&repo.branch("theirs").write("README", "Theirs.\n"));
    (repo, mine)
}

#[test]
fn every_kind_of_uncommitted_work_comes_along_as_it_was() {
    let (repo, mine) = behind();
    for name in ["gone.txt", "unlisted.txt"] {
        mine.write(name, "tracked");
    }
    repo.save("README", "someone's stash");
    repo.git(["stash", "--quiet"]);
    repo.git(["config", "rebase.updateRefs", "true"]);
    mine.git(["branch", "bookmark"]);
    let (stash, bookmark) = (repo.git(["stash", "list", "--format=%H"]), mine.head());

    mine.save("mine.txt", "staged\n");
    mine.save("added.txt", "added");
    mine.git(["add", "."]);
    mine.save("mine.txt", "edited again\n");
    mine.save("announced.txt", "announced");
    mine.git(["add", "--intent-to-add", "announced.txt"]);
    mine.save("untracked.txt", "untracked");
    std::fs::remove_file(mine.path("gone.txt")).unwrap();
    let state = || [&["status", "--porcelain"][..], &["diff"], &["diff", "--cached"]].map(|args| mine.git(args));
    let before = state();

    assert_eq!(mine.json(["sync"])["onto"], "staging");
    assert_eq!(state(), before);
    assert_eq!(mine.read("README"), "Theirs.\n");
    assert_eq!(own_subjects(&mine), "Write mine.txt\nWrite gone.txt\nWrite unlisted.txt");
    assert_eq!((repo.git(["stash", "list", "--format=%H"]), repo.rev("bookmark")), (stash, bookmark));
    assert_eq!(repo.git(["for-each-ref", "refs/land/uncommitted"]), "");
    mine.land(["sync"]).success().says("has all of staging already");
}

#[test]
fn commits_that_landed_as_a_squash_are_dropped() {
    let repo = TestRepo::with_settings("[train]\nstrategy = 'squash'");
    let mine = repo.branch("mine").write("a.txt", "1").write("a.txt", "2");
    land(&mine);
    mine.write("b.txt", "later");
    assert_eq!(mine.json(["sync"])["dropped"], 2);
    assert_eq!((own_subjects(&mine), mine.rev("HEAD^")), ("Write b.txt".into(), repo.rev("staging")));
}

#[test]
fn commits_that_were_synced_while_they_were_queued_are_dropped_too() {
    let (repo, mine) = behind();
    mine.write("mine.txt", "2\n").enqueue();
    mine.land(["sync"]).success();
    repo.branch("first").write("first.txt", "1").json(["enqueue", "--no-run", "--priority", "9"]);
    repo.land(["run"]).success();
    mine.land(["sync"]).success();
    assert_eq!(mine.head(), repo.rev("staging"));
}

#[test]
fn a_conflict_leaves_a_rebase_that_gives_the_edits_back_either_way() {
    let (repo, mine) = behind();
    let head = mine.write("README", "Mine.\n").head();
    mine.save("mine.txt", "uncommitted\n");
    assert_eq!(mine.land_json(["sync"]).fails_with(3, "conflict")["files"], json!(["README"]));
    mine.land_json(["sync"]).fails_with(3, "operation_under_way");
    mine.git(["rebase", "--abort"]);
    assert_eq!((mine.head(), mine.read("mine.txt")), (head, "uncommitted\n".into()));

    mine.land(["sync"]).exits(3).says("git rebase --continue");
    mine.save("README", "Both.\n");
    continue_rebase(&mine);
    assert_eq!(own_subjects(&mine), "Write mine.txt\nWrite README");
    assert_eq!(mine.git(["status", "--porcelain", "--branch"]), "## mine\n M mine.txt");
    assert_eq!((mine.read("mine.txt"), repo.git(["stash", "list"])), ("uncommitted\n".into(), String::new()));
}

#[test]
fn an_uncommitted_edit_that_conflicts_is_settled_in_the_rebase_too() {
    let (repo, mine) = behind();
    mine.save("README", "Mine.\n");
    let backup = mine.land_json(["sync"]).fails_with(3, "conflict")["backup"].as_str().unwrap().to_owned();
    assert_eq!(repo.file_on(&backup, "README").unwrap(), "Mine.\n");
    mine.git(["rebase", "--abort"]);
    assert_eq!(mine.read("README"), "Mine.\n");

    mine.land(["sync"]).exits(3);
    mine.save("README", "Both.\n");
    continue_rebase(&mine);
    assert_eq!((own_subjects(&mine), mine.read("README")), ("Write mine.txt".into(), "Both.\n".into()));
    assert_eq!(mine.git(["status", "--porcelain", "--branch"]), "## mine\n M README");
    assert_eq!(repo.git(["stash", "list"]), "");
}

#[test]
fn untracked_and_ignored_files_are_never_overwritten() {
    let repo = TestRepo::new();
    repo.save(".git/info/exclude", "*.env\n");
    let mine = repo.branch("mine").write("own.env", "by mistake");
    mine.git(["rm", "--quiet", "--cached", "own.env"]);
    let head = mine.commit_all("Stop tracking it");
    land(&repo.branch("theirs").write("new.txt", "theirs").write("shared.env", "theirs"));
    let names = ["new.txt", "own.env", "shared.env"];
    names.iter().for_each(|name| mine.save(name, "precious"));
    mine.land_json(["sync"]).says(&names.join(", ")).fails_with(3, "untracked_in_the_way");
    assert_eq!((mine.head(), names.map(|name| mine.read(name))), (head, ["precious"; 3].map(String::from)));
}

#[test]
fn an_edit_inside_a_merge_commit_survives() {
    let (repo, mine) = behind();
    repo.branch("side").write("side.txt", "side");
    mine.git(["merge", "--quiet", "--no-commit", "side"]);
    mine.save("inside.txt", "made in the merge");
    mine.commit_all("Merge side");
    mine.save("mine.txt", "uncommitted");
    assert_eq!(mine.json(["sync"])["merged"], true);
    let files = ["inside.txt", "README", "mine.txt"].map(|name| mine.read(name));
    assert_eq!(files, ["made in the merge", "Theirs.\n", "uncommitted"]);
    assert_eq!(mine.rev("HEAD^2"), repo.rev("staging"));
}

#[test]
fn a_branch_follows_a_peer_that_rewrites_its_work_and_lands() {
    let repo = TestRepo::new();
    let (peer, mine) = (repo.branch("peer").write("a.txt", "1"), repo.branch("mine").write("b.txt", "b"));
    mine.land(["sync", "--onto", "peer"]).success();
    assert_eq!(mine.rev("HEAD^"), peer.head());
    let amend = |content| {
        peer.save("a.txt", content);
        peer.git(["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    };
    amend("2");
    mine.land(["sync", "--onto", "peer"]).success();
    assert_eq!(mine.rev("HEAD^"), peer.head());

    amend("3");
    land(&peer);
    repo.land(["worktree", "remove", "peer"]).success();
    repo.git(["branch", "-D", "peer"]);
    assert_eq!(mine.json(["sync", "--onto", "peer"])["onto"], "staging");
    assert_eq!((own_subjects(&mine), mine.read("a.txt")), ("Write b.txt".into(), "3".into()));
}

#[test]
fn a_peer_that_once_stood_on_my_commits_does_not_take_them_away() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("mine.txt", "mine");
    let peer = repo.branch_from("peer", "mine");
    peer.git(["reset", "--quiet", "--hard", "main"]);
    peer.write("peer.txt", "peer");
    mine.land(["sync", "--onto", "peer"]).success();
    assert_eq!(own_subjects(&mine), "Write peer.txt\nWrite mine.txt");
}

#[test]
fn a_sync_that_makes_no_sense_or_that_a_hook_forbids_changes_nothing() {
    let (repo, mine) = behind();
    repo.land_json(["sync"]).fails_with(2, "not_a_topic_branch");
    mine.land_json(["sync", "--onto", "nowhere"]).fails_with(2, "unknown_branch");
    mine.land_json(["sync", "--onto", "mine"]).fails_with(2, "bad_branch");
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-rebase"), "echo not today >&2; exit 1");
    mine.save("mine.txt", "uncommitted");
    let head = mine.head();
    mine.land_json(["sync"]).says("not today").fails_with(3, "rebase_refused");
    assert!(!repo.path(".git/worktrees/mine/rebase-merge").exists());
    assert_eq!((mine.head(), mine.read("mine.txt")), (head, "uncommitted".into()));
}

#[test]
fn a_commit_that_a_peer_withdrew_is_dropped_even_after_the_peer_has_landed() {
    let repo = TestRepo::new();
    let peer = repo.branch("peer").write("withdrawn.txt", "oops").write("peer.txt", "p");
    let mine = repo.branch_from("mine", "peer").write("mine.txt", "m");
    repo.land(["enqueue", "--no-run", "peer", "mine"]).success();
    peer.git(["rebase", "--quiet", "--onto", "HEAD~2", "HEAD~1"]);
    land(&peer);
    mine.land(["enqueue", "--no-run"]).success().says("peer (#1), which was superseded").says("sync --onto peer");
    mine.land(["sync", "--onto", "peer"]).success().says("dropped 2 commits").says("Write withdrawn.txt");
    assert!(mine.json(["enqueue", "--wait"])["warnings"].is_null());
    assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "mine.txt\npeer.txt");
}

#[test]
fn an_edit_that_is_hidden_from_git_is_named_with_the_way_to_show_it() {
    let (_repo, mine) = behind();
    mine.git(["update-index", "--skip-worktree", "README"]);
    mine.save("README", "hidden");
    mine.land(["sync"]).exits(3).says("README").says("--no-skip-worktree");
    assert_eq!(mine.read("README"), "hidden");
}

#[test]
fn a_borrowed_change_that_was_given_back_stays_landed_though_another_file_conflicts() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("README", "fixed").write("other.txt", "mine");
    mine.git(["checkout", "--quiet", "main", "--", "README"]);
    mine.commit_all("Give the fix back");
    let peer = repo.branch("peer");
    peer.save("other.txt", "theirs");
    peer.save("README", "fixed");
    peer.commit_all("Fix it");
    land(&peer);
    mine.land(["sync"]).exits(3).says("a last commit keeps that change");
    mine.save("other.txt", "both");
    continue_rebase(&mine);
    assert_eq!([mine.read("README"), mine.read("other.txt")], ["fixed", "both"]);
}

#[test]
fn a_landed_fix_follows_a_file_that_was_renamed_and_then_grew() {
    let repo = TestRepo::new();
    let lines = |range: std::ops::Range<u32>| String::from_iter(range.map(|number| format!("line {number}\n")));
    repo.commit_file("old.txt", lines(0..10));
    let mine = repo.branch("mine");
    mine.git(["mv", "old.txt", "new.txt"]);
    mine.commit_all("Rename it");
    mine.write("new.txt", lines(0..100));
    land(&repo.branch("peer").write("old.txt", lines(0..10).replace("line 1\n", "fixed\n")));
    mine.land(["sync"]).success();
    assert_eq!(mine.read("new.txt"), lines(0..100).replace("line 1\n", "fixed\n"));
}

#[test]
fn a_borrowed_change_stays_landed_in_a_file_with_own_work_though_another_file_conflicts() {
    let repo = TestRepo::new();
    repo.commit_file("list", "a\nb\nc\nd\ne\n");
    let mine = repo.branch("mine").write("list", "A\nb\nc\nd\ne\n");
    let mine = mine.write("list", "a\nb\nc\nd\nE\n").write("other.txt", "mine");
    let peer = repo.branch("peer").write("other.txt", "theirs");
    peer.save("list", "A\nb\nc\nd\ne\n");
    peer.commit_all("Fix it");
    land(&peer);
    mine.land(["sync"]).exits(3);
    mine.save("other.txt", "both");
    continue_rebase(&mine);
    assert_eq!(mine.read("list"), "A\nb\nc\nd\nE\n");
}
