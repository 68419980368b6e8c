//! Faults of the machine blame no car and lose nothing.

use crate::support::{Finished, TestRepo};

fn with_two_queued() -> TestRepo {
    let repo = TestRepo::new();
    repo.branch("one").write("README", "top\n\n\n\nA project.\n").enqueue();
    repo.branch("two").write("README", "A project.\n\n\n\nbottom\n").enqueue();
    repo
}

#[test]
fn a_failing_git_pauses_the_queue_and_the_next_wait_goes_on() {
    for subcommand in ["merge-tree", "merge-base", "checkout", "update-ref", "diff"] {
        let repo = with_two_queued();
        let git = Finished::of(&mut repo.command("sh", ["-c", "command -v git"])).stdout;
        let failure = "echo 'fatal: write error: No space left on device' >&2; exit 128";
        let script = format!("case \" $* \" in *' {subcommand} '*) {failure};; esac\nexec {} \"$@\"", git.trim());
        repo.sandbox.install_program("git", &script);
        let run = repo.land(["run"]).says("No space left on device");
        assert!(matches!(run.status.code(), Some(1 | 4)), "{subcommand}");
        repo.sandbox.remove("bin/git");
        assert!(repo.rejected().is_empty(), "{subcommand}");
        repo.land(["wait"]).success();
        assert_eq!(repo.landed(), ["one", "two"], "{subcommand}");
    }
}

#[test]
fn an_unusable_cache_or_log_folder_pauses_the_queue() {
    for blocked in ["cache", "repo/.git/land/logs"] {
        let repo = TestRepo::new();
        repo.enqueue_all(&repo.quick_branches([("topic", "")]));
        let _ = std::fs::remove_dir_all(repo.sandbox.path(blocked));
        repo.sandbox.write(blocked, "a file where a folder should be");
        repo.land(["run"]).exits(4).says(blocked);
        assert_eq!(repo.json(["status"])["paused"]["reason"], "gate_unavailable");
        repo.sandbox.remove(blocked);
        repo.land(["wait"]).success();
    }
}

#[test]
fn an_enqueue_that_cannot_be_stored_is_not_acknowledged() {
    let repo = with_two_queued();
    repo.quick_branches([("three", "")]);
    // No file may grow past 1 KiB, which is room for a ref and not for the database's log.
    let limited = "trap '' XFSZ; ulimit -f 2; exec land enqueue --no-run three";
    Finished::of(&mut repo.command("sh", ["-c", limited])).exits(1).says("state");
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["one", "two"]);
}

#[test]
fn a_damaged_database_is_named_and_the_enqueued_commits_are_still_there() {
    let repo = with_two_queued();
    repo.database().execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    std::fs::write(repo.state_dir().join("state.sqlite3"), "not a database, but long enough to be taken for one")
        .unwrap();
    repo.land_json(["run"]).fails_with(1, "store_damaged");
    assert!(repo.git(["for-each-ref", "refs/land/pins"]).contains(&repo.rev("two")));
}

#[test]
fn a_database_from_a_newer_version_is_refused_untouched() {
    let repo = with_two_queued();
    repo.database().execute_batch("PRAGMA user_version = 9999; PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    let bytes = || std::fs::read(repo.state_dir().join("state.sqlite3")).unwrap();
    let before = bytes();
    for command in [&["status"][..], &["run"], &["init"], &["enqueue", "one"]] {
        repo.land_json(command).fails_with(2, "store_too_new");
    }
    assert!(bytes() == before);
}

#[test]
fn a_deleted_staging_comes_back_where_it_was() {
    let repo = with_two_queued();
    repo.land(["run"]).success();
    repo.git(["branch", "-D", "staging"]);
    repo.branch("three").write("c.txt", "c").land(["enqueue", "--wait"]).success();
    assert_eq!(repo.staged_subjects().len(), 3);
}
