//! What one gate run is asked to do, and what comes of it.

use std::collections::BTreeMap;

use land_core::experiment::Caches;
use serde::{Deserialize, Serialize};

use crate::config::{Check, CommandLine, Globs, Policy, Span};
use crate::model::{BranchName, CommitId, GateDigest, TreeId};

/// All that a slot needs for a run. It holds no path of this machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub commit: CommitId,
    pub tree: TreeId,
    pub base: CommitId,
    pub branches: Vec<BranchName>,
    /// In the order to run them.
    pub checks: Vec<Check>,
    pub caches: Caches,
    /// Drop the installed dependencies and run the set-up, even if its inputs are unchanged.
    pub force_setup: bool,
    pub digest: GateDigest,
    pub setup: Option<CommandLine>,
    pub setup_inputs: Globs,
    pub keep: Globs,
    pub timeout: Option<Span>,
    pub env: BTreeMap<String, String>,
    pub may_modify: Globs,
}

impl Job {
    /// Every check of the policy, in a warm slot.
    pub fn new(policy: &Policy, commit: CommitId, tree: TreeId, base: CommitId) -> Self {
        let gate = policy.gate.clone();
        Self {
            commit,
            tree,
            base,
            branches: Vec::new(),
            checks: policy.checks(),
            caches: Caches::Warm,
            force_setup: false,
            digest: policy.gate_digest(),
            setup: gate.setup,
            setup_inputs: gate.setup_inputs,
            keep: gate.keep,
            timeout: gate.timeout,
            env: gate.env,
            may_modify: gate.may_modify,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Green,
    Red {
        check: String,
        /// Completes "the check …": `exited with status 1`.
        cause: String,
        /// It ended as a command does when a signal reaches it.
        #[serde(default)]
        looks_killed: bool,
    },
    /// It was ended early. No verdict.
    Stopped,
    /// The machine could not run it. No verdict.
    Unavailable(String),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The steps that ran and passed, set-up and checkout among them.
    pub passed: Vec<String>,
    /// Where it ran, if not here.
    pub host: Option<String>,
}

impl Report {
    pub fn without_verdict(verdict: Verdict) -> Self {
        Self { verdict, passed: Vec::new(), host: None }
    }
}
