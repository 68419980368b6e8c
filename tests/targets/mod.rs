//! A maintenance branch beside main.

mod backport;
mod choosing;
mod coordination;
mod crashes;
mod guard;
mod policy;
mod queues;

use crate::support::{Branch, GATE, Place, TestRepo};

const STABLE: &str = "[[targets]]\nmain = 'stable'\n";

/// A project whose `stable` and `main` each have one commit that the other lacks.
fn with_stable() -> TestRepo {
    with_stable_and("")
}

/// `settings` follow the gate's command.
fn with_stable_and(settings: &str) -> TestRepo {
    diverge(TestRepo::with_policy(&format!("[gate]\n{GATE}\n{settings}\n{STABLE}")))
}

/// Cuts `stable` from main. The tag `cut` marks where.
fn diverge(repo: TestRepo) -> TestRepo {
    repo.commit_file("notes.md", "one\ntwo\nthree\n");
    repo.git(["tag", "cut"]);
    repo.git(["branch", "stable"]);
    commit_on_stable(&repo, "version", "1.0.1\n");
    repo.commit_file("unreleased", "");
    repo.git(["branch", "--force", "staging", "main"]);
    repo
}

fn commit_on_stable(repo: &TestRepo, name: &str, content: &str) {
    repo.git(["switch", "--quiet", "stable"]);
    repo.commit_file(name, content);
    repo.git(["switch", "--quiet", "main"]);
}

/// A branch from `stable` that adds `NAME.txt`.
fn stable_fix(repo: &TestRepo, name: &str, content: &str) -> Branch {
    repo.branch_from(name, "stable").write(&format!("{name}.txt"), content)
}

fn add_worktree(repo: &TestRepo, arguments: &[&str]) -> Place {
    repo.at(repo.json([&["worktree", "add"], arguments].concat())["path"].as_str().unwrap())
}

/// The subjects of the commits that `staging-stable` has beyond `stable`, oldest first.
fn staged_for_stable(repo: &TestRepo) -> Vec<String> {
    repo.git(["log", "--reverse", "--format=%s", "stable..staging-stable"]).lines().map(str::to_owned).collect()
}
