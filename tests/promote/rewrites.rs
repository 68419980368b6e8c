//! What a person removed from main stays removed.

use serde_json::json;

use super::stage;
use crate::remotes::Origin;
use crate::support::{Branch, Finished, GATE, Place, TestRepo};

/// Lands and promotes `key.txt` from a branch whose commit gets another hash on the way.
fn leak(repo: &TestRepo) -> Branch {
    let leaker = repo.branch("leak").write("key.txt", "secret");
    stage(repo, &["before"]);
    leaker.enqueue();
    repo.land(["run"]).success();
    repo.land(["promote"]).success();
    leaker
}

#[track_caller]
fn assert_never_had_the_key(place: &Place, branch: &str) {
    assert_eq!(place.git(["log", "--full-history", "--format=%s", branch, "--", "key.txt"]), "");
}

#[track_caller]
fn assert_paused(repo: &TestRepo) {
    let names_both_ways = |finished: Finished| finished.says("land resume --rebuild").says("land resume --keep");
    let paused = names_both_ways(repo.land_json(["run"])).fails_with(4, "paused");
    assert_eq!(paused["paused"]["reason"], "main_rewritten");
    for command in ["resume", "promote"] {
        names_both_ways(repo.land_json([command])).fails_with(3, "main_rewritten");
    }
}

#[test]
fn a_rebuild_lands_all_other_work_again_and_never_the_dropped_commit() {
    for strategy in ["rebase", "merge"] {
        let repo = TestRepo::with_settings(&format!("[train]\nstrategy = '{strategy}'"));
        let leaker = leak(&repo);
        repo.branch_from("unpromoted", "staging").write("u.txt", "1").write("u.txt", "2").enqueue();
        repo.land(["run"]).success();
        let old_tip = repo.rev("staging");
        repo.branch_from("open", "staging").write("u.txt", "3").enqueue();
        let later = repo.branch_from("later", "staging").write("later.txt", "");
        repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
        assert_paused(&repo);

        let rebuilt = repo.json(["resume", "--rebuild", "--no-run"]);
        assert_eq!(repo.rev("staging"), repo.rev("main"));
        assert_eq!(repo.rev(rebuilt["rebuilt"]["old_tip_ref"].as_str().unwrap()), old_tip);
        assert_eq!(super::branches(&rebuilt["rebuilt"]), ["unpromoted"]);
        later.enqueue();
        leaker.write("more.txt", "").enqueue();
        repo.land(["run"]).success();
        assert!(repo.entry("later")["detail"].as_str().unwrap().contains("removed from main"));
        repo.land(["promote"]).success();
        assert_never_had_the_key(&repo, "main");
        assert_eq!(repo.git(["ls-files", "*.txt"]), "before.txt\nlater.txt\nmore.txt\nu.txt");
        assert_eq!(repo.read("u.txt"), "3");
    }
}

#[test]
fn neither_a_sync_nor_the_same_head_again_brings_it_back() {
    let repo = TestRepo::new();
    let leaker = leak(&repo);
    let later = repo.branch("later").write("later.txt", "");
    // Staging is reset too, so nothing would come back by itself, and there is no pause.
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.git(["branch", "--force", "staging", "main"]);
    later.land(["sync"]).success().says("removed from main");
    assert_never_had_the_key(&later, "HEAD");
    leaker.land(["enqueue", "--wait"]).exits(3).says("removed from main");
    assert_never_had_the_key(&repo, "staging");
}

#[test]
fn entries_land_again_in_their_old_order_whatever_their_priority() {
    let repo = TestRepo::new();
    leak(&repo);
    stage(&repo, &["first"]);
    repo.branch_from("urgent", "staging")
        .write("first.txt", "edited")
        .land(["enqueue", "--wait", "--priority", "5"])
        .success();
    repo.wait_for_runner_to_end();
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.land(["resume", "--rebuild", "--no-run"]).success();
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add first", "Write first.txt"]);
}

