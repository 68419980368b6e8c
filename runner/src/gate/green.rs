//! The proof that every move of staging or main needs.

use crate::config::{Check, Policy};
use crate::error::Result;
use crate::git::Repo;
use crate::model::{CheckName, CommitId};
use crate::project::Project;

/// A commit whose exact tree has passed every check that a move of the kind `For` requires.
///
/// Only this module can make one, and it works out by itself which checks those are:
///
/// ```compile_fail,E0451
/// # use land_runner::{gate::{ForMain, Green}, model::CommitId};
/// fn forge(commit: CommitId) -> Green<ForMain> {
///     Green { commit, checks: Vec::new(), purpose: ForMain }
/// }
/// ```
#[derive(Debug)]
pub struct Green<For> {
    commit: CommitId,
    checks: Vec<CheckName>,
    purpose: For,
}

/// Marks a [`Green`] as good for one move of staging, from the tip that it holds.
#[derive(Debug)]
pub struct ForStaging(CommitId);

/// Marks a [`Green`] as good for a move of main.
#[derive(Debug)]
pub struct ForMain;

/// The checks that a move of staging from `staging` to `commit` has to pass: those that apply to the change.
///
/// Where every check has `paths`, a changed file that none of them covers may matter to any, so all apply.
pub fn checks_for_staging(repo: &Repo, policy: &Policy, staging: &CommitId, commit: &CommitId) -> Result<Vec<Check>> {
    let mut checks = policy.checks();
    if checks.iter().any(|check| !check.paths.is_empty()) {
        let changed = repo.changed_paths(staging, commit)?;
        let is_covered = |file: &String| checks.iter().any(|check| check.paths.is_empty() || check.paths.matches(file));
        if changed.iter().all(is_covered) && checks.iter().any(|check| check.applies_to(&changed)) {
            checks.retain(|check| check.applies_to(&changed));
        }
    }
    Ok(checks)
}

/// The checks that a move of main has to pass: every one, whatever its `paths`, and then `promote.command`.
pub fn checks_for_main(policy: &Policy) -> Vec<Check> {
    let heavier = policy.promote.command.iter().map(|command| Check::always(Check::PROMOTE, command));
    policy.checks().into_iter().chain(heavier).collect()
}

/// Whether each of the gate's checks has passed on the commit's tree. This proves nothing for a move.
pub fn has_passed_every_check(project: &Project, policy: &Policy, commit: &CommitId) -> Result<bool> {
    Ok(Green::prove(project, policy, commit, &policy.checks(), ())?.is_some())
}

impl Green<ForStaging> {
    /// The proof for moving staging from `staging` to `commit`, if recorded runs give it.
    pub fn for_staging(
        project: &Project,
        policy: &Policy,
        staging: &CommitId,
        commit: &CommitId,
    ) -> Result<Option<Self>> {
        let required = checks_for_staging(&project.repo, policy, staging, commit)?;
        Self::prove(project, policy, commit, &required, ForStaging(staging.clone()))
    }

    /// The tip that staging may move from.
    pub fn staging(&self) -> &CommitId {
        &self.purpose.0
    }
}

impl Green<ForMain> {
    /// The proof for moving main to `commit`, if recorded runs give it.
    pub fn for_main(project: &Project, policy: &Policy, commit: &CommitId) -> Result<Option<Self>> {
        Self::prove(project, policy, commit, &checks_for_main(policy), ForMain)
    }
}

impl<For> Green<For> {
    fn prove(
        project: &Project,
        policy: &Policy,
        commit: &CommitId,
        required: &[Check],
        purpose: For,
    ) -> Result<Option<Self>> {
        let passed = project.store.green_checks(&project.repo.tree_of(commit)?, &policy.gate_digest())?;
        let checks: Vec<CheckName> = required.iter().map(|check| check.name.as_str().into()).collect();
        if checks.is_empty() || !checks.iter().all(|check| passed.contains(check)) {
            return Ok(None);
        }
        Ok(Some(Self { commit: commit.clone(), checks, purpose }))
    }

    /// The commit that has passed.
    pub fn commit(&self) -> &CommitId {
        &self.commit
    }

    /// The checks that it has passed.
    pub fn checks(&self) -> &[CheckName] {
        &self.checks
    }
}
