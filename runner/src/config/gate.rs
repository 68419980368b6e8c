//! The keys of `[gate]` and of its checks, with their defaults.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use serde::{Deserialize, Serialize};

use super::values::{CommandLine, Globs, Span};

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    pub command: Option<CommandLine>,
    pub setup: Option<CommandLine>,
    pub setup_inputs: Globs,
    /// Ignored paths that may stay in a slot whatever trees it has held.
    pub keep: Globs,
    pub timeout: Option<Span>,
    pub retries: u32,
    pub slots: NonZeroUsize,
    pub env: BTreeMap<String, String>,
    /// Variables without which a runner gates nothing.
    pub needs_env: Vec<String>,
    /// A file of variables in the main worktree. It is read for each run, before `env`.
    pub env_file: Option<String>,
    /// These three belong to `command`, and mean what they do in a [`Check`].
    pub framework: Option<Framework>,
    pub report: Globs,
    pub rerun: Option<CommandLine>,
    pub may_modify: Globs,
    pub launcher: Vec<String>,
    /// Whether the files of `worktree.copy` travel to a launched gate.
    pub send_copies: bool,
    /// Variables of the runner that travel to a launched gate.
    pub send_env: Vec<String>,
    pub checks: Vec<Check>,
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            command: None,
            setup: None,
            setup_inputs: Globs::default(),
            keep: Globs::default(),
            timeout: None,
            retries: 1,
            slots: NonZeroUsize::MIN,
            env: BTreeMap::new(),
            needs_env: Vec::new(),
            env_file: None,
            framework: None,
            report: Globs::default(),
            rerun: None,
            may_modify: Globs::default(),
            launcher: Vec::new(),
            send_copies: false,
            send_env: Vec::new(),
            checks: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    pub name: String,
    pub command: CommandLine,
    #[serde(default)]
    pub paths: Globs,
    /// The test tool that the command runs. These three keys stay out of the gate's digest unless they are set.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub framework: Option<Framework>,
    /// JUnit XML files, for a tool that cannot write to `$LAND_REPORT`.
    #[serde(default, skip_serializing_if = "Globs::is_empty")]
    pub report: Globs,
    /// The command of a probe.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rerun: Option<CommandLine>,
}

impl Check {
    /// The name under which `gate.command` runs.
    pub const GATE: &str = "gate";
    /// The name under which `promote.command` runs.
    pub const PROMOTE: &str = "promote";
    /// `gate.setup` can be red like a check.
    pub const SETUP: &str = "setup";
    /// So can putting the candidate's files in place.
    pub const CHECKOUT: &str = "checkout";
    /// The name under which a `[[regenerate]]` command runs.
    pub const REGENERATE: &str = "regenerate";

    pub fn always(name: &str, command: &CommandLine) -> Self {
        Self {
            name: name.into(),
            command: command.clone(),
            paths: Globs::default(),
            framework: None,
            report: Globs::default(),
            rerun: None,
        }
    }

    pub fn applies_to(&self, changed: &BTreeSet<String>) -> bool {
        self.paths.is_empty() || changed.iter().any(|path| self.paths.matches(path))
    }
}

/// A test tool whose reports and filters `land` knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Framework {
    Pytest,
    Cargo,
    Nextest,
    Go,
    Vitest,
    Jest,
    Node,
}
