//! The fixer's checkout. It is a slot like a gate's, so nothing that git does there reaches the user's repository.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::start::Start;
use crate::config::{CommandLine, Policy};
use crate::error::{Error, GateError, IoContext, Result};
use crate::gate::{self, Job, Log, Pool, Slot, Verdict};
use crate::git::Repo;
use crate::lock::Ticket;
use crate::model::{Entry, TreeId};
use crate::os;
use crate::process::{Ending, Watch};

/// A file in the checkout's git folder. Unlike a variable, it also reaches an MCP server whose client strips those.
const MARK: &str = "land-fixer";
/// Holds the git folder of the repository whose fixer a process is.
const FIXER_VARIABLE: &str = "LAND_FIXER_OF";
/// The checkout has the user's remotes, and none of the hooks that guard them.
const REFUSE_PUSH: &str =
    "#!/bin/sh\necho 'land: a fixer does not push; leave the repair in the files, and exit' >&2\nexit 1\n";

/// Whether this is the checkout that a fixer works in.
pub fn is_fixers_checkout(repo: &Repo) -> bool {
    repo.common_dir().join(MARK).exists()
}

/// Whether this process was started by the repository's fixer.
pub fn is_called_by_fixer(repo: &Repo) -> bool {
    std::env::var_os(FIXER_VARIABLE).is_some_and(|folder| folder == repo.common_dir())
}

pub(super) struct Scratch<'a> {
    repo: &'a Repo,
    policy: &'a Policy,
    start: &'a Start,
    slot: Slot<'a>,
    variables: BTreeMap<String, String>,
    should_stop: &'a dyn Fn() -> bool,
    /// The files just before the fixer starts. The set-up may have changed some.
    before: TreeId,
    /// Completes "the set-up …". A conflict in a manifest makes it fail, so the fixer starts all the same.
    pub failed_setup: Option<String>,
}

impl<'a> Scratch<'a> {
    pub(super) fn prepare(
        repo: &'a Repo,
        policy: &'a Policy,
        start: &'a Start,
        turn: &Ticket,
        should_stop: &'a dyn Fn() -> bool,
        log: &mut Log,
    ) -> Result<Self> {
        let slot = Slot::acquire_for(repo, policy.target.id, Pool::Fix, turn)?;
        let given = repo.tree_of(&start.commit)?;
        let job = Job::new(policy, start.commit.clone(), given.clone(), start.staging.clone());
        match gate::prepare_slot(repo, policy, job, &slot, should_stop, log)? {
            Verdict::Green => {}
            Verdict::Stopped => return Err(Error::Interrupted),
            Verdict::Red { cause, .. } | Verdict::Unavailable(cause) => {
                return Err(GateError::Unavailable { cause }.into());
            }
        }
        let checkout = slot.checkout()?;
        let variables = gate::variables(repo, policy)?;
        let mut scratch =
            Self { repo, policy, start, slot, variables, should_stop, before: given.clone(), failed_setup: None };
        if let Some(setup) = &policy.gate.setup {
            log.say(&format!("setup: {setup}"))?;
            let ending =
                scratch.run(scratch.command(setup), Some(policy.gate.timeout.unwrap_or(policy.fix.timeout).0), log)?;
            if matches!(ending, Ending::Stopped) {
                return Err(Error::Interrupted);
            }
            scratch.failed_setup = ending.failure();
        }
        scratch.before = scratch.snapshot()?;
        if scratch.before != given {
            checkout.forget_written_files()?;
        }
        checkout.mark_unmerged(&start.unmerged)?;
        checkout.use_own_hooks()?;

        let (mark, hook) = (checkout.git_dir.join(MARK), checkout.git_dir.join("hooks/pre-push"));
        fs::write(&mark, "").doing("write", &mark)?;
        // The set-up may have left a link there.
        let _ = fs::remove_file(&hook);
        fs::write(&hook, REFUSE_PUSH)
            .and_then(|()| fs::set_permissions(&hook, os::permissions(0o755)))
            .doing("write", &hook)?;
        Ok(scratch)
    }

    /// With the environment of a gate, so that the tests behave for the fixer as they did there.
    fn command(&self, line: &CommandLine) -> Command {
        let mut command = self.slot.command(line);
        command.envs(&self.variables).env("LAND_BASE", self.start.staging.as_str());
        // No gate has this number, so a port or a database that is named after it is the fixer's own.
        command.env("LAND_SLOT", self.policy.gate.slots.to_string());
        command
    }

    fn run(&self, command: Command, timeout: Option<Duration>, log: &mut Log) -> Result<Ending> {
        let output = &mut |bytes: &[u8]| log.write(bytes);
        self.slot
            .group()?
            .run(command, Watch { timeout, clock_paused: &|| false, should_stop: self.should_stop, output })
    }

    pub(super) fn run_fixer(&self, entry: &Entry, brief: &Path, log: &mut Log) -> Result<Ending> {
        let Some(line) = &self.policy.fix.command else { return Ok(Ending::Stopped) };
        log.say(&format!("fixer: {}", line.to_string().replace('\n', " ")))?;
        let with_input = ["sh", "-c", r#"brief=$1 && shift && exec "$@" <"$brief""#, "sh", &brief.to_string_lossy()];
        let mut command =
            self.command(&CommandLine::Argv([with_input.map(String::from).to_vec(), line.argv()].concat()));
        command.env("LAND_ENTRY", entry.id.to_string()).env(FIXER_VARIABLE, self.repo.common_dir());
        command.envs(entry.rejection().map(|rejection| ("LAND_REASON", rejection.reason.as_str())));
        self.run(command, Some(self.policy.fix.timeout.0), log)
    }

    fn snapshot(&self) -> Result<TreeId> {
        let checkout = self.slot.checkout()?;
        // Every process of the command has ended, so a lock is a leftover.
        let _ = fs::remove_file(checkout.git_dir.join("index.lock"));
        checkout.stage_all()?;
        self.slot.write_tree()
    }

    /// The tree that the fixer was given, with what the fixer has changed, committed or not.
    ///
    /// A set-up such as `npm install` may settle a conflict itself. A fixer that has succeeded has accepted that.
    pub(super) fn result(&self, has_succeeded: bool) -> Result<TreeId> {
        let repo = self.repo;
        let (given, left) = (repo.tree_of(&self.start.commit)?, self.snapshot()?);
        let by_fixer = repo.changes(Some(&self.before), &left)?;
        // Files such as `.env` stay out, whatever the fixer has done to `.gitignore`.
        let copies = gate::ignored_files_to_copy(repo, self.policy)?.map(|(_, files)| files).unwrap_or_default();
        let mut restored = BTreeMap::new();
        for change in repo.changes(Some(&given), &left)? {
            let path = change.path.to_string();
            let is_fixers = by_fixer.iter().any(|own| own.path == change.path)
                || (has_succeeded && self.start.unmerged.contains_key(&path));
            if !is_fixers || (change.old.is_none() && copies.contains(&path)) {
                restored.insert(path, change.old);
            }
        }
        repo.edit_tree(&left, &restored)
    }

    /// The messages of the commits that the fixer has made, if it made any.
    pub(super) fn messages(&self) -> String {
        self.slot.checkout().and_then(|checkout| checkout.messages_since(&self.start.commit)).unwrap_or_default()
    }
}
