//! Removal refuses, and names the cause, wherever anything would be lost.

use serde_json::{Value, json};

use super::{add, land};
use crate::support::{Background, Place, TestRepo};

#[track_caller]
fn assert_refused(repo: &TestRepo, worktree: &Place, kind: &str, words: &str) {
    let reply =
        repo.land_json(["worktree", "remove", worktree.root.to_str().unwrap()]).fails_with(3, "would_lose_work");
    assert_eq!(fields(&reply["causes"], "kind"), [kind], "{reply}");
    assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
    assert!(worktree.path("README").exists());
}

fn fields<'a>(list: &'a Value, name: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[name].as_str().unwrap()).collect()
}

#[test]
fn a_worktree_goes_once_its_commits_have_landed_under_any_hash() {
    let repo = TestRepo::with_settings("[train]\nstrategy = 'squash'");
    let worktree = add(&repo, "one");
    worktree.commit_file("a.txt", "1");
    worktree.commit_file("a.txt", "2");
    assert_refused(&repo, &worktree, "unlanded", "2 commits");
    land(&worktree);
    let removed = worktree.json(["worktree", "remove", "one"]);
    assert_eq!(removed["branch_deleted"], true);
    assert!(!worktree.root.exists());
    assert_eq!(repo.git(["branch", "--list", "one"]), "");
}

#[test]
fn a_branch_that_land_did_not_make_stays() {
    let repo = TestRepo::new();
    repo.branch("develop");
    repo.land(["worktree", "remove", "develop"]).success();
    assert_eq!(repo.rev("develop"), repo.rev("main"));
    repo.land_json(["worktree", "remove", "develop"]).fails_with(2, "unknown_worktree");
    repo.land_json(["worktree", "remove", "--force", "main"]).fails_with(2, "main_worktree");
}

#[test]
fn no_setting_hides_an_edit_or_a_new_file() {
    let repo = TestRepo::new();
    repo.git(["config", "status.showUntrackedFiles", "no"]);
    let worktree = add(&repo, "one");
    worktree.save("notes/new.txt", "work");
    assert_refused(&repo, &worktree, "untracked", "notes/");
    std::fs::remove_dir_all(worktree.path("notes")).unwrap();
    worktree.save("README", "edited");
    assert_refused(&repo, &worktree, "uncommitted", "README");
    for flag in ["assume-unchanged", "skip-worktree"] {
        worktree.git(["update-index", &format!("--{flag}"), "README"]);
        assert_refused(&repo, &worktree, "uncommitted", "README");
        worktree.git(["update-index", &format!("--no-{flag}"), "README"]);
    }
}

#[test]
fn force_gives_up_files_but_never_commits() {
    let repo = TestRepo::new();
    let (on_branch, detached) = (add(&repo, "one"), add(&repo, "two"));
    let first = on_branch.commit_file("a.txt", "a");
    on_branch.save("b.txt", "b");
    assert_eq!(repo.json(["worktree", "remove", "--force", "one"])["kept_at"], "refs/heads/one");
    assert_eq!(repo.rev("one"), first);

    detached.git(["switch", "--quiet", "--detach"]);
    let second = detached.commit_file("c.txt", "c");
    assert_refused(&repo, &detached, "detached_commits", &second[..10]);
    assert_eq!(repo.rev(repo.json(["worktree", "remove", "--force", "two"])["kept_at"].as_str().unwrap()), second);

    repo.land(["worktree", "add", "look", "--detach", "--from", "one"]).success();
    repo.land(["worktree", "remove", "look"]).success();
}