#[test]
fn a_copy_of_the_commit_stays_away_too_and_an_amended_one_lands() {
    let repo = TestRepo::new();
    let key = leak(&repo).head();
    let rebased = repo.branch("rebased").write("rebased.txt", "");
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.land(["resume", "--rebuild", "--no-run"]).success();
    stage(&repo, &["moved-on"]);
    rebased.git(["rebase", "--quiet", "staging"]);
    rebased.land(["enqueue", "--wait"]).success().says("removed from main");

    let picker = repo.branch("picker").write("own.txt", "");
    picker.git(["cherry-pick", &key]);
    picker.land(["enqueue", "--wait"]).exits(3).says("land sync drops it");
    picker.land(["sync"]).success();
    picker.land(["enqueue", "--wait"]).success();
    assert_never_had_the_key(&repo, "staging");

    picker.git(["cherry-pick", &key]);
    picker.save("key.txt", "harmless");
    picker.git(["commit", "--quiet", "--all", "--amend", "--no-edit"]);
    picker.land(["enqueue", "--wait"]).success();
    assert_eq!(repo.git(["ls-tree", "--name-only", "staging", "key.txt", "own.txt", "rebased.txt"]).lines().count(), 3);
}

#[test]
fn a_commit_that_was_pulled_and_then_purged_is_no_hotfix() {
    let (repo, origin) = Origin::with_clone("");
    let colleague = origin.another_clone("colleague");
    colleague.commit_file("key.txt", "secret");
    colleague.git(["push", "--quiet"]);
    repo.git(["pull", "--quiet", "origin", "main"]);
    origin.git(["update-ref", "refs/heads/main", "main~"]);
    assert_paused(&repo);
    repo.land(["resume", "--keep", "--no-run"]).success();
    repo.land(["promote"]).success();
    assert!(origin.file_on("main", "key.txt").is_some());
}

#[test]
fn keep_lets_the_commit_return_and_a_pause_by_hand_hides_nothing() {
    let repo = TestRepo::new();
    leak(&repo);
    repo.land_json(["resume", "--keep"]).fails_with(3, "not_rewritten");
    repo.land(["pause"]).success();
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.land_json(["resume"]).fails_with(3, "main_rewritten");
    assert_paused(&repo);
    repo.land(["resume", "--keep", "--no-run"]).success();
    repo.land(["promote"]).success();
    assert_eq!(repo.read("key.txt"), "secret");
}

#[test]
fn a_history_that_is_new_from_its_first_commit_is_followed() {
    let repo = TestRepo::new();
    leak(&repo);
    let later = repo.branch("later").write("later.txt", "");
    repo.git(["rm", "--quiet", "key.txt"]);
    let root = repo.git(["commit-tree", "-m", "Start again", &repo.git(["write-tree"])]);
    repo.git(["reset", "--quiet", &root]);
    assert_paused(&repo);
    repo.land(["resume", "--rebuild", "--no-run"]).success();
    later.land(["enqueue", "--wait"]).success();
    assert_eq!(repo.rev("staging^"), root);
    assert_never_had_the_key(&repo, "staging");
}

#[test]
fn a_rewrite_on_one_side_of_the_remote_is_finished_on_the_other() {
    let (repo, origin) = Origin::with_clone("");
    leak(&repo);
    origin.git(["update-ref", "refs/heads/main", "main~"]);
    assert_paused(&repo);
    repo.land(["resume", "--rebuild", "--no-run"]).success();
    assert!(repo.rev("main") == origin.rev("main") && !repo.path("key.txt").exists());

    stage(&repo, &["second"]);
    repo.land(["promote"]).success();
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    assert_paused(&repo);
    follow_the_steps(&repo);
    stage(&repo, &["third"]);
    repo.land(["promote"]).success();
    assert_eq!(origin.git(["log", "--format=%s", "-2", "main"]), "Add third\nAdd before");
}

/// Runs the push that a refused rebuild names, and rebuilds.
fn follow_the_steps(repo: &TestRepo) {
    let refusal = repo.land_json(["resume", "--rebuild"]).fails_with(3, "main_rewritten");
    let hint = refusal["error"]["hint"].as_str().unwrap();
    let push = hint[hint.find("LAND_OVERRIDE").unwrap()..].split(';').next().unwrap();
    Finished::of(&mut repo.command("sh", ["-c", push])).success();
    repo.land(["resume", "--rebuild", "--no-run"]).success();
}

