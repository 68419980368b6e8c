//! A checked-out branch moves together with its files, or not at all.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::stage;
use crate::support::{GATE, Place, TestRepo};

#[track_caller]
fn assert_blocked(repo: &TestRepo, words: &str) {
    let state = || (repo.rev("main"), repo.git(["status", "--porcelain", "--ignored"]), repo.git(["diff", "HEAD"]));
    let before = state();
    repo.land_json(["promote", "--reuse"]).says(words).fails_with(3, "checkout_blocked");
    assert_eq!(state(), before);
}

#[test]
fn unrelated_edits_stay_as_they_are() {
    let repo = TestRepo::new();
    let staging = stage(&repo, &["a"]);
    repo.save("staged.txt", "staged");
    repo.git(["add", "staged.txt"]);
    repo.save("README", "edited");
    repo.save("untracked.txt", "untracked");
    repo.land(["promote", "--reuse"]).success();
    assert_eq!((repo.rev("HEAD"), repo.read("a.txt")), (staging, "a\n".into()));
    assert_eq!(repo.git(["status", "--porcelain"]), " M README\nA  staged.txt\n?? untracked.txt");
}

#[test]
fn whatever_is_in_the_way_is_named_and_nothing_moves() {
    let repo = TestRepo::new();
    repo.save(".git/info/exclude", "*.env\nbuild\n");
    let incoming = repo.branch("work").write("README", "New.\n").write("new.txt", "new").write("local.env", "theirs");
    incoming.write("build", "a file").write("docs/guide.md", "guide").land(["enqueue", "--wait"]).success();

    for obstacle in ["new.txt", "local.env", "build/output.o", "docs"] {
        repo.save(obstacle, "precious");
        assert_blocked(&repo, obstacle);
        assert_eq!(repo.read(obstacle), "precious");
        fs::remove_file(repo.path(obstacle)).unwrap();
    }
    repo.save("README", "precious");
    assert_blocked(&repo, "README");
    repo.git(["add", "README"]);
    repo.save("README", "New.\n");
    assert_blocked(&repo, "README");
    repo.git(["reset", "--quiet", "--hard"]);

    repo.git(["-c", "sequence.editor=echo break >", "rebase", "--quiet", "--interactive", "HEAD"]);
    assert_blocked(&repo, "a rebase is under way");
    repo.git(["rebase", "--abort"]);

    repo.git(["update-index", "--skip-worktree", "README"]);
    repo.save("README", "hidden from git status");
    assert_blocked(&repo, "README");
    assert_eq!(super::count_events(&repo, "move_abandoned"), 0);
    repo.land(["run"]).success();
    repo.git(["update-index", "--no-skip-worktree", "README"]);
    repo.git(["checkout", "README"]);
    repo.land(["run"]).success();
    assert_ne!(repo.rev("main"), repo.rev("staging"), "a refused promote does not happen later by itself");
    repo.land(["promote", "--reuse"]).success();
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}

