//! `[[targets]]`: the branches beside main that work lands on, and the policy of each.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::incoming::newer_on_remote;
use super::load::{Loaded, POLICY_FILE, Source, brings_a_gate, committed_on, overlay, read_overrides};
use super::parse::parse;
use super::policy::Policy;
use super::values::CommandLine;
use crate::error::{ConfigError, PolicyFlaw, PolicyPlace, Result};
use crate::git::{Repo, is_branch_name};
use crate::model::{BranchName, CommitId, Target, TargetId};
use crate::text::sha256_hex;

const SET_REMOTE: &str = "put remote = \"origin\" at the top of the file";

/// One `[[targets]]` entry.
#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TargetKeys {
    main: BranchName,
    staging: Option<BranchName>,
    /// These two stand for `promote.branch` and `promote.open`.
    branch: Option<BranchName>,
    open: Option<CommandLine>,
}

impl TargetKeys {
    fn target(&self) -> Target {
        let staging = self.staging.clone().unwrap_or_else(|| usual_staging_of(&self.main));
        Target { id: id_of_target(&self.main), main: self.main.clone(), staging }
    }
}

/// The staging of a `[[targets]]` entry that names none.
pub fn usual_staging_of(main: &str) -> BranchName {
    format!("staging-{main}").into()
}

/// The id of the `[[targets]]` entry with this main branch. It does not depend on the entries' order.
pub fn id_of_target(main: &str) -> TargetId {
    let digest = sha256_hex(main);
    let digits = digest.chars().take(12).filter_map(|digit| digit.to_digit(16));
    // The leading 1 keeps it apart from the default target's.
    TargetId(digits.fold(1, |id, digit| id * 16 + i64::from(digit)))
}

impl Policy {
    /// Every target of the project, the default one first.
    pub fn targets(&self) -> Vec<Target> {
        let default = self.default_target.as_ref().unwrap_or(&self.target).clone();
        [default].into_iter().chain(self.targets.iter().map(TargetKeys::target)).collect()
    }

    /// Whether the branch is the main or the staging of any target.
    pub fn is_branch_of_a_target(&self, branch: &str) -> bool {
        self.targets().iter().any(|target| target.has_branch(branch))
    }

    /// The default target's policy, with the branches of another target. `None` if it lists no such target.
    pub fn for_target(&self, id: TargetId) -> Option<Self> {
        if id == self.target.id {
            return Some(self.clone());
        }
        let keys = self.targets.iter().find(|keys| keys.target().id == id)?;
        let mut policy = self.clone();
        policy.default_target = Some(std::mem::replace(&mut policy.target, keys.target()));
        policy.promote.branch.clone_from(&keys.branch);
        policy.promote.open = keys.open.clone().or(policy.promote.open).filter(|_| keys.branch.is_some());
        Some(policy)
    }

    /// Each branch that `land` moves has one role, in one target.
    pub(super) fn check_targets(&self) -> Result<(), String> {
        if self.default_target.is_some() {
            return Ok(());
        }
        let default = &self.target;
        let mut roles = vec![(default.main.clone(), "`main`".to_owned())];
        roles.push((default.staging.clone(), format!("the staging of {}", default.main)));
        let mut proposals = Vec::from_iter(self.promote.branch.iter().map(|branch| (branch, &default.main)));
        if self.promote.branch.is_some() && self.remote.is_none() {
            return Err(format!("`promote.branch` needs a `remote`; {SET_REMOTE}"));
        }
        for keys in &self.targets {
            let Target { main, staging, .. } = keys.target();
            roles.push((main.clone(), "a [[targets]] entry".into()));
            roles.push((staging, format!("the staging of {main}")));
            proposals.extend(keys.branch.iter().map(|branch| (branch, &keys.main)));
            if keys.branch.is_some() && self.remote.is_none() {
                return Err(format!("`branch` of the target {} needs a `remote`; {SET_REMOTE}", keys.main));
            }
            if keys.open.is_some() && keys.branch.is_none() {
                return Err(format!("`open` of the target {} needs a `branch` beside it", keys.main));
            }
        }
        check_no_name_is_a_folder(&roles)?;
        for (branch, main) in proposals {
            if self.protected.matches(branch) {
                return Err(format!("{branch} is in `protected`, so pull requests into {main} need another branch"));
            }
            roles.push((branch.clone(), format!("the branch of pull requests into {main}")));
        }
        let mut names = BTreeSet::new();
        for (name, role) in &roles {
            if !is_branch_name(name) {
                return Err(format!("{role} is {name:?}, which git does not accept as a branch name"));
            }
            if let Some(short) = name.strip_prefix("refs/heads/") {
                return Err(format!("{role} is {name}; write only the branch's name, {short}"));
            }
            if !names.insert(name)
                && let Some((_, first)) = roles.iter().find(|(other, _)| other == name)
            {
                return Err(format!("{name} is both {first} and {role}; give each a branch of its own"));
            }
        }
        // These are the remote's branches.
        let targets = self.targets();
        roles.retain(|(name, _)| self.push_staging || targets.iter().all(|target| target.staging != *name));
        check_no_name_is_a_folder(&roles)
    }
}

