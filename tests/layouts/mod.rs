//! `land` agrees with git about the repository, and runs the user's hooks as git does.

mod hooks;
mod names;
mod places;

use crate::support::{GATE, Place, TestRepo};

fn policy() -> String {
    format!("[gate]\n{GATE}\n")
}

/// Whether the git on the `PATH` is this version of git 2, or newer.
fn git_is_at_least(minor: u32) -> bool {
    let version = land_runner::git::version().unwrap();
    let mut numbers = version.split('.').map(|number| number.parse::<u32>().unwrap());
    (numbers.next().unwrap(), numbers.next().unwrap()) >= (2, minor)
}

/// With a bare `origin` that has main, and no hooks yet.
fn with_origin() -> TestRepo {
    let repo = TestRepo::with_policy(&format!("remote = 'origin'\n{}", policy()));
    let origin = Place::new(&repo.sandbox, "origin.git");
    origin.git(["init", "--quiet", "--bare", "--template="]);
    repo.git(["remote", "add", "origin", origin.root.to_str().unwrap()]);
    repo.git(["push", "--quiet", "origin", "main"]);
    repo
}
