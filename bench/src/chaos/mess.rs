//! Gates that leave ignored files about and run git commands, and the checks that this did no harm.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::agents::Fate;
use crate::support::{Run, Sandbox};

/// It judges by `out/`, which it never cleans. A `.bad` left there fails a good tree, and a `built`
/// left there passes a tree with a `.stale` file, which is red in a clean checkout.
pub const GATE: &str = r#"
tree=$(git rev-parse 'HEAD^{tree}') || exit
git stash -q; git stash pop -q
git config core.hooksPath .husky/_
git tag "gate-$$"; git tag -d kept
git branch "gate-$$"; git branch -D spare
mkdir -p out
for file in *.bad; do [ -e "$file" ] && cp "$file" out/; done
sleep 0.05
for file in out/*.bad; do [ -e "$file" ] && exit 1; done
for file in *.stale; do [ -e "$file" ] && [ ! -e out/built ] && exit 1; done
: >out/built
echo "$tree" >>"$SANDBOX/greens"
"#;

/// Gives the user a stash, a tag and a branch to lose, and makes git ignore what the gate leaves.
pub fn furnish(sandbox: &Sandbox) -> Result<()> {
    std::fs::write(sandbox.repo.join(".gitignore"), "out/\n")?;
    sandbox.git(["add", ".gitignore"]).run()?;
    sandbox.git(["commit", "--quiet", "--message=Ignore the build"]).run()?;
    sandbox.git(["update-ref", "-d", "refs/heads/staging"]).run()?;
    sandbox.git(["branch", "staging"]).run()?;
    sandbox.git(["branch", "spare"]).run()?;
    sandbox.git(["tag", "kept"]).run()?;
    std::fs::write(sandbox.repo.join("draft"), "precious\n")?;
    sandbox.git(["stash", "--quiet", "--include-untracked"]).run().map(drop)
}

/// What is the user's, and no gate may change.
pub struct Belongings {
    config: Vec<u8>,
    stash: String,
    refs: BTreeMap<String, String>,
}

impl Belongings {
    pub fn of(sandbox: &Sandbox) -> Result<Self> {
        let listing = sandbox.git(["for-each-ref", "--format=%(refname) %(objectname)"]).run()?;
        let refs = listing.lines().filter_map(|line| line.split_once(' '));
        let refs = refs.filter(|(name, _)| {
            !name.starts_with("refs/heads/staging") && *name != "refs/heads/stable" && !name.starts_with("refs/land/")
        });
        Ok(Self {
            config: std::fs::read(sandbox.repo.join(".git/config"))?,
            stash: sandbox.git(["stash", "list", "--format=%H %gs"]).run()?,
            refs: refs.map(|(name, id)| (name.to_owned(), id.to_owned())).collect(),
        })
    }

    /// How they have changed since, apart from the branches that the agents rewrote.
    pub fn violations(mut self, sandbox: &Sandbox, fates: &[Fate]) -> Result<Vec<String>> {
        for fate in fates.iter().filter(|fate| fate.branch != fate.change.name) {
            let rewritten = self.refs[&format!("refs/heads/{}", fate.change.name)].clone();
            self.refs.insert(format!("refs/heads/{}", fate.branch), rewritten);
        }
        let now = Self::of(sandbox)?;
        let mut violations = Vec::new();
        if now.config != self.config {
            violations.push("the user's configuration has changed".into());
        }
        if now.stash != self.stash {
            violations.push("the user's stash has changed".into());
        }
        for name in BTreeSet::from_iter(self.refs.keys().chain(now.refs.keys())) {
            if self.refs.get(name) != now.refs.get(name) {
                violations.push(format!("{name} was made, moved or deleted"));
            }
        }
        Ok(violations)
    }
}

pub fn passes_in_a_fresh_clone(sandbox: &Sandbox, commit: &str) -> Result<bool> {
    let folder = tempfile::tempdir_in(&sandbox.root)?;
    let clone = folder.path().join("clone");
    sandbox.git(["clone", "--quiet", "--shared", "--no-checkout", "."]).arg(&clone).run()?;
    sandbox.git(["checkout", "--quiet", "--detach", commit]).current_dir(&clone).run()?;
    let mut gate = sandbox.command("sh");
    gate.args(["-c", GATE]).current_dir(&clone).env("SANDBOX", folder.path());
    Ok(gate.output()?.status.success())
}
