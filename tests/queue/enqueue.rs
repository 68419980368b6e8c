//! What `enqueue` pins, refuses and repeats.

use crate::support::{TestRepo, wait_until};

#[test]
fn the_enqueued_commit_lands_and_not_a_later_amendment() {
    let repo = TestRepo::new();
    let branch = repo.branch("amended").write("a.txt", "first");
    branch.enqueue();
    branch.save("a.txt", "second");
    branch.git(["commit", "--all", "--amend", "--no-edit"]);
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "a.txt").unwrap(), "first");
}

#[test]
fn an_entry_outlives_its_branch_and_a_full_collection() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("gone", "kept")]));
    repo.git(["branch", "-D", "gone"]);
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "--prune=now"]);
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "gone.txt").unwrap(), "kept\n");
}

#[test]
fn the_same_head_is_one_entry_and_a_new_head_supersedes_it() {
    let repo = TestRepo::new();
    let branch = repo.branch("twice").write("a.txt", "BAD");
    let first = branch.enqueue();
    assert_eq!(branch.enqueue(), first);
    let second = branch.write("a.txt", "fine").enqueue();
    repo.land_json(["wait", &first.to_string()]).fails_with(3, "superseded");
    repo.land(["run"]).success();
    assert_eq!(branch.enqueue(), second, "asking again after it has landed changes nothing");
    assert_eq!(repo.entries().len(), 2);
    branch.land(["enqueue", "--wait"]).success().says("landed");
}

#[test]
fn a_rejected_head_may_be_enqueued_again() {
    let repo = TestRepo::new();
    let branch = repo.branch("again").write("a.txt", "BAD");
    let first = branch.enqueue();
    repo.land(["run"]).success();
    assert_ne!(branch.enqueue(), first);
}

#[test]
fn uncommitted_changes_are_refused_and_untracked_files_only_warn() {
    let repo = TestRepo::new();
    let branch = repo.branch("dirty").write("a.txt", "a");
    repo.git(["config", "status.showUntrackedFiles", "no"]);
    branch.save("a.txt", "edited");
    branch.save("new.txt", "new");
    branch.land_json(["enqueue", "--no-run"]).fails_with(3, "dirty_worktree");
    repo.land(["enqueue", "--no-run", "dirty"]).exits(3).says("a.txt");
    assert!(repo.entries().is_empty());
    branch.land(["enqueue", "--no-run", "--allow-dirty"]).success();
    branch.git(["checkout", "a.txt"]);
    branch.land(["enqueue", "--no-run"]).success().says("1 untracked file will not land: new.txt");
}

#[test]
fn what_cannot_land_is_refused_and_nothing_is_enqueued() {
    let repo = TestRepo::new();
    repo.quick_branches([("real", "")]);
    repo.land_json(["enqueue", "real", "imaginary"]).fails_with(2, "unknown_branch");
    repo.land_json(["enqueue"]).fails_with(2, "not_a_topic_branch");
    repo.land_json(["enqueue", "staging"]).fails_with(2, "not_a_topic_branch");
    repo.land_json(["enqueue", "real", "--after", "99"]).fails_with(2, "unknown_entry");
    repo.land_json(["enqueue", "real", "--meta", "nonsense"]).fails_with(2, "usage");
    repo.land(["enqueue", "real", "-m", &"x".repeat(16 * 1024 + 1)]).exits(2).says("16 KiB");
    repo.git(["switch", "--detach", "real"]);
    repo.land_json(["enqueue"]).fails_with(2, "detached_head");
    assert!(repo.entries().is_empty());
    assert_eq!(repo.git(["for-each-ref", "refs/land/pins"]), "");
}

#[test]
fn the_queue_has_a_limit() {
    let repo = TestRepo::new();
    repo.quick_branches([("straw", "")]);
    let fill = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 10000)
                INSERT INTO entries (branch, head, agent, enqueued_at) SELECT 'b' || i, printf('%040d', i), 'a', 0 FROM n";
    repo.database().execute(fill, ()).unwrap();
    repo.land(["enqueue", "--no-run", "straw"]).exits(2).says("10,000");
}

