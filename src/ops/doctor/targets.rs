//! The targets beside the default one.

use land_runner::Project;
use land_runner::config::Loaded;
use land_runner::model::Target;

use super::{Found, branches, state};
use crate::error::Result;

/// The first thing that is wrong with the target's policy, runner or branches, if anything is.
pub fn check(
    project: &Project,
    Target { id, main, staging }: &Target,
    should_stop: &dyn Fn() -> bool,
) -> Result<Found> {
    let project = &project.for_target(*id);
    let loaded = project.policy().and_then(Loaded::with_gate)?;
    let mut findings = vec![state::runner(project)?, branches::remote(project, &loaded, should_stop)?];
    if project.repo.branch_tip(staging)?.is_some() {
        findings.extend([branches::staging(project, &loaded, should_stop)?, branches::main(project, &loaded)?]);
    }
    let name_it = |fix: String| project.store.hint_for_target(&fix);
    findings.sort_by_key(|found| !matches!(found, Found::Failed { .. }));
    let flaw = findings.into_iter().find_map(|found| match found {
        Found::Fine(_) => None,
        Found::Warning { message, fix } => Some(Found::Warning { message, fix: name_it(fix) }),
        Found::Failed { message, fix } => Some(Found::Failed { message, fix: name_it(fix) }),
    });
    Ok(flaw.unwrap_or_else(|| Found::Fine(format!("work for {main} lands on {staging}"))))
}
