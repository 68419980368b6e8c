//! A commit that git cannot use rejects its own branch, and the others land.

use crate::support::{Finished, TestRepo};

const WHO: &str = "A <a@example.invalid> 1700000000 +0000";

fn object(repo: &TestRepo, kind: &str, bytes: impl AsRef<[u8]>) -> String {
    let mut command = repo.command("git", ["hash-object", "-w", "--literally", "--stdin", "-t", kind]);
    Finished::with_input(&mut command, bytes).success().stdout.trim().to_owned()
}

/// Main's tree with more entries, given as `ls-tree` prints them.
fn tree_with(repo: &TestRepo, entries: &str) -> String {
    let listing = format!("{}\n{entries}\n", repo.git(["ls-tree", "main"]));
    Finished::with_input(&mut repo.command("git", ["mktree"]), listing).success().stdout.trim().to_owned()
}

/// `rest` follows the commit's parent.
fn enqueue_commit(repo: &TestRepo, branch: &str, tree: &str, rest: &str) {
    let commit = object(repo, "commit", format!("tree {tree}\nparent {}\n{rest}", repo.rev("main")));
    repo.git(["update-ref", &format!("refs/heads/{branch}"), &commit]);
    repo.land(["enqueue", "--no-run", branch]).success();
}

#[track_caller]
fn assert_unreplayable(repo: &TestRepo, branch: &str, cause: &str) {
    let entry = repo.entry(branch);
    assert!(entry["reason"] == "unreplayable" && entry["detail"].as_str().unwrap().contains(cause), "{entry}");
}

#[test]
fn each_flaw_is_named() {
    let repo = TestRepo::new();
    let (blob, plain) = (repo.rev("main:README"), format!("author {WHO}\ncommitter {WHO}\n\nChange\n"));
    let file = |name: &str| tree_with(&repo, &format!("100644 blob {blob}\t{name}"));
    let folder = |name: &str, tree: &str| tree_with(&repo, &format!("040000 tree {tree}\t{name}"));
    let cases = [
        (folder(".git", &file("x")), plain.clone(), "cannot check out"),
        (folder("..", &file("x")), plain.clone(), "cannot check out"),
        (file(&"x".repeat(300)), plain.clone(), "cannot check out"),
        (folder("README", &file("x")), plain.clone(), "malformed tree"),
        (folder("torn", &object(&repo, "tree", "100644 x")), plain.clone(), "malformed tree"),
        (tree_with(&repo, &format!("160000 commit {}\tapp", "1".repeat(40))), plain.clone(), ".gitmodules"),
        (file("x"), plain.replace("\n\n", "\njj:trees a b c\n\n"), "jj resolve"),
        (file("x"), plain.replace("Change", "Cha\0nge"), "NUL"),
    ];
    for (number, (tree, rest, _)) in cases.iter().enumerate() {
        enqueue_commit(&repo, &format!("flawed{number}"), tree, rest);
    }
    repo.enqueue_all(&repo.quick_branches([("good", "")]));
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["good"]);
    for (number, (_, _, cause)) in cases.iter().enumerate() {
        assert_unreplayable(&repo, &format!("flawed{number}"), cause);
    }
}

#[test]
fn a_commit_that_alone_cannot_be_signed_is_rejected() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("ahead", ""), ("unsignable", ""), ("good", "")]));
    repo.git(["config", "commit.gpgSign", "true"]);
    let sign = r"printf '\n[GNUPG:] SIG_CREATED \n' >&2; echo '-----BEGIN PGP SIGNATURE-----'";
    repo.sandbox.install_program("gpg", &format!("grep unsignable >/dev/null && exit 2; {sign}"));
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["ahead", "good"]);
    assert_unreplayable(&repo, "unsignable", "git signs other commits");
}

#[test]
fn a_merge_on_which_git_dies_is_the_cars_fault_only_if_others_work() {
    let repo = TestRepo::new();
    repo.branch("first").write("README", "first").enqueue();
    repo.land(["run"]).success();
    repo.branch("second").write("README", "second").enqueue();
    repo.git(["config", "merge.conflictStyle", "nonsense"]);
    repo.land(["run"]).exits(4);
    assert!(repo.rejected().is_empty());

    repo.git(["config", "--unset", "merge.conflictStyle"]);
    let blob = repo.rev("second:README");
    let path = repo.path(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));
    std::fs::remove_file(&path).unwrap();
    std::fs::write(path, "damaged").unwrap();
    repo.land(["run"]).success();
    assert_eq!(repo.entry("second")["reason"], "unreplayable");
}

#[test]
fn an_entry_whose_head_a_purge_has_pruned_is_rejected() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("purged", ""), ("good", "")]));
    let pin = repo.git(["for-each-ref", "--format=%(refname)", "--points-at=purged", "refs/land"]);
    for name in [pin.as_str(), "refs/heads/purged"] {
        repo.git(["update-ref", "-d", name]);
    }
    repo.git(["reflog", "expire", "--expire=now", "--all"]);
    repo.git(["gc", "--quiet", "--prune=now"]);
    repo.land(["run"]).success();
    assert_unreplayable(&repo, "purged", "git no longer has its head");
    assert_eq!(repo.landed(), ["good"]);
}
