//! Judges a run from git's own records, the gate's notes and what the agents were told.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::Result;
use git2::{Oid, Repository};
use land_runner::process::wait_until;

use super::agents::{Fate, Journal};
use super::{MAIN, RETRIES, STABLE, Target, forge, mess};
use crate::support::Sandbox;

#[derive(Default)]
pub struct Findings {
    pub violations: Vec<String>,
    /// Each commit that a staging moved to.
    pub moves: Vec<Oid>,
    /// Good entries whose gates were killed often enough to count as red, the retry too.
    pub killed_twice: usize,
}

pub fn check(sandbox: &Sandbox, journal: &Journal, killed_trains: &[Vec<String>]) -> Result<Findings> {
    let mut findings = Findings::default();
    if !wait_until(Duration::from_secs(30), || sandbox.processes().is_empty()) {
        findings.violations.push(format!("processes were left: {:?}", sandbox.processes()));
    }
    let repo = Repository::open(&sandbox.repo)?;
    for target in [MAIN, STABLE] {
        findings.check_moves(&repo, target, &std::fs::read_to_string(sandbox.root.join("greens"))?)?;
        findings.check_fates(&repo, target, &journal.fates, killed_trains)?;
    }
    Ok(findings)
}

impl Findings {
    pub fn gate_again(&mut self, sandbox: &Sandbox) -> Result<()> {
        for commit in &self.moves {
            if !mess::passes_in_a_fresh_clone(sandbox, &commit.to_string())? {
                self.violations.push(format!("staging moved to {commit}, which is red in a fresh clone"));
            }
        }
        Ok(())
    }

    /// Forward only, gated, and by one writer at a time.
    fn check_moves(&mut self, repo: &Repository, Target { staging, start, .. }: Target, greens: &str) -> Result<()> {
        let staging_ref = &format!("refs/heads/{staging}");
        let greens: HashSet<&str> = greens.lines().collect();
        let (mut tip, mut latest_epoch) = (repo.refname_to_id(start)?, 0);
        for logged in repo.reflog(staging_ref)?.iter().rev().skip(1) {
            let (old, new) = (logged.id_old(), logged.id_new());
            // Git writes the log first, so a git that was killed may have logged a move that it never made.
            if old != tip && !repo.graph_descendant_of(tip, old)? {
                self.violations.push(format!("{staging} was at {old} without a move there"));
            }
            if !repo.graph_descendant_of(new, old)? {
                self.violations.push(format!("{staging} moved from {old} to {new}, which is no descendant"));
            }
            if !greens.contains(repo.find_commit(new)?.tree_id().to_string().as_str()) {
                self.violations.push(format!("{staging} moved to {new}, whose tree no gate passed"));
            }
            let message = String::from_utf8_lossy(logged.message_bytes().unwrap_or_default()).into_owned();
            let epoch: u64 = message.rsplit(' ').next().unwrap_or_default().parse()?;
            if epoch < latest_epoch {
                self.violations
                    .push(format!("the runner of epoch {epoch} moved {staging} after that of epoch {latest_epoch}"));
            }
            (tip, latest_epoch) = (new, latest_epoch.max(epoch));
            self.moves.push(new);
        }
        if tip != repo.refname_to_id(staging_ref)? {
            self.violations.push(format!("{staging} is not where its last move left it"));
        }
        Ok(())
    }

    /// Nothing lost, nothing doubled, nothing landed that was withdrawn, bad or meant for the other target.
    fn check_fates(
        &mut self,
        repo: &Repository,
        target: Target,
        fates: &[Fate],
        killed_trains: &[Vec<String>],
    ) -> Result<()> {
        let Target { main, staging, start } = target;
        let (mut walk, mut landings) = (repo.revwalk()?, HashMap::<String, usize>::new());
        walk.push_range(&format!("{start}..{staging}"))?;
        for commit in walk {
            let commit = repo.find_commit(commit?)?;
            let subject = String::from_utf8_lossy(commit.message_bytes()).trim().to_owned();
            // The merges take the forge's commits in.
            if commit.parent_count() == 1 && !subject.starts_with(forge::MARK) {
                *landings.entry(subject).or_default() += 1;
            }
        }
        let tree = repo.find_reference(&format!("refs/heads/{staging}"))?.peel_to_tree()?;
        for Fate { change, branch, state, message, was_withdrawn, was_cancelled } in
            fates.iter().filter(|fate| fate.change.target == target)
        {
            let (name, is_landed) = (&change.name, state == "landed");
            let times = landings.remove(name).unwrap_or(0);
            if times != usize::from(is_landed) || tree.get_name(&format!("{name}.txt")).is_some() != is_landed {
                self.violations.push(format!("{name} was reported {state}, and is on {staging} {times} times"));
            }
            if is_landed && (change.is_bad || *was_cancelled) {
                self.violations.push(format!("{name} landed, though it is bad or was cancelled"));
            }
            match state.as_str() {
                "landed" => {}
                "rejected" if change.is_bad => {}
                "rejected" if killed_trains.iter().filter(|cars| cars.contains(branch)).count() > RETRIES => {
                    self.killed_twice += 1
                }
                "cancelled" | "superseded" if *was_withdrawn => {}
                _ => self.violations.push(format!("{name} is good and was wanted, yet {message}")),
            }
        }
        self.violations.extend(landings.keys().map(|subject| format!("nobody enqueued {subject:?} for {main}")));
        Ok(())
    }
}
