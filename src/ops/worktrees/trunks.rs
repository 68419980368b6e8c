//! The target that each worktree's work is measured against.

use land_runner::Project;
use land_runner::git::Worktree;
use land_runner::project::targets::Targets;

use crate::error::Result;
use crate::ops::Caller;
use crate::workspace::Trunk;

/// The trunk of each target.
pub(super) struct Trunks<'a> {
    targets: Targets<'a>,
    default: Trunk<'a>,
    further: Vec<Trunk<'a>>,
}

/// Calls `work` with the trunks as they stand now.
pub(super) fn with_trunks<T>(caller: &Caller, work: impl FnOnce(&Trunks<'_>) -> Result<T>) -> Result<T> {
    let (targets, default) = (Targets::of(&caller.project), Trunk::read(&caller.project, &caller.policy()?)?);
    let projects: Vec<Project> =
        targets.all().iter().skip(1).map(|target| caller.project.for_target(target.id)).collect();
    let further = projects.iter().filter_map(|project| Trunk::read(project, &project.policy().ok()?).ok()).collect();
    work(&Trunks { targets, default, further })
}

impl<'a> Trunks<'a> {
    /// Where the worktree's own cannot be read it is the default one, against which its work has not landed.
    pub(super) fn of(&self, worktree: &Worktree) -> &Trunk<'a> {
        let target = self.targets.of_worktree(worktree).ok();
        self.further.iter().find(|trunk| Some(&trunk.policy.target) == target).unwrap_or(&self.default)
    }
}
