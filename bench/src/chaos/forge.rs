//! A forge whose reviewers add to each pull request and squash it. It uses `git2`, so that no fault hits it.

use std::collections::HashSet;
use std::time::Duration;

use anyhow::Result;
use git2::{Commit, Repository, Signature};
use land_runner::process::wait_until;
use serde_json::Value;

use super::agents::Fate;
use super::pace::Pace;
use crate::support::{Run, Sandbox};

pub const REMOTE_KEY: &str = "remote = 'origin'\n";
/// `open` makes the request's ref, and refuses while there is one, as a forge does.
pub const PROMOTE_TABLE: &str = r#"
[promote]
auto = true
branch = "batch"
open = '''
cd "$SANDBOX/origin.git" && request=refs/pull/$(cat next) && mkdir -p "$request" &&
cp refs/heads/batch "new-$$" && ln "new-$$" "$request/head"
'''
"#;
/// Begins the message of each commit that the forge makes.
pub const MARK: &str = "Forge: ";
const TIME_TO_SHIP: Duration = Duration::from_secs(180);

pub struct Forge<'a> {
    sandbox: &'a Sandbox,
    origin: Repository,
    pub merged: usize,
    /// The subjects of all commits that were proposed.
    proposed: HashSet<String>,
    violations: Vec<String>,
}

impl<'a> Forge<'a> {
    pub fn set_up(sandbox: &'a Sandbox) -> Result<Self> {
        let path = sandbox.root.join("origin.git");
        let origin = Repository::init_bare(&path)?;
        sandbox.git(["config", "remote.origin.url"]).arg(&path).run()?;
        sandbox.git(["push", "--quiet", "origin", "main"]).run()?;
        std::fs::write(path.join("next"), "1")?;
        Ok(Self { sandbox, origin, merged: 0, proposed: HashSet::new(), violations: Vec::new() })
    }

    pub fn review_until_over(&mut self, pace: &Pace) -> Result<()> {
        while !pace.is_over() {
            std::thread::sleep(Duration::from_millis(fastrand::u64(..1000)));
            self.merge_if_open()?;
        }
        Ok(())
    }

    /// Ships what is left, and says which guarantees were broken.
    pub fn finish(&mut self, fates: &[Fate]) -> Result<Vec<String>> {
        let sandbox = self.sandbox;
        let mut has_shipped_all = || -> Result<bool> {
            self.merge_if_open()?;
            // The last fault may have hit the last runner, or the last promote's gate.
            sandbox.land(["promote", "--reuse"]).output()?;
            let status: Value = serde_json::from_str(&sandbox.land(["status", "--json"]).run()?)?;
            Ok(status["pull_request"].is_null() && status["ahead"]["commits"] == 0)
        };
        let mut outcome = Ok(false);
        wait_until(TIME_TO_SHIP, || {
            outcome = has_shipped_all();
            !matches!(outcome, Ok(false))
        });
        outcome?;

        let tree = self.origin.find_reference("refs/heads/main")?.peel_to_tree()?;
        if tree.id().to_string() != sandbox.git(["rev-parse", "staging^{tree}"]).run()? {
            self.violations.push("in the end the forge's main and staging differ".into());
        }
        for Fate { change, state, .. } in fates.iter().filter(|fate| fate.change.target == super::MAIN) {
            if tree.get_name(&format!("{}.txt", change.name)).is_some() != (state == "landed") {
                self.violations.push(format!("{} was reported {state}, but the forge's main disagrees", change.name));
            }
        }
        for number in (1..=self.merged).filter(|number| tree.get_name(&format!("review-{number}")).is_none()) {
            self.violations.push(format!("the reviewer's commit to request {number} was lost"));
        }
        Ok(std::mem::take(&mut self.violations))
    }

    fn merge_if_open(&mut self) -> Result<()> {
        let (origin, number) = (&self.origin, self.merged + 1);
        let request = format!("refs/pull/{number}/head");
        if origin.find_reference(&request).is_err() {
            return Ok(());
        }
        let head = origin.find_reference("refs/heads/batch")?.peel_to_commit()?;
        let main = origin.find_reference("refs/heads/main")?.peel_to_commit()?;

        let mut flaws = Vec::new();
        if !origin.graph_descendant_of(head.id(), main.id())? || head.tree_id() == main.tree_id() {
            flaws.push("is empty, or not on top of main".to_owned());
        }
        if !std::fs::read_to_string(self.sandbox.root.join("greens"))?.contains(&head.tree_id().to_string()) {
            flaws.push("has a tree that no gate passed".to_owned());
        }
        let mut walk = origin.revwalk()?;
        walk.push_range(&format!("{}..{}", main.id(), head.id()))?;
        for commit in walk {
            let subject = String::from_utf8_lossy(origin.find_commit(commit?)?.message_bytes()).trim().to_owned();
            if !subject.starts_with("change-") || !self.proposed.insert(subject.clone()) {
                flaws.push(format!("has {subject:?}, which has shipped or is nobody's"));
            }
        }
        self.violations.extend(flaws.iter().map(|flaw| format!("request {number} {flaw}")));

        let mut files = origin.treebuilder(Some(&head.tree()?))?;
        files.insert(format!("review-{number}"), origin.blob(b"reviewed")?, 0o100_644)?;
        let (tree, reviewer) = (origin.find_tree(files.write()?)?, Signature::now("Forge", "forge@example.invalid")?);
        let commit = |what: &str, parent: &Commit<'_>| {
            origin.commit(None, &reviewer, &reviewer, &format!("{MARK}{what} {number}"), &tree, &[parent])
        };
        let reviewed = commit("review", &head)?;
        origin.reference(&request, reviewed, true, "review")?;
        origin.reference("refs/heads/batch", reviewed, true, "review")?;
        let next = origin.path().join("next");
        std::fs::write(next.with_extension("new"), (number + 1).to_string())?;
        std::fs::rename(next.with_extension("new"), next)?;
        origin.reference("refs/heads/main", commit("squash", &main)?, true, "merge")?;
        self.merged = number;
        Ok(())
    }
}