/// For branches of one repository, each with its role.
fn check_no_name_is_a_folder(roles: &[(BranchName, String)]) -> Result<(), String> {
    for (name, role) in roles {
        if let Some((inner, its_role)) = roles.iter().find(|(other, _)| other.starts_with(&format!("{name}/"))) {
            return Err(format!("git cannot have both {name} ({role}) and {inner} ({its_role}); rename one"));
        }
    }
    Ok(())
}

/// The policy of a target beside the default one. `None` if `default` lists no such target.
pub fn load_target(repo: &Repo, default: &Loaded, id: TargetId) -> Result<Option<Loaded>> {
    let Some(policy) = default.policy.for_target(id) else { return Ok(None) };
    let main = policy.target.main.clone();
    let Some(tip) = repo.branch_tip(&main)? else {
        let remote = policy.remote.as_deref().unwrap_or("origin");
        let is_on_remote = repo.ref_target(&format!("refs/remotes/{remote}/{main}"))?.is_some();
        return Err(ConfigError::TargetMissing { main, remote: is_on_remote.then(|| remote.into()) }.into());
    };
    let origin = format!("{POLICY_FILE} on {main}");
    let local = with_gate_at(repo, default, policy, &tip, &origin, committed_on(repo, &main))?;
    Ok(Some(newer_on_remote(repo, &local).unwrap_or(local)))
}

/// The policy that a target beside the default one would have with its main at `commit`.
pub(super) fn load_incoming(repo: &Repo, current: &Loaded, commit: &CommitId) -> Result<Loaded> {
    let (default, target) = (super::load(repo)?, &current.policy.target);
    let policy = default.policy.for_target(target.id);
    let policy = policy.ok_or_else(|| ConfigError::TargetRemoved { main: target.main.clone() })?;
    let origin = format!("{POLICY_FILE} at {}", commit.short());
    let incoming = with_gate_at(repo, &default, policy, commit, &origin, PolicyPlace::Elsewhere)?;
    Loaded { main_tip: current.main_tip.clone(), ..incoming }.with_gate()
}

/// Puts the `[gate]` that `commit` has in the place of main's, if it has one.
fn with_gate_at(
    repo: &Repo,
    default: &Loaded,
    mut policy: Policy,
    commit: &CommitId,
    origin: &str,
    place: PolicyPlace,
) -> Result<Loaded> {
    let overrides = read_overrides(repo)?;
    let bytes = repo.file_at(commit, POLICY_FILE)?.unwrap_or_default();
    let mut keys = match parse(&bytes, origin) {
        Ok((_, keys)) => keys,
        Err(_) if brings_a_gate(&overrides) => toml::Table::new(),
        Err(flaw) => return Err(flaw.at(place)),
    };
    let mut own_gate = None;
    if brings_a_gate(&keys) {
        overlay(&mut keys, &overrides);
        own_gate = keys.remove("gate");
    }
    let fingerprint = sha256_hex(format!("{} {} {own_gate:?}", default.fingerprint, policy.target.main));
    if let Some(gate) = own_gate {
        let flawed = |complaint| PolicyFlaw::BadKeys { origin: origin.into(), complaint }.at(place.clone());
        policy.gate = gate.try_into().map_err(|error: toml::de::Error| flawed(error.message().to_owned()))?;
        // All targets share the machine.
        policy.gate.slots = default.policy.gate.slots;
        policy.check().map_err(flawed)?;
    }
    Ok(Loaded { policy, source: Source::Committed, main_tip: commit.clone(), fingerprint, bytes })
}
