//! Merge drivers that drop a change, or cannot run.

use super::{land, list, with_list};
use crate::support::TestRepo;

/// Staging has changed the first line of `list`, whose driver is `command`.
fn with_driver(command: &str) -> TestRepo {
    let repo = with_list("");
    repo.commit_file(".gitattributes", "list merge=tidy\n");
    repo.git(["config", "merge.tidy.driver", command]);
    land(&repo.branch("first").write("list", list(&[0])));
    repo
}

#[test]
fn a_dropped_change_is_a_conflict_that_a_sync_gets_past() {
    let repo = with_driver("true");
    let second = repo.branch("second").write("list", list(&[9]));
    second.land(["enqueue", "--wait"]).exits(3).says("\"tidy\"").says("dropped its change to list");
    assert_eq!(repo.entry("second")["reason"], "conflict");
    second.land(["sync"]).success().says("merged as text");
    land(&second);
    assert_eq!(repo.file_on("staging", "list").unwrap(), list(&[0, 9]));
}

#[test]
fn a_partly_dropped_change_is_told_and_one_that_is_there_already_is_not() {
    let repo = with_driver("true");
    let partly = repo.branch("partly").write("list", list(&[9])).write("new.txt", "new");
    partly.land(["enqueue", "--wait"]).success().says("dropped its change to list");
    land(&repo.branch_from("more", "staging").write("list", list(&[0, 5])));
    repo.branch("twin").write("list", list(&[5])).land(["enqueue", "--wait"]).success().says("already on staging");
}

#[test]
fn a_driver_that_cannot_run_holds_up_only_those_that_need_it() {
    for (command, fate) in [("./gone %A", "could not start"), ("sh -c 'kill -9 $$'", "was killed")] {
        let repo = with_driver(command);
        let needy = Vec::from_iter((5..7).map(|line| repo.branch(&format!("n{line}")).write("list", list(&[line]))));
        repo.enqueue_all(&Vec::from_iter(needy.iter().map(|branch| branch.name.clone())));
        repo.enqueue_all(&repo.quick_branches([("free", "")]));
        repo.land(["run"]).exits(4).says(fate).says("merge.tidy.driver");
        assert_eq!(repo.landed(), ["first", "free"]);
        assert!(repo.rejected().is_empty());

        repo.git(["config", "merge.tidy.driver", "git merge-file %A %O %B"]);
        repo.land(["run"]).success();
        assert_eq!(repo.entry("n5")["state"], "landed");
    }
}

#[test]
fn a_drivers_own_conflict_comes_with_its_words() {
    let repo = with_driver("echo no such module >&2; exit 1");
    repo.branch("second").write("list", list(&[9])).land(["enqueue", "--wait"]).exits(3).says("no such module");
}

#[test]
fn a_commit_that_a_driver_dropped_is_kept_by_prune_and_told_by_sync() {
    let repo = with_driver("true");
    let partly = repo.branch("partly").write("list", list(&[9]));
    let dropped = partly.head();
    land(&partly.write("new.txt", "new"));
    let pruned = repo.json(["worktree", "prune"]);
    assert_eq!(pruned["kept"][0]["causes"][0]["kind"], "dropped_commit", "{pruned}");
    partly.land(["sync"]).success().says("a merge driver dropped").says(&dropped[..7]);
}