#[test]
fn a_file_with_the_incoming_bytes_is_never_in_the_way() {
    let repo = TestRepo::plain(&[]);
    repo.land(["init", "--no-hooks", "--gate", "true"]).success();
    let branch = repo.branch("adopt").write(".land.toml", repo.read(".land.toml")).write("README", "Same.\n");
    branch.save("run.sh", "exit");
    fs::set_permissions(branch.path("run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    branch.commit_all("Add a script");
    branch.land(["enqueue", "--wait"]).success();
    repo.save("README", "Same.\n");
    repo.save("run.sh", "exit");
    repo.land(["promote"]).success();
    assert_eq!((repo.rev("HEAD"), repo.git(["status", "--porcelain"])), (repo.rev("staging"), String::new()));
}

#[test]
fn a_submodule_follows_but_a_file_never_replaces_its_contents() {
    let repo = TestRepo::plain(&[]);
    let library = Place::new(&repo.sandbox, "library");
    library.git(["init", "--quiet"]);
    library.commit_file("lib.txt", "1");
    repo.git(["submodule", "--quiet", "add", library.root.to_str().unwrap(), "lib"]);
    repo.commit_all("Add the library");
    let repo = repo.managed("[gate]\ncommand = 'true'");
    repo.save("lib/notes.txt", "precious");

    let branch = repo.branch("work");
    branch.git(["update-index", "--cacheinfo", &format!("160000,{},lib", library.commit_file("lib.txt", "2"))]);
    branch.git(["commit", "--quiet", "--message", "Update the library"]);
    branch.land(["enqueue", "--wait"]).success();
    repo.land(["promote", "--reuse"]).success();
    assert_eq!(repo.rev(":lib"), library.rev("HEAD"));

    branch.git(["rm", "--quiet", "lib"]);
    branch.save("lib", "a file now");
    branch.commit_all("Replace the library");
    branch.land(["enqueue", "--wait"]).success();
    assert_blocked(&repo, "lib");
    assert_eq!(repo.read("lib/notes.txt"), "precious");
}

#[test]
fn a_blocked_staging_pauses_the_queue_until_the_way_is_clear() {
    let repo = TestRepo::new();
    repo.git(["worktree", "add", "--quiet", "../preview", "staging"]);
    let preview = repo.at("../preview");
    preview.save("a.txt", "in the way");
    repo.enqueue_all(&repo.quick_branches([("a", "a")]));
    assert_eq!(repo.land_json(["run"]).says("a.txt").fails_with(4, "paused")["paused"]["reason"], "checkout_blocked");

    fs::remove_file(preview.path("a.txt")).unwrap();
    fs::rename(&preview.root, repo.sandbox.path("unmounted")).unwrap();
    repo.land(["run"]).exits(4).says("missing");
    fs::rename(repo.sandbox.path("unmounted"), repo.sandbox.path("preview")).unwrap();
    repo.land(["wait"]).success();
    assert_eq!((preview.read("a.txt"), preview.git(["status", "--porcelain"])), ("a\n".into(), String::new()));
    assert_eq!(repo.gate_runs().len(), 1);
}

#[test]
fn a_detached_runner_finds_a_checkout_whose_git_folder_is_elsewhere() {
    let repo = TestRepo::plain(&["--separate-git-dir=../store.git"]);
    let repo = repo.managed(&format!("[gate]\n{GATE}\n[promote]\nauto = true"));
    let branch = repo.branch("work").write("a.txt", "a");
    branch.land(["enqueue", "--wait"]).success();
    repo.wait_for_runner_to_end();
    assert_eq!((repo.read("a.txt"), repo.git(["status", "--porcelain"])), ("a".into(), String::new()));

    fs::rename(&repo.root, repo.sandbox.path("moved")).unwrap();
    branch.write("b.txt", "b").land(["enqueue", "--wait"]).success();
    branch.land_json(["promote"]).says("land worktree list").fails_with(3, "checkout_blocked");
    let moved = repo.at(repo.sandbox.path("moved"));
    moved.land(["worktree", "list"]).success();
    branch.land(["promote"]).success();
    assert_eq!(moved.read("b.txt"), "b");
}

#[test]
fn after_a_move_or_a_copy_the_hint_is_to_repair_the_worktree() {
    let repo = TestRepo::new();
    repo.branch("topic").write("a", "").enqueue();
    repo.land(["run"]).success();
    repo.git(["switch", "--quiet", "--create", "side"]);
    repo.git(["worktree", "add", "--quiet", "../trunk", "main"]);
    assert!(repo.command("cp", ["-a", ".", "../copy"]).status().unwrap().success());
    repo.at("../copy").land(["promote"]).says("does not link back").says("git worktree repair");

    fs::rename(repo.path("../trunk"), repo.path("../moved")).unwrap();
    repo.land(["promote"]).says("git worktree repair");
    repo.at("../moved").git(["worktree", "repair"]);
    repo.land(["promote"]).success();
}
