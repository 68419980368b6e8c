//! Judges the night from staging's history, from the messages that a person got, and from the list of entries.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use serde_json::Value;

use super::status;
use super::work::{Branch, Kind};
use crate::support::{Run, Sandbox};

#[derive(Default)]
pub struct Morning {
    /// The good branches, those that the fixer can mend, and the first of each pair that it cannot join.
    pub could_land: usize,
    pub landed: usize,
    pub repaired: usize,
    pub landed_twice: usize,
    /// Tips of staging that fail a test or have conflict markers.
    pub broken_tips: usize,
    pub good_rejected: usize,
    pub still_queued: usize,
    /// The rejected branches that did not land, and those of them that a message named.
    pub left_rejected: usize,
    pub told: usize,
    /// Messages about a branch that landed, or that had been named before.
    pub needless_messages: usize,
    pub other_messages: usize,
    /// Why each branch that could have landed did not.
    pub misses: Vec<String>,
}

impl Morning {
    pub fn is_good(&self) -> bool {
        self.landed == self.could_land
            && self.told == self.left_rejected
            && self.landed_twice + self.broken_tips + self.still_queued == 0
    }
}

pub fn judge(sandbox: &Sandbox, branches: &[Branch]) -> Result<Morning> {
    let status = status(sandbox)?;
    let entries = status["entries"].as_array().context("the status has no entries")?;
    let messages = std::fs::read_to_string(sandbox.root.join("messages")).unwrap_or_default();
    let messages = messages.lines().map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    let subjects = sandbox.git(["log", "--format=%s", "main..staging"]).run()?;
    let tests = sandbox.git(["ls-tree", "--name-only", "staging:tests"]).run()?;
    let is_landed = |name: &str| tests.lines().any(|test| test == name);

    let mut morning = Morning { broken_tips: count_broken_tips(sandbox)?, ..Morning::default() };
    morning.other_messages = messages.iter().filter(|message| message["entry"].is_null()).count();
    for Branch { name, kind, is_mendable, rival } in branches {
        let own: Vec<&Value> = entries.iter().filter(|entry| entry["branch"] == **name).collect();
        let in_state = |state: &str| own.iter().filter(|entry| entry["state"] == state).count();
        let messages =
            messages.iter().filter(|message| own.iter().any(|entry| entry["id"] == message["entry"])).count();
        let landings = in_state("landed").max(subjects.lines().filter(|subject| subject == name).count());
        let is_queued = in_state("queued") + in_state("testing") > 0;
        // Of two rivals that cannot be joined, one can land.
        let is_the_one = |rival: &String| !is_landed(rival) && (is_landed(name) || name < rival);
        let could_land = *is_mendable || rival.as_ref().is_some_and(is_the_one);

        morning.could_land += usize::from(could_land);
        morning.landed_twice += usize::from(landings > 1);
        morning.good_rejected += usize::from(*kind != Kind::Buggy && own.iter().any(|entry| entry["reason"] == "gate"));
        morning.still_queued += usize::from(is_queued);
        morning.needless_messages += messages.saturating_sub(usize::from(!is_landed(name)));
        if is_landed(name) {
            morning.landed += 1;
            morning.repaired += usize::from(in_state("rejected") > 0);
        } else if !is_queued {
            morning.left_rejected += 1;
            morning.told += usize::from(messages > 0);
            morning.misses.extend(own.last().filter(|_| could_land).map(|last| format!("{name}: {}", last["detail"])));
        }
    }
    Ok(morning)
}

/// Tests each commit that staging was ever at, in a fresh clone and with the flaky test held steady.
fn count_broken_tips(sandbox: &Sandbox) -> Result<usize> {
    let tips = sandbox.git(["reflog", "--format=%H", "staging"]).run()?;
    let clone = sandbox.root.join("morning");
    sandbox.git(["clone", "--quiet", "."]).arg(&clone).run()?;
    let mut broken = 0;
    for tip in tips.lines().collect::<BTreeSet<_>>() {
        sandbox.git(["checkout", "--quiet", "--detach", tip]).current_dir(&clone).run()?;
        let mut check = sandbox.command("sh");
        check.args(["-c", "sh test.sh && ! git grep -q '^<<<<<<<'"]).env("STEADY", "1").current_dir(&clone);
        broken += usize::from(!check.output()?.status.success());
    }
    Ok(broken)
}
