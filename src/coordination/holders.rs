//! Finding the agents whose claims are in the way.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use land_runner::clock::{Timestamp, WallClock};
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

/// The live claims that stand against any of the areas, leaving out those that are `own`.
/// None stands against a shared file, and none on a shared file stands against anything.
pub fn against(project: &Project, areas: &[Area], own: impl Fn(&Claim) -> bool) -> Result<Vec<Holder>> {
    let mut holders: BTreeMap<i64, Holder> = BTreeMap::new();
    // A hook that finds no claim need not read the policy.
    let shared_files = LazyCell::new(|| shared::files(project));
    let is_shared = |glob: &str| shared::covers(&shared_files, glob);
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
        for (claim, class) in found.into_iter().filter(|(claim, _)| is_live(project, claim)) {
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