#[test]
fn work_in_a_submodule_is_named() {
    let repo = TestRepo::plain(&[]);
    let library = Place::new(&repo.sandbox, "library");
    library.git(["init", "--quiet"]);
    library.commit_file("lib.txt", "1");
    repo.git(["submodule", "--quiet", "add", library.root.to_str().unwrap(), "deps/lib"]);
    repo.commit_all("Add the library");
    let repo = repo.managed("[gate]\ncommand = 'true'");
    let worktree = add(&repo, "one");
    let inner = worktree.at("deps/lib");
    inner.save("stray.txt", "in a folder that git never reads");
    assert_refused(&repo, &worktree, "untracked", "deps/lib/");
    std::fs::remove_file(inner.path("stray.txt")).unwrap();

    worktree.git(["submodule", "--quiet", "update", "--init"]);
    inner.git(["config", "status.showUntrackedFiles", "no"]);
    repo.git(["config", "submodule.deps/lib.ignore", "all"]);
    inner.save("new.txt", "work");
    assert_refused(&repo, &worktree, "untracked", "deps/lib/new.txt");
    inner.git(["stash", "--quiet", "--include-untracked"]);
    assert_refused(&repo, &worktree, "submodule_stash", "deps/lib");
    inner.git(["stash", "drop", "--quiet"]);

    let (pinned, tagged) = (inner.rev("HEAD"), inner.commit_file("lib.txt", "2"));
    inner.git(["tag", "keep"]);
    inner.git(["checkout", "--quiet", &pinned]);
    assert_refused(&repo, &worktree, "submodule_commits", &tagged[..10]);
    worktree.git(["submodule", "--quiet", "deinit", "--all"]);
    assert_refused(&repo, &worktree, "submodule_commits", &tagged[..10]);

    worktree.git(["submodule", "--quiet", "update", "--init"]);
    inner.git(["push", "--quiet", "origin", "keep:refs/heads/kept"]);
    repo.land(["worktree", "remove", "one"]).success();
    assert!(!worktree.root.exists());
}

#[test]
fn a_process_a_bisection_a_lock_or_an_inner_worktree_is_named() {
    let repo = TestRepo::new();
    repo.save(".git/info/exclude", "inner\n");
    let worktree = add(&repo, "one");
    let writer = Background::start(&mut worktree.command("sleep", ["999"]));
    assert_refused(&repo, &worktree, "in_use", &format!("pid {}", writer.pid()));
    drop(writer);

    worktree.git(["bisect", "start"]);
    assert_refused(&repo, &worktree, "operation", "bisect");
    worktree.git(["bisect", "reset"]);

    worktree.git(["worktree", "lock", "."]);
    assert_refused(&repo, &worktree, "locked", "locked");
    worktree.git(["worktree", "unlock", "."]);

    worktree.land(["worktree", "add", "two", "--path", "inner"]).success();
    assert_refused(&repo, &worktree, "inner_worktree", "one/inner");
    repo.land_json(["worktree", "remove", "--force", "one"]).fails_with(3, "would_lose_work");
}

#[test]
fn when_git_fails_to_remove_it_the_folder_stays() {
    let repo = TestRepo::new();
    let worktree = add(&repo, "one");
    let script = r#"case "$*" in *"worktree remove"*) echo "fatal: device busy" >&2; exit 128;; esac
PATH=${PATH#*:} exec git "$@""#;
    repo.sandbox.install_program("git", script);
    repo.land_json(["worktree", "remove", "--force", "one"]).says("device busy").fails_with(3, "remove_failed");
    assert_eq!(worktree.git(["branch", "--show-current"]), "one");
}

#[test]
fn prune_takes_only_what_has_landed_and_is_idle() {
    let repo = TestRepo::new();
    let [done, busy, more, away, _fresh] = ["done", "busy", "more", "away", "fresh"].map(|name| add(&repo, name));
    for (number, worktree) in [&done, &busy, &more, &away].into_iter().enumerate() {
        worktree.commit_file(&format!("{number}.txt"), "work");
        worktree.land(["enqueue", "--no-run"]).success();
    }
    repo.land(["run"]).success();
    more.commit_file("more.txt", "more");
    let _shell = Background::start(&mut busy.command("sleep", ["999"]));
    std::fs::rename(&away.root, repo.sandbox.path("unmounted")).unwrap();

    assert_eq!(fields(&repo.json(["worktree", "prune", "--dry-run"])["removed"], "name"), ["done"]);
    assert!(done.root.exists());
    let pruned = repo.json(["worktree", "prune"]);
    assert_eq!(fields(&pruned["removed"], "name"), ["done"]);
    let kept = pruned["kept"].as_array().unwrap().iter();
    let kept = Value::from_iter(kept.map(|kept| (kept["name"].as_str().unwrap(), kept["causes"][0]["kind"].clone())));
    assert_eq!(kept, json!({"away": "missing", "busy": "in_use", "fresh": "nothing_landed", "more": "unlanded"}));
    assert!(!done.root.exists());

    std::fs::rename(repo.sandbox.path("unmounted"), &away.root).unwrap();
    assert_eq!(away.git(["branch", "--show-current"]), "away", "it is still registered");
    add(&repo, "done");
    assert_eq!(fields(&repo.json(["worktree", "prune"])["removed"], "name"), ["away"], "a name used again is new work");
}
