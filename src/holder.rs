//! Claims, their holders, and how to describe them to an agent that they hold up.

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::text::{count, quote, shorten};
use schemars::JsonSchema;
use serde::Serialize;
use std::collections::BTreeSet;
use std::time::Duration;

const MOST_SHOWN: usize = 10;
/// How many bytes of an intent a message repeats.
pub const INTENT_SHOWN: usize = 200;

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Claim {
    pub id: i64,
    /// A path, folder or glob from the repository's root, or `KIND:NAME=OP`.
    pub scope: String,
    /// The hot classes that it holds as a whole.
    pub classes: Vec<String>,
    pub agent: String,
    pub branch: Option<String>,
    pub intent: String,
    pub claimed_at: Timestamp,
    pub expires_at: Timestamp,
    /// Git's name for the worktree that it was made in; empty for the main one.
    pub worktree: String,
    /// `None` for a named scope.
    #[serde(skip)]
    pub pattern: Option<String>,
    #[serde(skip)]
    pub ttl: Duration,
}

/// An agent that holds a scope, or is ahead in line for it.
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

/// One line for each holder, up to a screenful.
pub fn describe(holders: &[Holder]) -> String {
    let mut lines = Vec::from_iter(holders.iter().take(MOST_SHOWN).map(Holder::describe));
    if holders.len() > MOST_SHOWN {
        lines.push(format!("and {}", count(holders.len() - MOST_SHOWN, "more claim")));
    }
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

/// A request for scopes that other agents hold.
#[derive(Debug, Clone)]
pub struct Blocked {
    pub holders: Vec<Holder>,
    /// The scopes asked for that nobody holds.
    pub free: Vec<String>,
    pub intent: Option<String>,
    /// How to call `land` from the asker's folder so that paths from the root mean what they say.
    pub land: String,
}
