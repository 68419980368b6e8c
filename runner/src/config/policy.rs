//! Every key of `.land.toml`, with its default.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::time::Duration;

use serde::Deserialize;

use super::gate::{Check, Gate};
use super::targets::TargetKeys;
use super::values::{CommandLine, Globs, Span};
use crate::model::{BranchName, GateDigest, Strategy, Target, TargetId};
use crate::text::sha256_hex;

const MOST_SLOTS: usize = 256;

/// The rules for one target.
#[derive(Debug, Clone, Deserialize)]
#[serde(remote = "Self", default, deny_unknown_fields)]
pub struct Policy {
    /// The branches that work lands on. If the file names no main, that is empty until `load` has found it.
    #[serde(skip)]
    pub target: Target,
    /// These two keys are moved into `target` as they are read.
    main: Option<BranchName>,
    staging: Option<BranchName>,
    pub(super) targets: Vec<TargetKeys>,
    /// It is set in the policy of any other target.
    #[serde(skip)]
    pub(super) default_target: Option<Target>,
    pub remote: Option<String>,
    pub protected: Globs,
    pub push_staging: bool,
    pub gate: Gate,
    pub train: Train,
    pub regenerate: Vec<Regenerate>,
    pub conflicts: Conflicts,
    pub promote: Promote,
    pub review: Review,
    pub fix: Fix,
    pub notify: Notify,
    pub claims: Claims,
    pub worktree: Worktree,
}

impl<'de> Deserialize<'de> for Policy {
    fn deserialize<D: serde::Deserializer<'de>>(keys: D) -> Result<Self, D::Error> {
        // `remote = "Self"` makes the derived reader a plain method, which this calls.
        let mut policy = Self::deserialize(keys)?;
        if let Some(main) = policy.main.take() {
            policy.target.main = main;
        }
        if let Some(staging) = policy.staging.take() {
            policy.target.staging = staging;
        }
        Ok(policy)
    }
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            target: Target { id: TargetId::DEFAULT, main: BranchName::default(), staging: "staging".into() },
            main: None,
            staging: None,
            targets: Vec::new(),
            default_target: None,
            remote: None,
            protected: Globs::default(),
            push_staging: false,
            gate: Gate::default(),
            train: Train::default(),
            regenerate: Vec::new(),
            conflicts: Conflicts::default(),
            promote: Promote::default(),
            review: Review::default(),
            fix: Fix::default(),
            notify: Notify::default(),
            claims: Claims::default(),
            worktree: Worktree::default(),
        }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Train {
    pub strategy: Strategy,
    pub max_cars: NonZeroUsize,
}