#[test]
fn a_clone_that_never_saw_the_commit_on_main_notices_too() {
    let (repo, origin) = Origin::with_clone("push_staging = true");
    let asleep = origin.another_clone("asleep");
    asleep.land(["init", "--no-hooks"]).success();
    leak(&repo);
    origin.git(["update-ref", "refs/heads/main", "main~"]);
    assert_paused(&asleep);

    follow_the_steps(&asleep);
    assert_paused(&repo);
    repo.land(["resume", "--rebuild", "--no-run"]).success();
    for (clone, branch) in [(&repo, "one"), (&asleep, "two")] {
        stage(clone, &[branch]);
        clone.land(["promote"]).success();
    }
    assert_never_had_the_key(&origin, "--all");
}

#[test]
fn a_watching_runner_makes_the_rebuild_and_a_kill_does_not_lose_it() {
    let repo = TestRepo::with_policy(&format!("[gate]\n{GATE}"));
    leak(&repo);
    stage(&repo, &["unpromoted"]);
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    Finished::of(repo.command("land", ["resume", "--rebuild"]).env("LAND_FAILPOINT", "lease-fenced:kill"));
    repo.land_json(["promote"]).exits(3);
    let _runner = repo.spawn(["run", "--watch"]);
    repo.land(["wait"]).success();
    assert_eq!(repo.staged_subjects(), ["Add unpromoted"]);

    repo.land(["promote"]).success();
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.land(["resume", "--rebuild"]).success();
    assert_eq!((repo.rev("staging"), &repo.json(["status"])["paused"]), (repo.rev("main"), &json!(null)));
}

#[test]
fn a_purge_that_git_has_pruned_before_any_runner_looked_holds_too() {
    let repo = TestRepo::new();
    let leaker = leak(&repo);
    // It keeps the landed commit from being pruned, unlike the next.
    let bystander = repo.branch("bystander").write("bystander.txt", "");
    repo.branch_from("later", "main~2").write("later.txt", "").enqueue();
    repo.land(["run"]).success();
    repo.land(["promote"]).success();
    repo.git(["reset", "--quiet", "--hard", "HEAD~2"]);
    repo.git(["branch", "--force", "staging", "main"]);
    for name in repo.git(["for-each-ref", "--format=%(refname)", "refs/land"]).lines() {
        repo.git(["update-ref", "-d", name]);
    }
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "--quiet", "--prune=now"]);
    leaker.write("more.txt", "").enqueue();
    repo.branch_from("child", "later").write("child.txt", "").enqueue();
    bystander.enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.git(["diff", "--name-only", "main", "staging"]), "bystander.txt\nchild.txt\nmore.txt");
    assert_never_had_the_key(&repo, "staging");
}

#[test]
fn a_branch_on_work_that_was_dropped_from_staging_is_warned_of() {
    let repo = TestRepo::new();
    stage(&repo, &["dropped"]);
    let child = repo.branch_from("child", "staging").write("child.txt", "");
    repo.git(["branch", "--force", "staging", "main"]);
    child.land(["enqueue", "--no-run"]).success().says("brings back dropped (#1)");
}

#[test]
fn a_rebuild_names_the_commits_that_were_put_on_staging_by_hand() {
    let repo = TestRepo::new();
    leak(&repo);
    repo.branch_from("entry", "staging").write("e.txt", "1").write("e.txt", "2").enqueue();
    repo.land(["run"]).success();
    let by_hand = repo.branch_from("by-hand", "staging").write("hand.txt", "").head();
    repo.git(["branch", "--force", "staging", &by_hand]);
    repo.git(["reset", "--quiet", "--hard", "HEAD~"]);
    repo.land(["resume", "--rebuild", "--no-run"]).success().says(&format!("git cherry-pick {},", &by_hand[..10]));
}
