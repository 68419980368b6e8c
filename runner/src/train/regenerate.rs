//! Settles a conflict in generated files by generating them again.

use std::cell::RefCell;

use crate::config::{Policy, Regenerate};
use crate::error::Result;
use crate::gate::{Pool, Slot, copy_ignored_files, ignored_files_to_copy};
use crate::git::Repo;
use crate::lock::{Line, Party};
use crate::model::{CommitId, TreeId};
use crate::process::{Ending, Watch};

/// Of a failed command's output, this much of the end is shown.
const SHOWN_BYTES: usize = 600;

pub(super) struct Regenerator<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    should_stop: &'a dyn Fn() -> bool,
    failure: RefCell<Option<String>>,
}

impl<'a> Regenerator<'a> {
    pub(super) fn new(repo: &'a Repo, policy: &'a Policy, should_stop: &'a dyn Fn() -> bool) -> Self {
        Self { repo, policy, should_stop, failure: RefCell::default() }
    }

    /// Why the last conflict that a rule covered is still a conflict.
    pub(super) fn take_failure(&self) -> Option<String> {
        self.failure.take()
    }

    /// The merged tree with `files` taken from `tip` and then regenerated. `None` unless rules
    /// cover them all and succeed.
    pub(super) fn settle(&self, tip: &CommitId, merged: &TreeId, files: &[String]) -> Result<Option<TreeId>> {
        let covers = |rule: &&Regenerate| files.iter().any(|file| rule.paths.matches(file));
        let rules: Vec<&Regenerate> = self.policy.regenerate.iter().filter(covers).collect();
        let is_generated = |path: &String| rules.iter().any(|rule| rule.paths.matches(path));
        if files.is_empty() || !files.iter().all(is_generated) {
            return Ok(None);
        }
        let ticket =
            Line::new(self.repo.state_dir().join("regenerating")).join(&Party::new("regenerate", usize::MAX))?;
        let slot = Slot::acquire(self.repo, Pool::Regenerate, &ticket)?;
        slot.check_out(&self.repo.scaffold_commit(merged, std::slice::from_ref(tip))?)?;
        let literal = || slot.git().map(|git| git.env("GIT_LITERAL_PATHSPECS", "1"));
        literal()?.args(["restore", "--staged", "--worktree", "--source", tip.as_str(), "--"]).args(files).run()?;
        if let Some((from, copies)) = ignored_files_to_copy(self.repo, self.policy)? {
            copy_ignored_files(&from, &copies, &slot.work_tree)?;
        }
        for rule in &rules {
            if let Some(failure) = self.run(&slot, rule)? {
                self.failure.replace(Some(format!("`{}` {failure}", rule.command)));
                return Ok(None);
            }
        }
        let mut touched =
            slot.git()?.args(["ls-files", "--modified", "--others", "--exclude-standard", "-z"]).run()?.records();
        touched.retain(is_generated);
        slot.git()?.args(["update-index", "--add", "--remove", "-z", "--stdin"]).input(touched.join("\0")).run()?;
        let tree = Some(slot.write_tree()?);
        // A change made only in the generated file would vanish, and be called landed.
        if tree == Some(self.repo.tree_of(tip)?) {
            self.failure.replace(Some("regenerating would drop the whole change".into()));
            return Ok(None);
        }
        Ok(tree)
    }

    /// How the command failed, if it did.
    fn run(&self, slot: &Slot<'_>, rule: &Regenerate) -> Result<Option<String>> {
        let mut command = slot.command(&rule.command);
        command.envs(&self.policy.gate.env);
        let mut said = Vec::new();
        let watch = Watch {
            timeout: self.policy.gate.timeout.map(|limit| limit.0),
            clock_paused: &|| false,
            should_stop: self.should_stop,
            output: &mut |bytes| {
                said.extend_from_slice(bytes);
                said.drain(..said.len().saturating_sub(SHOWN_BYTES));
                Ok(())
            },
        };
        match slot.group()?.run(command, watch)? {
            Ending::Stopped => Err(super::interrupted()),
            ending => Ok(ending.failure().map(|cause| format!("{cause}: {}", String::from_utf8_lossy(&said).trim()))),
        }
    }
}
