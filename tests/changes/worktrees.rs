//! What `sync` and `prune` must leave in place.

use super::land;
use crate::support::TestRepo;

#[test]
fn a_commit_that_differs_from_a_landed_one_in_white_space_is_not_dropped() {
    let repo = TestRepo::new();
    let mine = repo.branch("mine").write("job.py", "if ready:\n    start()\nstop()\n");
    land(&repo.branch("peer").write("job.py", "if ready:\n    start()\n    stop()\n"));
    assert_eq!(mine.land_json(["sync"]).fails_with(3, "conflict")["dropped"], 0);
}

#[test]
fn a_file_that_git_always_calls_changed_sends_no_edit_to_the_stash() {
    let repo = TestRepo::new();
    repo.commit_file("run.bat", "one\r\n");
    repo.commit_file(".gitattributes", "*.bat text eol=crlf\n");
    let mine = repo.branch("mine").write("mine.txt", "committed");
    repo.enqueue_all(&repo.quick_branches([("peer", "")]));
    repo.land(["run"]).success();
    mine.save("run.bat", "two\r\n");
    mine.save("mine.txt", "edited");
    mine.land(["sync"]);
    assert_eq!([mine.read("mine.txt"), mine.read("run.bat"), repo.git(["stash", "list"])], ["edited", "two\r\n", ""]);
}

#[test]
fn a_repository_at_any_depth_keeps_its_worktree() {
    let repo = TestRepo::new();
    repo.commit_file(".gitignore", "scratch/\n");
    let mine = repo.branch("mine").write("tracked/a.txt", "a");
    land(&mine);
    mine.save("scratch/cache/.git", "");
    let removable = || repo.json(["worktree", "prune", "--dry-run"])["removed"].as_array().unwrap().len();
    for folder in ["scratch/deep/down", "tracked"] {
        mine.git(["init", "--quiet", folder]);
        mine.at(folder).commit_all("Only here");
        assert_eq!(removable(), 0, "{folder}");
        std::fs::remove_dir_all(mine.path(folder).join(".git")).unwrap();
    }
    assert_eq!(removable(), 1);
    mine.git(["clone", "--quiet", "--bare", ".", "scratch/deep/bare.git"]);
    assert_eq!(removable(), 0);
}
