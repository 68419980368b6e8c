//! Who is in the way, and how to tell that to whoever they are in the way of.

use std::collections::{BTreeMap, BTreeSet};

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::text::{count, quote, shorten};
use land_runner::{Error, Project, Result};
use schemars::JsonSchema;
use serde::Serialize;

use super::scope::{Area, stored_pattern};
use super::seat;
use super::tables::{self, Claim};

const MOST_SHOWN: usize = 10;
const INTENT_SHOWN: usize = 200;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Holder {
    pub agent: String,
    /// What the holder claimed.
    pub scope: String,
    pub intent: String,
    pub branch: Option<String>,
    pub expires_at: Timestamp,
    /// The scopes asked for that this claim stands against.
    pub blocks: Vec<String>,
    /// The hot class through which it does so, if the paths themselves do not overlap.
    pub class: Option<String>,
    /// The claim; `None` for an agent that has waited and is about to be granted it.
    #[serde(skip)]
    pub claim: Option<Claim>,
}

impl Holder {
    /// `src/auth.rs is held by fix-auth (branch fix-auth, expires in 29m): rotate the tokens`
    pub fn describe(&self) -> String {
        let blocked = land_runner::text::some_of(&self.blocks);
        let (agent, intent) = (&self.agent, shorten(&self.intent, INTENT_SHOWN).replace('\n', " "));
        let branch = self.branch.as_ref().map_or("no branch".into(), |branch| format!("branch {branch}"));
        if self.claim.is_none() {
            return format!("{blocked} will go to {agent} ({branch}), who is ahead in line: {intent}");
        }
        let through = match &self.class {
            Some(class) => format!(" through {}, of the same hot class `{class}`", self.scope),
            None if self.blocks != [self.scope.as_str()] => format!(" through {}", self.scope),
            None => String::new(),
        };
        let left = brief(self.expires_at.since(Timestamp::now()));
        let verb = if self.blocks.len() == 1 { "is" } else { "are" };
        format!("{blocked} {verb} held by {agent}{through} ({branch}, expires in {left}): {intent}")
    }
}

/// Upkeep may not have ended it yet.
pub fn is_live(project: &Project, claim: &Claim) -> bool {
    claim.expires_at > Timestamp::now() && seat::has_lasted(&project.repo, &claim.worktree, claim.claimed_at)
}

/// The live claims that stand against any of the areas, leaving out those that are `own`.
pub fn against(project: &Project, areas: &[Area], own: impl Fn(&Claim) -> bool) -> Result<Vec<Holder>> {
    let mut holders: BTreeMap<i64, Holder> = BTreeMap::new();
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

/// One line for each holder, up to a screenful.
pub fn describe(holders: &[Holder]) -> String {
    let mut lines = Vec::from_iter(holders.iter().take(MOST_SHOWN).map(Holder::describe));
    lines.extend(
        (holders.len() > MOST_SHOWN).then(|| format!("and {}", count(holders.len() - MOST_SHOWN, "more claim"))),
    );
    lines.join("\n")
}

/// Scopes as words of a command that works from the repository's root.
pub fn as_arguments<'a>(scopes: impl IntoIterator<Item = &'a String>) -> String {
    let scopes = BTreeSet::from_iter(scopes);
    if scopes.len() > MOST_SHOWN {
        return "SCOPE…".into();
    }
    let word = |scope: &String| quote(&if scope.starts_with('-') { format!("./{scope}") } else { scope.clone() });
    Vec::from_iter(scopes.into_iter().map(word)).join(" ")
}

/// How a hint names `land` so that paths from the root mean what they say.
pub fn land_at_root(caller: &crate::ops::Caller) -> String {
    match caller.project.repo.work_tree().filter(|root| *root != caller.folder) {
        Some(root) => format!("land -C {}", quote(&root.to_string_lossy())),
        None => "land".into(),
    }
}

/// The refusal, with the ways forward: an agent that is only told no tends to drop its task.
/// `free` are the scopes asked for that nobody holds.
pub fn refusal(land: &str, holders: &[Holder], free: &[String], intent: Option<&str>) -> Error {
    let intent = intent.filter(|intent| intent.len() <= INTENT_SHOWN).map_or("INTENT".into(), quote);
    let wait =
        format!("{land} claim {} -i {intent} --wait", as_arguments(holders.iter().flat_map(|holder| &holder.blocks)));
    let hint = match free {
        [] => format!("{wait} (keep your task: wait for your turn, or work on its other files first)"),
        _ => format!("{land} claim {} -i {intent}, work on that first, then {wait}", as_arguments(free)),
    };
    Error::refused("held", describe(holders), hint)
}
