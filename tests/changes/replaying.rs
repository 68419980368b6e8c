//! What a replay keeps of a branch, and of its peers.

use super::{land, list, with_list};
use crate::support::TestRepo;

#[test]
fn a_cherry_pick_that_was_reverted_undoes_nothing() {
    for (strategy, syncs) in [("rebase", false), ("squash", false), ("merge", false), ("rebase", true)] {
        let repo = with_list(&format!("[train]\nstrategy = '{strategy}'"));
        let fix = repo.branch("fix").write("list", list(&[0]));
        let mine = repo.branch("mine").write("list", list(&[9]));
        mine.git(["cherry-pick", "fix"]);
        mine.git(["revert", "--no-edit", "HEAD"]);
        land(&fix);
        if syncs {
            mine.land(["sync"]).success().says("would undo a landed change");
        }
        land(&mine);
        assert_eq!(repo.file_on("staging", "list").unwrap(), list(&[0, 9]), "{strategy}");
    }
}

#[test]
fn a_child_undoes_a_parent_that_was_squashed_elsewhere_and_deleted() {
    for syncs in [false, true] {
        let repo = TestRepo::new();
        repo.branch("parent").write("README", "one").write("p.txt", "p").write("README", "two");
        let child = repo.branch_from("child", "parent").write("c.txt", "c");
        child.git(["rm", "--quiet", "p.txt"]);
        child.commit_all("Do without it");
        repo.git(["merge", "--squash", "parent"]);
        repo.commit_all("Squashed");
        repo.git(["update-ref", "-d", "refs/heads/parent"]);
        repo.land(["run"]).success();
        if syncs {
            assert_eq!(child.json(["sync"])["dropped"], 3);
        }
        land(&child);
        assert_eq!(repo.git(["diff", "--name-status", "main", "staging"]), "A\tc.txt\nD\tp.txt");
    }
}

#[test]
fn notes_follow_only_the_commits_that_land() {
    let repo = TestRepo::new();
    repo.git(["config", "notes.rewriteRef", "refs/notes/*"]);
    repo.enqueue_all(&repo.quick_branches([("ahead", ""), ("bad", "BAD"), ("good", "")]));
    for branch in ["bad", "good"] {
        repo.git(["notes", "add", "--message", branch, branch]);
    }
    repo.land(["run"]).success();
    assert_eq!(repo.git(["notes", "show", "staging"]), "good");
    assert_eq!(repo.git(["notes", "list"]).lines().count(), 3);
}

#[test]
fn line_endings_are_renormalized_when_git_would() {
    let repo = TestRepo::new();
    repo.commit_file("list", list(&[]).replace('\n', "\r\n"));
    let mine = repo.branch("mine").write("list", list(&[9]).replace('\n', "\r\n"));
    land(&repo.branch("endings").write("list", list(&[])).write(".gitattributes", "list text\n"));
    mine.land(["enqueue", "--wait"]).exits(3);
    repo.git(["config", "merge.renormalize", "true"]);
    land(&mine);
    assert_eq!(repo.file_on("staging", "list").unwrap(), list(&[9]));
}

#[test]
fn unrelated_history_is_warned_of_and_lands_under_the_branchs_author() {
    let repo = TestRepo::new();
    let upstream = repo.branch("upstream");
    upstream.git(["switch", "--quiet", "--orphan", "library"]);
    upstream.save("lib.txt", "lib");
    upstream.git(["add", "."]);
    upstream.git(["commit", "--quiet", "--message=Library", "--author=Upstream <up@example.invalid>"]);
    let mine = repo.branch("mine");
    mine.git(["merge", "--quiet", "--no-edit", "--allow-unrelated-histories", "library"]);
    mine.land(["enqueue", "--wait"]).success().says("strategy = \"merge\"");
    let author = |revision| repo.git(["log", "-1", "--format=%an", revision]);
    assert_eq!(author("staging"), author("mine"));
}
