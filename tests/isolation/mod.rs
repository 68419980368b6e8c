//! A gate cannot harm the user's repository by accident.

mod borrowing;
mod harm;
mod submodules;
mod terminal;

use crate::support::TestRepo;

/// A repository whose gate runs the script that `passes` is given.
fn scripted(repo: TestRepo) -> TestRepo {
    repo.managed("[gate]\ncommand = 'sh -eux \"$SANDBOX/script\"'")
}

/// Gates a new branch with this script, which has to succeed.
#[track_caller]
fn passes(repo: &TestRepo, name: &str, script: &str) {
    repo.sandbox.write("script", script);
    repo.quick_branches([(name, name)]);
    repo.land(["try", name]).success();
}
