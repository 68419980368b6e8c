//! Git, as users configure it.

use crate::support::{Finished, GATE, Place, TestRepo};

fn policy() -> String {
    format!("[gate]\n{GATE}\n")
}

/// Lands, rejects, merges within a file, and promotes.
fn works_through_everything(repo: &TestRepo) {
    let text = |first, last| format!("{first}\n2\n3\n4\n5\n{last}\n");
    repo.branch("base").write("shared.txt", text("1", "6")).enqueue();
    repo.land(["run"]).success();
    repo.branch_from("top", "staging").write("shared.txt", text("top", "6")).enqueue();
    repo.branch_from("bottom", "staging").write("shared.txt", text("1", "bottom")).enqueue();
    repo.branch_from("clash", "staging").write("shared.txt", text("clash", "6")).enqueue();
    repo.branch("bad").write("bad.txt", "BAD").enqueue();
    repo.land(["run"]).success();
    assert_eq!(repo.landed(), ["base", "top", "bottom"]);
    assert_eq!(repo.rejected(), ["clash", "bad"]);
    repo.land(["promote"]).success();
    assert_eq!(repo.file_on("main", "shared.txt").unwrap(), text("top", "bottom"));
}

fn clone_of_a_project(options: &[&str]) -> TestRepo {
    let origin = TestRepo::plain(&[]);
    origin.commit_file(".land.toml", policy());
    origin.git(["config", "uploadpack.allowFilter", "true"]);
    let clone = Place::new(&origin.sandbox, "clone");
    clone.git([&["clone", "--quiet"], options, &[&format!("file://{}", origin.root.display()), "."]].concat());
    clone.land(["init", "--no-hooks"]).success();
    TestRepo(clone)
}

#[test]
fn reftable() {
    let probe = Place::new(&crate::support::Sandbox::new(), "probe");
    // Git before 2.45 has no such format, and then the default one stands in.
    let known = probe.try_git(["init", "--ref-format=reftable"]).status.success();
    works_through_everything(&TestRepo::plain(if known { &["--ref-format=reftable"] } else { &[] }).managed(&policy()));
}

#[test]
fn sha256() {
    works_through_everything(&TestRepo::plain(&["--object-format=sha256"]).managed(&policy()));
}

#[test]
fn a_shallow_clone() {
    works_through_everything(&clone_of_a_project(&["--depth=1"]));
}

#[test]
fn a_partial_and_sparse_clone() {
    works_through_everything(&clone_of_a_project(&["--filter=blob:none", "--sparse"]));
}

#[test]
fn a_bare_repository_with_worktrees() {
    let repo = clone_of_a_project(&["--bare"]);
    works_through_everything(&repo);
    let branch = repo.branch("detached").write("a.txt", "a");
    repo.git(["config", "--global", "safe.bareRepository", "explicit"]);
    branch.land(["enqueue", "--wait"]).success();
}

#[test]
fn a_git_folder_that_lives_elsewhere() {
    works_through_everything(&clone_of_a_project(&["--separate-git-dir=../elsewhere.git"]));
}

#[test]
fn no_setting_or_hook_changes_what_lands_or_touches_another_ref() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("ahead", "")]));
    let branch = repo.branch("topic").write("a.txt", "a\n");
    repo.git(["branch", "bystander", "topic"]);
    branch.write("b.txt", "b  \n").git(["commit", "--allow-empty", "-m", "fixup! Write a.txt"]);
    branch.enqueue();
    let settings = "rebase.updateRefs=true rebase.autoSquash=true merge.ff=only color.ui=always diff.noprefix=true \
                    diff.external=false log.showSignature=true apply.whitespace=fix core.abbrev=5 rerere.enabled=true \
                    checkout.defaultRemote=nowhere status.short=true safe.bareRepository=explicit user.useConfigOnly=true";
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        repo.git(["config", "--global", key, value]);
    }
    for hook in ["post-checkout", "pre-commit", "pre-rebase", "reference-transaction", "post-index-change"] {
        repo.sandbox.write_script(&repo.path(&format!(".git/hooks/{hook}")), "touch \"$SANDBOX/hooked\"; exit 1");
    }
    let others = || repo.git(["rev-parse", "main", "topic", "bystander", "ahead"]);
    let before = others();
    repo.land(["run"]).success();
    assert_eq!(repo.staged_subjects(), ["Add ahead", "Write a.txt", "Write b.txt", "fixup! Write a.txt"]);
    assert_eq!(repo.file_on("staging", "b.txt").unwrap(), "b  \n");
    assert_eq!(others(), before);
    assert!(!repo.sandbox.path("hooked").exists());
}

#[test]
fn started_from_a_git_hook_it_keeps_a_gates_git_init_off_the_real_repository() {
    let repo = TestRepo::with_policy(
        "[gate]\ncommand = 'cd \"$(mktemp -d)\" && git init -q --bare && git config test.was here'",
    );
    let branch = repo.branch("topic").write("a.txt", "a");
    let git_dir = branch.git(["rev-parse", "--absolute-git-dir"]);
    let config = repo.read(".git/config");
    let mut command = branch.command("land", ["enqueue", "--wait"]);
    Finished::of(command.env("GIT_DIR", &git_dir).env("GIT_INDEX_FILE", format!("{git_dir}/index"))).success();
    assert_eq!(repo.read(".git/config"), config);
}

#[test]
fn looking_never_writes_an_authors_index() {
    let repo = TestRepo::new();
    let branch = repo.branch("topic").write("a.txt", "a");
    // A file with a new time and the old bytes is what makes git want to refresh the index.
    std::fs::File::options()
        .write(true)
        .open(branch.path("a.txt"))
        .unwrap()
        .set_modified(std::time::UNIX_EPOCH)
        .unwrap();
    let index = branch.git(["rev-parse", "--path-format=absolute", "--git-path", "index"]);
    let before = std::fs::read(&index).unwrap();
    branch.enqueue();
    branch.land(["status"]).success();
    assert!(std::fs::read(&index).unwrap() == before);
}

#[test]
#[cfg(target_os = "linux")]
fn a_repository_at_a_path_that_is_not_text_is_refused() {
    use std::os::unix::ffi::OsStrExt;
    let repo = TestRepo::plain(&[]);
    let moved = repo.sandbox.path("").join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    std::fs::rename(repo.sandbox.path("repo"), &moved).unwrap();
    repo.at(&moved).land_json(["init", "--gate", "true"]).fails_with(2, "bad_path");
    assert!(!moved.join(".git/land").exists());
}

#[test]
fn a_new_worktree_named_like_the_main_one_takes_over_none_of_its_claims() {
    let repo = TestRepo::new();
    repo.land(["claim", "README", "-i", "rewrite it"]).success();
    repo.git(["worktree", "add", "--quiet", "-b", "task", "../task/repo"]);
    repo.land(["check", "README"]).success();
    repo.at(repo.sandbox.path("task/repo")).land(["check", "README"]).exits(3);
}