#[test]
fn the_caller_is_the_flag_then_the_variable_then_the_worktree() {
    let repo = TestRepo::new();
    let agent_of = |name: &str, flags: &[&str]| {
        let branch = repo.branch(name).write(&format!("{name}/deep/a.txt"), "a");
        let folder = branch.path(&format!("{name}/deep"));
        repo.json([&["enqueue", "--no-run", "-C", folder.to_str().unwrap()], flags].concat())["entries"][0]["agent"]
            .clone()
    };
    assert_eq!(agent_of("one", &[]), "one");
    repo.sandbox.set_env("LAND_AGENT", "variable");
    assert_eq!(agent_of("two", &[]), "variable");
    assert_eq!(agent_of("three", &["--agent", "flag"]), "flag");
}

#[test]
fn an_enqueue_that_races_a_runners_exit_is_never_left_waiting() {
    let repo = TestRepo::new();
    for (count, name) in repo.quick_branches((0..6).map(|n| (format!("b{n}"), ""))).iter().enumerate() {
        // Each comes just as the runner has landed the one before, and is about to go.
        repo.land(["enqueue", name]).success();
        let database = repo.database();
        let landed = || database.query_row("SELECT count(*) FROM entries WHERE state = 'landed'", (), |row| row.get(0));
        wait_until("it has landed with nobody waiting", || landed() == Ok(count as i64 + 1));
    }
}

#[test]
fn a_hundred_enqueues_on_a_new_database_all_succeed() {
    let repo = TestRepo::new();
    let names = repo.quick_branches((0..100).map(|n| (format!("b{n}"), "")));
    std::fs::remove_dir_all(repo.state_dir()).unwrap();
    let agents: Vec<_> = names.iter().map(|name| repo.spawn(["enqueue", "--no-run", name])).collect();
    agents.into_iter().for_each(|agent| drop(agent.finish().success()));
    assert_eq!(repo.in_state("queued").len(), 100);
}

#[test]
fn names_with_a_meaning_elsewhere_stay_names() {
    let repo = TestRepo::new();
    let names = ["a';touch${IFS}pwned;'", "$(reboot)", "12", "ünï/cödé", "x\"y"];
    for (n, name) in names.iter().enumerate() {
        repo.quick_branches([(format!("b{n}"), "")]);
        repo.git(["branch", "-m", &format!("b{n}"), name]);
        repo.git(["tag", name, "main"]);
    }
    repo.enqueue_all(&names.map(String::from));
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), names);
    assert_eq!(repo.gate_runs()[0].branches, names);
    assert_eq!(repo.staged_subjects().len(), names.len());
}

#[test]
fn a_wait_says_when_the_branch_has_more_than_what_landed() {
    let repo = TestRepo::new();
    let branch = repo.branch("topic").write("a.txt", "a");
    branch.enqueue();
    branch.write("b.txt", "b");
    branch.land(["wait"]).success().says("topic has changed since it was enqueued");
    branch.land(["enqueue", "--wait"]).success();
    repo.branch("other").write("c.txt", "c").land(["enqueue", "--wait"]).success();
    branch.land(["sync"]).success();
    assert!(branch.json(["wait", "topic"])["warnings"].is_null());
}

#[test]
fn a_submodule_that_lags_behind_is_to_be_updated_and_not_committed() {
    let repo = TestRepo::new();
    let branch = repo.branch("topic");
    branch.git(["init", "--quiet", "lib"]);
    let lib = branch.at(branch.path("lib"));
    let (old, _) = (lib.commit_file("a.txt", "old"), lib.commit_file("a.txt", "new"));
    branch.commit_all("Add lib");
    lib.git(["checkout", "--quiet", &old]);
    let refused = branch.land(["enqueue"]).exits(3).says("git submodule update");
    assert!(!refused.stderr.contains("commit -a"));
}
