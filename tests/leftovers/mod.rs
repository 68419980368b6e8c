//! A slot's verdict is a clean checkout's verdict.

mod cargo;
mod copies;
mod setup;
mod sweeping;

use crate::support::TestRepo;

/// A managed repository whose main has these files.
fn project(policy: &str, files: &[(&str, &str)]) -> TestRepo {
    let repo = TestRepo::plain(&[]);
    for (name, content) in files {
        repo.save(name, content);
    }
    repo.commit_all("Add the project");
    repo.managed(policy)
}

/// Gates staging with the changes of a shell command, once, in the slot that the last call used.
fn is_green(repo: &TestRepo, name: &str, change: &str) -> bool {
    let branch = repo.branch_from(name, "staging");
    assert!(branch.command("sh", ["-ec", change]).status().unwrap().success(), "{change}");
    branch.save(&format!("{name}.txt"), name);
    branch.commit_all(name);
    let status = branch.command("land", ["try"]).output().unwrap();
    assert!(matches!(status.status.code(), Some(0 | 3)), "{status:?}");
    status.status.success()
}

fn count(repo: &TestRepo, file: &str) -> usize {
    repo.sandbox.read(file).lines().count()
}
