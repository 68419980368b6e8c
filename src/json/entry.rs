//! An entry in JSON.

use std::collections::BTreeMap;
use std::path::PathBuf;

use land_runner::clock::Timestamp;
use land_runner::model::{self, CommitId, EntryId, Reason, Shipping, Standing, State, WaitingFor};
use land_runner::text::some_tests;
use schemars::JsonSchema;
use serde::Serialize;

use super::{FailedTest, LostTest, list};

/// One request to land.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Entry {
    pub id: EntryId,
    /// The main branch that it is meant for.
    pub target: String,
    pub branch: String,
    pub head: CommitId,
    pub agent: String,
    pub state: State,
    pub reason: Option<Reason>,
    /// The conflicting paths.
    pub files: Vec<String>,
    /// The files in which a conflict was settled by rule.
    pub resolved: Vec<String>,
    /// Entries that this one conflicts with, depends on, or fails only together with.
    pub with: Vec<EntryId>,
    /// The red gate's output.
    pub log: Option<PathBuf>,
    /// The first 20 of the tests that it was rejected for.
    pub failed_tests: Vec<FailedTest>,
    /// The tests that failed only now and then, in runs with it.
    pub flaky_tests: Vec<FailedTest>,
    /// The first 200 of the tests that passed without it, and are skipped or gone with it.
    pub lost_tests: Vec<LostTest>,
    pub waiting_for: Option<WaitingFor>,
    /// While it waits for a review: each cause other than `review.required`.
    pub held_for: Vec<String>,
    pub landed_commit: Option<CommitId>,
    /// The commit that it landed on top of.
    pub landed_on: Option<CommitId>,
    /// Where its own commits begin. Reviews are bound to this and the head.
    pub fork: Option<CommitId>,
    pub priority: i64,
    pub summary: Option<String>,
    pub meta: BTreeMap<String, String>,
    /// What its author had claimed to be doing.
    pub intents: Vec<String>,
    /// The checks that passed on the tree that it landed in.
    pub checks: Vec<String>,
    /// What happened, where the state and reason do not say it all.
    pub detail: Option<String>,
    /// The entry that this one reverses.
    pub reverts: Option<EntryId>,
    /// The entry of another target whose change this one brings.
    pub backports: Option<EntryId>,
    /// The rejected entry that this one repairs.
    pub fixes: Option<EntryId>,
    /// Its target's main has its change, by any kind of merge.
    pub shipped: bool,
    /// It is in an open pull request.
    pub in_review: bool,
    /// Its pull request was merged without it, and staging has dropped it too.
    pub taken_out: bool,
    pub enqueued_at: Timestamp,
    pub settled_at: Option<Timestamp>,
}

impl Entry {
    /// The entry's name in messages, such as `fix-auth (#7)`.
    pub fn label(&self) -> String {
        format!("{} (#{})", self.branch, self.id)
    }

    /// How far it has come after it landed, in a word or two.
    pub fn beyond_staging(&self) -> Option<&'static str> {
        let words = [(self.shipped, "shipped"), (self.in_review, "in review"), (self.taken_out, "taken out in review")];
        words.into_iter().find_map(|(is_so, word)| is_so.then_some(word))
    }

    /// The tests of `lost_tests`, to follow the entry's name in a list. It is empty if there are none.
    pub fn mention_of_lost_tests(&self) -> String {
        match self.lost_tests.as_slice() {
            [] => String::new(),
            tests => format!("; it skips or removes {}", some_tests(tests.iter().map(|test| &test.name))),
        }
    }

    /// The causes of `held_for`, to follow the words "a review". It is empty if there are none.
    pub fn cause_of_review(&self) -> String {
        if self.held_for.is_empty() { String::new() } else { format!(": {}", self.held_for.join("; ")) }
    }
}

impl From<model::Entry> for Entry {
    fn from(entry: model::Entry) -> Self {
        let landed = entry.landed();
        let rejection = entry.rejection();
        let holds = entry.holds.iter().filter(|_| entry.standing() == Some(Standing::Waiting(WaitingFor::Review)));
        Self {
            held_for: holds.map(land_runner::queue::describe_hold).collect(),
            state: entry.state.word(),
            waiting_for: entry.standing().and_then(Standing::waiting_for),
            detail: entry.state.detail().map(str::to_owned),
            settled_at: entry.state.settled_at(),
            reason: rejection.map(|rejection| rejection.reason),
            files: rejection.map(|rejection| rejection.files.clone()).unwrap_or_default(),
            resolved: entry.resolved().to_vec(),
            with: rejection.map(|rejection| rejection.with.clone()).unwrap_or_default(),
            log: rejection.and_then(|rejection| rejection.log.clone()),
            failed_tests: list(rejection.map(|rejection| rejection.failed_tests.clone()).unwrap_or_default()),
            flaky_tests: list(entry.flaky_tests.clone()),
            lost_tests: list(entry.lost_tests.clone()),
            landed_commit: landed.map(|landed| landed.commit.clone()),
            landed_on: landed.map(|landed| landed.on.clone()),
            checks: landed.iter().flat_map(|landed| &landed.checks).map(ToString::to_string).collect(),
            id: entry.id,
            target: entry.target_main.into(),
            branch: entry.branch.into(),
            head: entry.head,
            agent: entry.agent.into(),
            fork: entry.fork,
            priority: entry.priority,
            summary: entry.summary,
            meta: entry.meta,
            intents: entry.intents,
            reverts: entry.reverts,
            backports: entry.backports,
            fixes: entry.fixes,
            shipped: entry.shipping == Some(Shipping::Shipped),
            in_review: entry.shipping == Some(Shipping::InReview),
            taken_out: entry.shipping == Some(Shipping::TakenOut),
            enqueued_at: entry.enqueued_at,
        }
    }
}
