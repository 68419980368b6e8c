//! What one gate run is asked to do, and what comes of it.

use std::collections::BTreeMap;
use std::time::Duration;

use land_core::experiment::Caches;
use serde::{Deserialize, Serialize};

use super::results::NoResults;
use crate::config::{Check, CommandLine, Globs, Policy, Span};
use crate::model::{BranchName, CommitId, GateDigest, TestName, TestResults, TreeId};

/// All that a slot needs for a run. It holds no path of this machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Job {
    pub commit: CommitId,
    pub tree: TreeId,
    pub base: CommitId,
    pub branches: Vec<BranchName>,
    /// In the order to run them.
    pub checks: Vec<Check>,
    /// Run only these tests of the check. That is never a pass of the check.
    pub probe: Option<Vec<TestName>>,
    /// The probe's failures need no messages.
    pub is_brief: bool,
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
            probe: None,
            is_brief: false,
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

    /// The job that runs only these tests of this check.
    pub fn into_probe(mut self, check: &str, tests: Vec<TestName>) -> Self {
        self.checks.retain(|other| other.name == check);
        Self { probe: Some(tests), ..self }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    /// Of a probe, this says only that its command succeeded.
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
    /// The steps that ran and passed, set-up and checkout among them. A probe's check is never here.
    pub passed: Vec<String>,
    /// The checks that ran to their end, passed or not. They may be too large for one message to the runner.
    #[serde(skip)]
    pub checks: Vec<CheckReport>,
    /// Where it ran, if not here.
    pub host: Option<String>,
}

impl Report {
    pub fn without_verdict(verdict: Verdict) -> Self {
        Self { verdict, passed: Vec::new(), checks: Vec::new(), host: None }
    }

    /// What this check's report says, if the check ran and left one that can be believed.
    pub fn tests_of(&self, check: &str) -> Option<&TestResults> {
        self.checks.iter().find(|ran| ran.name == check)?.tests.as_ref()?.as_ref().ok()
    }
}

/// What one check's command did, in a whole run or a probe.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct CheckReport {
    pub name: String,
    /// The command's own time, without checkout and set-up.
    pub took: Duration,
    /// `None` if the check has no report and is not meant to. A probe's hold only tests that were asked for.
    pub tests: Option<Result<TestResults, NoResults>>,
}