impl Default for Train {
    fn default() -> Self {
        Self { strategy: Strategy::Rebase, max_cars: NonZeroUsize::MIN.saturating_add(63) }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Regenerate {
    pub paths: Globs,
    pub command: CommandLine,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Conflicts {
    /// Whether conflicts that need no judgement are settled by rule.
    pub auto: bool,
    /// Files that the rules never settle.
    pub exclude: Globs,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Promote {
    pub auto: bool,
    pub command: Option<CommandLine>,
    /// Main takes only pull requests, and a promote pushes to this branch.
    pub branch: Option<BranchName>,
    /// Opens the pull request.
    pub open: Option<CommandLine>,
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Review {
    pub required: u32,
    /// An entry that touches these needs an approval.
    pub paths: Globs,
    /// So does one that skips or removes tests.
    pub lost_tests: bool,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Fix {
    /// Repairs a rejected entry.
    pub command: Option<CommandLine>,
    /// How long the author has to take the rejection up first.
    #[serde(deserialize_with = "super::values::duration")]
    pub after: Duration,
    pub attempts: u32,
    pub timeout: Span,
}

impl Default for Fix {
    fn default() -> Self {
        let minutes = |count: u64| Duration::from_secs(count * 60);
        Self { command: None, after: minutes(5), attempts: 2, timeout: Span(minutes(20)) }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Notify {
    /// Tells a person.
    pub command: Option<CommandLine>,
    /// `attention`, and kinds of event.
    pub on: Vec<String>,
}

impl Default for Notify {
    fn default() -> Self {
        Self { command: None, on: vec!["attention".into()] }
    }
}

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Claims {
    pub ttl: Span,
    pub hot: BTreeMap<String, Globs>,
    /// Files that nobody ever holds.
    pub shared: Globs,
}

impl Default for Claims {
    fn default() -> Self {
        Self { ttl: Span(Duration::from_secs(30 * 60)), hot: BTreeMap::new(), shared: Globs::default() }
    }
}

#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Worktree {
    pub copy: Globs,
    pub setup: Option<CommandLine>,
}

impl Policy {
    /// The same policy, with this branch as main.
    pub(super) fn with_main(mut self, main: &str) -> Self {
        self.target.main = main.into();
        self
    }

    /// `gate.command` first, then the named checks.
    pub fn checks(&self) -> Vec<Check> {
        let Gate { command, framework, report, rerun, .. } = &self.gate;
        let command = command.iter().map(|command| Check {
            framework: *framework,
            report: report.clone(),
            rerun: rerun.clone(),
            ..Check::always(Check::GATE, command)
        });
        command.chain(self.gate.checks.iter().cloned()).collect()
    }

    /// Whether a `[[regenerate]]` rule covers this file.
    pub fn is_generated(&self, path: &str) -> bool {
        self.regenerate.iter().any(|rule| rule.paths.matches(path))
    }

    /// Stands for all that decides what a green means.
    pub fn gate_digest(&self) -> GateDigest {
        let gate = &self.gate;
        let mut meaning = serde_json::json!([
            self.checks(),
            gate.setup,
            gate.setup_inputs,
            gate.timeout,
            gate.env,
            gate.may_modify,
            gate.launcher,
            gate.send_copies,
            gate.send_env,
            self.worktree.copy,
            self.promote.command,
        ]);
        // A policy without the key keeps the digest that earlier releases gave it.
        if !gate.keep.is_empty() {
            meaning = serde_json::json!([meaning, gate.keep]);
        }
        if let Some(env_file) = &gate.env_file {
            meaning = serde_json::json!([meaning, { "env_file": env_file }]);
        }
        sha256_hex(meaning.to_string()).into()
    }

    /// The rules that span several keys.
    pub(super) fn check(&self) -> Result<(), String> {
        for (key, name) in [("main", &self.target.main), ("staging", &self.target.staging)] {
            if !crate::git::is_branch_name(name) {
                return Err(format!("`{key}` is {name:?}, which git does not accept as a branch name"));
            }
        }
        if self.target.main == self.target.staging {
            return Err("`main` and `staging` name the same branch".into());
        }
        match &self.remote {
            None if self.push_staging => return Err("`push_staging = true` needs a `remote`".into()),
            Some(remote) if remote.is_empty() || remote.starts_with('-') => {
                return Err(format!("`remote` is {remote:?}, which is not the name of a remote"));
            }
            _ => {}
        }
        if self.gate.slots.get() > MOST_SLOTS {
            return Err(format!("`gate.slots` is at most {MOST_SLOTS}"));
        }
        if let Some(name) = self.gate.env.keys().find(|name| name.is_empty() || name.contains(['=', '\0'])) {
            return Err(format!("{name:?} in `gate.env` cannot be the name of a variable"));
        }
        // These names are also written into the clients' settings.
        let is_name = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !self.gate.needs_env.iter().all(is_name) {
            return Err("`gate.needs_env` takes names of variables alone, such as \"DATABASE_URL\"".into());
        }
        if self.regenerate.iter().any(|rule| rule.paths.is_empty()) {
            return Err("a [[regenerate]] rule has no `paths`".into());
        }
        self.check_targets()?;
        self.check_checks()
    }

    fn check_checks(&self) -> Result<(), String> {
        let checks = self.checks();
        let Gate { command, framework, report, rerun, .. } = &self.gate;
        if command.is_none() && (framework.is_some() || !report.is_empty() || rerun.is_some()) && !checks.is_empty() {
            return Err("`framework`, `report` and `rerun` in [gate] belong to `gate.command`, which is not set; \
                        move them to their [[gate.checks]]"
                .into());
        }
        let mut names = BTreeSet::from(["", Check::SETUP, Check::CHECKOUT, Check::PROMOTE]);
        match checks.iter().find(|check| !names.insert(check.name.trim())) {
            Some(check) => Err(format!("the check name {:?} is empty, used twice or reserved", check.name)),
            None => Ok(()),
        }
    }
}
