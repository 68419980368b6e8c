//! A repository whose gate is `suite.sh`.

use crate::support::TestRepo;

/// `keys` follow those of `[gate]`.
pub fn repo_with_suite(keys: &str) -> TestRepo {
    let command = "'sh \"$SANDBOX/suite.sh\"'";
    let repo = TestRepo::with_policy(&format!("[gate]\ncommand = {command}\nrerun = {command}\n{keys}\n"));
    repo.sandbox.write("suite.sh", include_str!("suite.sh"));
    repo
}

/// Enqueues a branch for each text, which it puts in a file. They are named `c0`, `c1`, … after those before them.
pub fn enqueue(repo: &TestRepo, texts: &[&str]) {
    let numbers = repo.entries().len()..;
    repo.enqueue_all(&repo.quick_branches(numbers.map(|number| format!("c{number}")).zip(texts)));
}

/// The branches in each run of the suite so far that was `whole`, or a `probe`.
pub fn runs_of_kind(repo: &TestRepo, kind: &str) -> Vec<String> {
    let runs = repo.sandbox.read("suite-runs");
    runs.lines().filter_map(|line| line.strip_prefix(kind)).map(|branches| branches.trim().to_owned()).collect()
}
