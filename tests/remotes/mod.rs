//! Main and staging on a remote: real bare repositories, and mocks of those that misbehave.

mod clones;
mod pull_requests;
mod pushing;
mod unreachable;

use std::ops::Deref;

use crate::support::{GATE, Place, TestRepo};

/// A bare repository in the sandbox.
pub struct Origin(Place);

impl Deref for Origin {
    type Target = Place;

    fn deref(&self) -> &Place {
        &self.0
    }
}

impl Origin {
    /// A managed repository, and its remote at a relative address. `keys` go at the top of the policy.
    pub fn with_clone(keys: &str) -> (TestRepo, Self) {
        let repo = TestRepo::with_policy(&format!("remote = 'origin'\n{keys}\n[gate]\n{GATE}\n"));
        let origin = Self::for_clone(&repo);
        (repo, origin)
    }

    /// A remote that has the repository's main.
    pub fn for_clone(repo: &TestRepo) -> Self {
        let origin = Self(Place::new(&repo.sandbox, "origin.git"));
        origin.git(["init", "--quiet", "--bare", "--template="]);
        repo.git(["remote", "add", "origin", "../origin.git"]);
        repo.git(["push", "--quiet", "origin", "main"]);
        origin
    }

    /// A clone that `land` has not seen yet.
    pub fn another_clone(&self, name: &str) -> TestRepo {
        self.git(["clone", "--quiet", "--template=", ".", &format!("../{name}")]);
        TestRepo(self.at(self.sandbox.path(name)))
    }

    fn install_hook(&self, name: &str, script: &str) {
        self.sandbox.write_script(&self.path("hooks").join(name), script);
    }

    fn remove_hook(&self, name: &str) {
        std::fs::remove_file(self.path("hooks").join(name)).unwrap();
    }
}
