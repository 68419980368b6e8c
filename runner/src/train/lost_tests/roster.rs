//! The tests that one check has on staging. Each landing brings the list up to date, so the base seldom needs a run.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::runs::Runs;
use crate::error::Result;
use crate::gate;
use crate::model::{CommitId, GateDigest, TestName, TestResults};
use crate::text::sha256_hex;
use crate::train::affected;

#[derive(Serialize, Deserialize)]
pub(super) struct Roster {
    #[serde(skip)]
    path: PathBuf,
    digest: GateDigest,
    /// The commit that has these tests. It is `None` while nothing is known.
    commit: Option<CommitId>,
    pub tests: TestResults,
    /// The check runs only the tests that a change affects, so each run brings only a part of the list up to date.
    pub is_limited: bool,
    /// It has been seen to leave tests out. Until then `is_limited` is a guess from the check's command.
    #[serde(default)]
    pub has_left_out: bool,
    /// Nothing that the check tests has changed between `commit` and the base.
    #[serde(skip)]
    pub is_current: bool,
}

impl Roster {
    /// The saved list. If that is out of date in a way that may hide a loss, the check runs on the base for a new one.
    pub(super) fn of_base(runs: &Runs<'_>) -> Result<Self> {
        let Runs { project, policy, train, check, .. } = *runs;
        let (repo, digest) = (&project.repo, policy.gate_digest());
        let path = project.target_dir().join("tests").join(format!("{}.json", sha256_hex(&check.name)));
        let saved = gate::load_json::<Self>(&path).filter(|saved| saved.digest == digest);
        let mut roster = match saved {
            Some(saved) => Self { path, ..saved },
            None => {
                let is_limited = affected::looks_at_base(check);
                let tests = TestResults::default();
                Self { path, digest, commit: None, tests, is_limited, has_left_out: false, is_current: false }
            }
        };
        // Git may have pruned the commit.
        let mut unseen = roster.commit.as_ref().and_then(|commit| repo.changed_paths(commit, &train.base).ok());
        if let Some(files) = &mut unseen {
            files.retain(|file| check.paths.is_empty() || check.paths.matches(file));
            roster.is_current = files.is_empty();
        }
        if roster.is_current {
            return Ok(roster);
        }
        let base_tree = repo.tree_of(&train.base)?;
        let is_unseen = |file: &String| match &unseen {
            Some(files) => files.contains(file),
            None => repo.entry_at(&base_tree, file.as_str().into()).is_ok_and(|entry| entry.is_some()),
        };
        let may_hide_a_loss = policy.review.lost_tests || train.cars.iter().flat_map(|car| &car.changed).any(is_unseen);
        let earlier = gate::tests_of_pass(repo, &base_tree, &roster.digest, &check.name);
        let listed = match earlier.filter(|tests| !roster.is_limited && !tests.0.is_empty()) {
            None if may_hide_a_loss => runs.all_tests_of_base()?,
            earlier => earlier,
        };
        Ok(match listed {
            Some(tests) => Self { tests, is_current: true, ..roster },
            None => roster,
        })
    }

    /// Makes it the list for `tip`, where the check reported `now` and lacked `absent`. Of those, the base lacked
    /// `left_out` too, in a run that was limited in the same way.
    pub(super) fn advance(&mut self, tip: &CommitId, mut now: TestResults, absent: &[TestName], left_out: &[TestName]) {
        self.has_left_out |= self.is_current && !left_out.is_empty();
        self.is_limited |= self.has_left_out;
        if self.is_limited {
            let left_out: HashSet<&TestName> = left_out.iter().collect();
            for test in absent.iter().filter(|test| !left_out.contains(test)) {
                self.tests.0.remove(test);
            }
            self.tests.0.append(&mut now.0);
        } else {
            self.tests = now;
        }
        // A first list that a limited run has given is only a part.
        if !self.is_limited || self.is_current || self.commit.is_some() {
            self.commit = Some(tip.clone());
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        gate::save_json(&self.path, self)
    }
}
