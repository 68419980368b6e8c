//! Finding the agents whose claims are in the way.

use std::cell::{LazyCell, OnceCell};
use std::collections::BTreeMap;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::TargetId;
use land_runner::project::targets::Targets;
use land_runner::text::quote;
use land_runner::{Project, Result};

use super::scope::{Area, stored_pattern};
use super::tables::{self, Claim};
use super::{seat, shared};
pub use crate::holder::Holder;

/// Upkeep may not have ended it yet.
pub fn is_live(project: &Project, claim: &Claim) -> bool {
    claim.expires_at > Timestamp::now() && seat::has_lasted(&project.repo, &claim.worktree, claim.claimed_at)
}

/// The target of the asker's worktree. Claims and waits for any other are nothing to it.
pub struct OwnTarget<'a> {
    project: &'a Project,
    /// A hook that finds no claim need not read the policy.
    found: OnceCell<(Targets<'a>, Option<TargetId>)>,
}

impl<'a> OwnTarget<'a> {
    pub fn of(project: &'a Project) -> Self {
        Self { project, found: OnceCell::new() }
    }

    /// Whether the claim was made for this target.
    pub fn has(&self, claim: &Claim) -> bool {
        self.has_work(claim.branch.as_deref(), Some(&claim.worktree))
    }

    /// Whether the work on this branch, in the worktree of this name, is for this target. In doubt it is.
    pub fn has_work(&self, branch: Option<&str>, worktree: Option<&str>) -> bool {
        let (targets, own) = self.found.get_or_init(|| {
            let targets = Targets::of(self.project);
            let own = targets.of_own_worktree().ok().filter(|_| targets.are_several()).map(|target| target.id);
            (targets, own)
        });
        own.is_none_or(|own| self.target_of(targets, branch, worktree).is_none_or(|theirs| theirs == own))
    }

    fn target_of(&self, targets: &Targets<'_>, branch: Option<&str>, worktree: Option<&str>) -> Option<TargetId> {
        let repo = &self.project.repo;
        // A claim may have been made on main, before its branch existed.
        let is_topic =
            |branch: &&str| targets.with_branch(branch).is_none() && matches!(repo.branch_tip(branch), Ok(Some(_)));
        let target = match (branch.filter(is_topic), worktree) {
            (Some(branch), _) => targets.of_branch(branch),
            (None, Some(name)) => {
                let git_dir = if name.is_empty() {
                    repo.common_dir().to_owned()
                } else {
                    repo.common_dir().join("worktrees").join(name)
                };
                targets.of_worktree(&repo.worktrees().ok()?.into_iter().find(|worktree| worktree.git_dir == git_dir)?)
            }
            (None, None) => targets.of_branch(branch?),
        };
        target.ok().map(|target| target.id)
    }
}

/// The live claims of the asker's target that stand against any of the areas, leaving out those that are `own`.
/// None stands against a shared file, and none on a shared file stands against anything.
pub fn against(project: &Project, areas: &[Area], own: impl Fn(&Claim) -> bool) -> Result<Vec<Holder>> {
    let mut holders: BTreeMap<i64, Holder> = BTreeMap::new();
    // A hook that finds no claim need not read the policy.
    let shared_files = LazyCell::new(|| shared::files(project));
    let is_shared = |glob: &str| shared::covers(&shared_files, glob);
    let own_target = OwnTarget::of(project);
    for area in areas {
        let pattern = area.pattern();
        let mut found = tables::claims_around(&project.store, &pattern.anchor())?;
        found.retain(|claim| {
            !own(claim) && claim.pattern.as_ref().is_some_and(|glob| stored_pattern(glob).overlaps(&pattern))
        });
        let mut found = Vec::from_iter(found.into_iter().map(|claim| (claim, None)));
        for class in area.classes.keys() {
            let members = tables::claims_in_class(&project.store, class)?.into_iter().filter(|claim| !own(claim));
            found.extend(members.map(|claim| (claim, Some(class.clone()))));
        }
        for (claim, class) in found.into_iter().filter(|(claim, _)| is_live(project, claim) && own_target.has(claim)) {
            if is_shared(&area.glob) || claim.pattern.as_deref().is_some_and(is_shared) {
                continue;
            }
            let holder = holders.entry(claim.id).or_insert_with(|| Holder {
                agent: claim.agent.clone(),
                scope: claim.scope.clone(),
                intent: claim.intent.clone(),
                branch: claim.branch.clone(),
                expires_at: claim.expires_at,
                blocks: Vec::new(),
                class,
                claim: Some(claim),
            });
            if holder.blocks.last() != Some(&area.scope) {
                holder.blocks.push(area.scope.clone());
            }
        }
    }
    Ok(holders.into_values().collect())
}

/// How a hint names `land` so that paths from the root mean what they say.
pub fn land_at_root(caller: &crate::caller::Caller) -> String {
    match caller.project.repo.work_tree().filter(|root| *root != caller.folder) {
        Some(root) => format!("land -C {}", quote(&root.to_string_lossy())),
        None => "land".into(),
    }
}
