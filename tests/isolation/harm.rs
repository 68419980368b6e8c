//! What a gate does with git stays in its slot, and lasts for one run.

use super::{passes, scripted};
use crate::support::{Finished, GATE, Place, TestRepo};

const CARELESS: &str = r#"
git stash pop || true
echo edit >>README && git stash
git config core.hooksPath .husky/_
git config user.name Gate
git tag gate && git tag -d v1
git branch gate && git branch -D spare
git update-ref refs/heads/main HEAD
git fetch --prune origin '+refs/heads/*:refs/remotes/fetched/*'
echo 'exit 1' >"$(git rev-parse --git-common-dir)/hooks/pre-push"
echo '*' >>"$(git rev-parse --git-path info/exclude)"
git reflog expire --expire=now --all
git worktree prune
git gc --quiet --prune=now
"#;

fn lived_in() -> TestRepo {
    let repo = scripted(TestRepo::plain(&[]));
    repo.git(["tag", "v1"]);
    repo.git(["branch", "spare"]);
    repo.git(["remote", "add", "origin", repo.root.to_str().unwrap()]);
    repo.save("README", "precious");
    repo.git(["stash", "--quiet"]);
    repo
}

/// Every file of the git folder that is not `land`'s own, with its checksum.
fn git_folder(repo: &TestRepo) -> String {
    let list = "find .git -name land -prune -o -type f -exec cksum {} + | sort";
    Finished::of(&mut repo.command("sh", ["-c", list])).success().stdout
}

#[test]
fn a_careless_gate_changes_no_byte_of_the_users_git_folder() {
    let repo = lived_in();
    std::fs::remove_dir_all(&repo.branch("unmounted").root).unwrap();
    repo.quick_branches([("topic", "")]);
    repo.sandbox.write("script", CARELESS);
    let before = git_folder(&repo);
    repo.land(["try", "topic"]).success();
    assert_eq!(git_folder(&repo), before);
}

#[test]
fn the_next_run_finds_nothing_of_it_and_unchanged_files_are_not_written_again() {
    let repo = lived_in();
    let more = "git update-index --skip-worktree README; touch .git/index.lock; touch $SANDBOX/first-run";
    passes(&repo, "one", &format!("{CARELESS}\n{more}"));
    let unharmed = r#"
        test -z "$(git stash list)$(git config core.hooksPath)$(git ls-files -v | grep -v ^H)"
        test "$(git tag) $(git config user.name) $(git rev-parse spare)" = "v1 Tester $(git rev-parse main)"
        test -z "$(git for-each-ref refs/remotes refs/heads/gate)$(git check-ignore anything)"
        test ! -e .git/hooks/pre-push
        test -z "$(find .land.toml -newer "$SANDBOX/first-run")""#;
    passes(&repo, "two", unharmed);
}

#[test]
fn a_git_folder_that_is_moved_or_replaced_is_made_anew() {
    let repo = lived_in();
    passes(&repo, "link", "mv .git $SANDBOX/moved; ln -s $SANDBOX/moved .git");
    passes(&repo, "file", "test ! -L .git; git init --separate-git-dir $SANDBOX/separate");
    repo.sandbox.write("script", "test -d .git; rm -rf .git; ln -s $SANDBOX/repo/.git .git");
    repo.quick_branches([("users", "")]);
    repo.land(["try", "users"]).exits(3).says("damaged its worktree");
    passes(&repo, "after", "test ! -L .git");
    assert_eq!(repo.git(["stash", "list"]).lines().count(), 1);
    assert_eq!(repo.git(["status", "--porcelain", "--branch"]), "## main");
}

#[test]
fn a_gate_without_its_git_folder_does_not_reach_a_repository_above_the_cache() {
    let repo = lived_in();
    let home = repo.at(&repo.sandbox.root);
    home.git(["init", "--quiet"]);
    passes(&repo, "topic", "mv .git aside; git config gate.was here || true; mv aside .git");
    assert!(!home.read(".git/config").contains("gate"));
}

#[test]
fn a_hook_installer_does_not_write_into_the_hooks_of_all_repositories() {
    let repo = lived_in();
    let shared = Place::new(&repo.sandbox, "hooks");
    repo.git(["config", "--global", "core.hooksPath", shared.root.to_str().unwrap()]);
    passes(&repo, "topic", r#"touch "$(git rev-parse --git-path hooks)/pre-commit""#);
    assert!(!shared.path("pre-commit").exists());
}

#[test]
fn what_a_regenerate_command_stages_itself_reaches_the_repository() {
    let repo = TestRepo::plain(&[]);
    repo.commit_file("lock", "");
    let command = r#"echo "$CI" *.dep >lock && git add lock && git tag regenerated"#;
    let repo = repo.managed(&format!("[gate]\n{GATE}\n[[regenerate]]\npaths = ['lock']\ncommand = '{command}'"));
    for name in ["a", "b"] {
        repo.branch(name).write(&format!("{name}.dep"), "").write("lock", name).enqueue();
    }
    repo.land(["run"]).success();
    assert_eq!(repo.file_on("staging", "lock").unwrap(), "true a.dep b.dep\n");
    assert_eq!(repo.git(["tag"]), "");
}

#[test]
fn slots_that_were_linked_worktrees_are_removed() {
    let repo = lived_in();
    passes(&repo, "one", "pwd >$SANDBOX/slot");
    let slots = repo.at(repo.sandbox.read("slot").trim()).root.ancestors().nth(2).unwrap().to_owned();
    std::fs::remove_dir_all(&slots).unwrap();
    for name in ["gate-0-0", "clean-3-0", "gate-1-0"] {
        let old = slots.join(format!("{name}/land-scratch-{name}"));
        repo.git(["worktree", "add", "--quiet", "--detach", old.to_str().unwrap()]);
        std::fs::write(old.with_file_name("lock"), "").unwrap();
    }
    std::fs::remove_dir_all(slots.join("gate-1-0")).unwrap();
    repo.git(["worktree", "add", "--quiet", "--detach", "../land-scratch-mine"]);
    passes(&repo, "two", "test -d .git");
    assert_eq!(repo.git(["worktree", "list"]).lines().count(), 2);
    assert!(repo.sandbox.path("land-scratch-mine/README").exists());
    assert!(!slots.join("clean-3-0/land-scratch-clean-3-0").exists());
}
