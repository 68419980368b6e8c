//! A new worktree is ready to work in, or is not there at all.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;
use serde_json::json;

use super::{add, land};
use crate::support::{GATE, Place, Sandbox, TestRepo, wait_until};

#[test]
fn a_new_worktree_starts_at_staging_with_copies_set_up_and_a_stable_port() {
    let repo =
        TestRepo::with_settings("[worktree]\ncopy = ['.env']\nsetup = 'echo $LAND_PORT $PWD $VENV >made; echo noise'");
    repo.commit_file(".gitignore", ".env\nmade\n");
    repo.save(".env", "SECRET=1");
    repo.sandbox.set_env("VENV", repo.path(".venv"));
    land(&repo.branch("earlier").write("a.txt", "a"));

    let added = repo.json(["worktree", "add", "fix/auth"]);
    let worktree = repo.at(repo.sandbox.path("repo.worktrees/fix-auth"));
    assert_eq!((&added["path"], &added["branch"]), (&json!(worktree.root), &json!("fix/auth")));
    assert_eq!(worktree.rev("HEAD"), repo.rev("staging"));
    assert_eq!((worktree.read("a.txt"), worktree.read(".env")), ("a".into(), "SECRET=1".into()));
    assert_eq!(worktree.read("made"), format!("{} {}\n", added["port"], worktree.root.display()));
    let listed = repo.json(["worktree", "list"]);
    let listed = listed["worktrees"].as_array().unwrap();
    assert_eq!(listed.len(), 3, "the gate's scratch worktree is not listed");
    assert_eq!(listed.iter().find(|listed| listed["name"] == "fix-auth").unwrap()["port"], added["port"]);

    let plain = repo.land(["worktree", "add", "other", "--path", "../elsewhere/./x"]).success();
    assert_eq!(plain.stdout, format!("{}\n", repo.sandbox.path("elsewhere/x").display()));
}

#[test]
fn commits_that_only_main_has_so_far_are_in_a_new_worktree() {
    let repo = TestRepo::new();
    repo.commit_file("AGENTS.md", "Use land.");
    assert_eq!(add(&repo, "one").read("AGENTS.md"), "Use land.");
}

#[test]
fn a_failed_set_up_takes_back_only_what_was_made() {
    let repo = TestRepo::with_settings("[worktree]\nsetup = 'touch junk; echo no such package; exit 7'");
    let refusal = repo.land_json(["worktree", "add", "new"]).fails_with(3, "setup_failed");
    assert!(refusal["error"]["message"].as_str().unwrap().contains("no such package"));
    assert!(!repo.sandbox.path("repo.worktrees").exists());

    repo.git(["branch", "old"]);
    let empty = Place::new(&repo.sandbox, "empty");
    repo.land_json(["worktree", "add", "old", "--path", "../empty"]).fails_with(3, "setup_failed");
    assert_eq!(empty.root.read_dir().unwrap().count(), 0);
    assert_eq!(repo.git(["branch", "--format=%(refname:short)"]), "main\nold\nstaging");
    assert_eq!(repo.git(["worktree", "list"]).lines().count(), 1);
}

#[test]
fn an_interrupted_set_up_leaves_nothing() {
    let repo = TestRepo::with_settings("[worktree]\nsetup = 'touch \"$SANDBOX/began\"; sleep 999'");
    let adding = repo.spawn(["worktree", "add", "new", "--json"]);
    wait_until("the set-up has begun", || repo.sandbox.path("began").exists());
    adding.signal(Signal::SIGINT);
    adding.finish().fails_with(4, "interrupted");
    assert!(!repo.sandbox.path("repo.worktrees").exists());
    assert_eq!(repo.git(["branch", "--list", "new"]), "");
}

#[test]
fn bad_and_taken_names_are_refused() {
    let repo = TestRepo::new();
    for name in ["../up", "a b", "", "main", "staging", "land-scratch-x"] {
        repo.land_json(["worktree", "add", name]).fails_with(2, "bad_name");
    }
    let first = add(&repo, "one");
    first.save("work.txt", "mine");
    repo.land_json(["worktree", "add", "one"]).fails_with(3, "worktree_exists");
    repo.land_json(["worktree", "add", "one", "--path", "../x"]).fails_with(3, "worktree_exists");
    repo.land_json(["worktree", "add", "two", "--path", "../home"]).fails_with(3, "worktree_exists");
    repo.land_json(["worktree", "add", "one/more"]).fails_with(2, "bad_branch");
    repo.land_json(["worktree", "add", "two", "--from", "nowhere"]).fails_with(2, "unknown_commit");
    assert_eq!(first.read("work.txt"), "mine");
    assert_eq!(repo.git(["branch", "--format=%(refname:short)"]), "main\none\nstaging");
}

#[test]
fn ten_worktrees_are_made_at_once() {
    let repo = TestRepo::new();
    repo.git(["config", "branch.autoSetupMerge", "always"]);
    let adding: Vec<_> = (0..10).map(|n| repo.spawn(["worktree", "add", &format!("w{n}"), "--json"])).collect();
    let added: Vec<_> = adding.into_iter().map(|adding| adding.finish().success().json()).collect();
    assert_eq!(added.iter().map(|added| added["port"].as_u64().unwrap()).collect::<BTreeSet<_>>().len(), 10);
    for added in added {
        assert_eq!(repo.at(added["path"].as_str().unwrap()).git(["status", "--porcelain"]), "");
    }
}

#[test]
fn the_post_checkout_hook_runs_as_it_does_for_git() {
    let repo = TestRepo::new();
    repo.sandbox.write_script(&repo.path(".git/hooks/post-checkout"), r#"echo "$PWD $2 $3" >"$SANDBOX/hooked""#);
    let worktree = add(&repo, "one");
    assert_eq!(repo.sandbox.read("hooked"), format!("{} {} 1\n", worktree.root.display(), repo.rev("main")));
}

#[test]
fn a_bare_repository_gets_worktrees_beside_it() {
    let source = TestRepo::plain(&[]);
    source.commit_file(".land.toml", format!("[gate]\n{GATE}\n"));
    source.git(["clone", "--quiet", "--bare", ".", "../app.git"]);
    let sandbox: &Sandbox = &source.sandbox;
    let bare = TestRepo(source.at(sandbox.path("app.git")));
    let worktree = add(&bare, "one");
    assert_eq!(worktree.root, sandbox.path("app.worktrees/one"));
    bare.land(["worktree", "remove", "one"]).success();
    assert!(!worktree.root.exists());
}
