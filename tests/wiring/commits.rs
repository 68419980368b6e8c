//! The pre-commit hook.

use super::overrides;
use crate::support::{Branch, Finished, TestRepo};

/// `holder` has claimed README and the folder `api`.
fn two_agents() -> (TestRepo, Branch, Branch) {
    let repo = TestRepo::new();
    repo.land(["install", "git"]).success();
    let (holder, other) = (repo.branch("holder"), repo.branch("other"));
    holder.land(["--agent", "ada", "claim", "README", "api/", "-i", "rework the API"]).success();
    (repo, holder, other)
}

#[test]
fn every_way_to_commit_a_held_file_is_refused() {
    let (repo, holder, other) = two_agents();
    other.save("README", "changed");
    for how in ["--all", "README"] {
        other.try_git(["commit", "-m", "x", how]).exits(1).says("held by ada").says("rework the API").says("--wait");
    }
    other.write("free.txt", "beside an edit that is not staged");
    other.git(["mv", "README", "RENAMED"]);
    other.try_git(["commit", "-m", "x"]).exits(1).says("README is held");
    Finished::of(other.command("git", ["commit", "-m", "x"]).env("LAND_OVERRIDE", "agreed with ada")).success();
    assert_eq!(overrides(&repo)[0]["hook"], "pre-commit");
    holder.write("api/new.rs", "the holder's own, under whatever name it claimed");
}

#[test]
fn merging_the_holders_work_is_not_touching_it() {
    let (_repo, holder, other) = two_agents();
    holder.write("README", "new");
    other.write("free.txt", "x").git(["merge", "--no-commit", "holder"]);
    other.save("README", "edited in the merge");
    other.try_git(["commit", "--all", "--no-edit"]).exits(1).says("README is held");
    other.git(["restore", "README"]);
    other.git(["commit", "--no-edit"]);
}

#[test]
fn an_earlier_hook_still_decides_and_a_broken_store_stops_no_commit() {
    let repo = TestRepo::new();
    repo.sandbox.write_script(&repo.path(".git/hooks/pre-commit"), "! git diff --cached | grep -q TABS");
    repo.land(["install", "git"]).success();
    for file in ["state.sqlite3", "state.sqlite3-wal"] {
        std::fs::write(repo.state_dir().join(file), "not a database, and long enough to be read as one").unwrap();
    }
    repo.save("README", "TABS");
    repo.try_git(["commit", "-am", "x"]).exits(1);
    repo.save("README", "spaces");
    repo.try_git(["commit", "-am", "x"]).success().says("hook was skipped");
}

#[test]
fn a_conflict_in_a_held_file_is_never_to_be_left_out_of_its_merge() {
    let repo = TestRepo::new();
    repo.land(["install", "git"]).success();
    let (merger, _) = (repo.branch("merger").write("README", "one"), repo.branch("other").write("README", "two"));
    repo.land(["claim", "README", "-i", "rewrite it"]).success();
    merger.try_git(["merge", "other"]).exits(1);
    merger.save("README", "both");
    let refused = merger.try_git(["commit", "--all", "--no-edit"]).exits(1).says("LAND_OVERRIDE='settling a merge'");
    assert!(!refused.stderr.contains("restore"));
}
