//! What a fixer starts from: the entry's work on staging's tip.

use std::collections::BTreeMap;

use crate::config::Loaded;
use crate::conflicts;
use crate::error::Result;
use crate::git::{Merged, Merger, Versions};
use crate::model::{CommitId, Entry, Reason, Rejection, Strategy};
use crate::process::Limit;
use crate::project::Project;
use crate::train::assemble::Assembler;
use crate::train::replay::Unlanded;
use crate::train::staging;

pub(super) struct Start {
    pub staging: CommitId,
    /// The entry's last commit as it would land. After a conflict it is one commit with markers, which never lands.
    pub commit: CommitId,
    pub unlanded: Unlanded,
    /// The conflict with staging as it is now, which need not be the one that the entry was rejected for.
    pub conflict: Option<Rejection>,
    /// The versions of each file that git has left unmerged, under its name in `commit`.
    pub unmerged: BTreeMap<String, Versions>,
}

impl Start {
    /// It gives a rejection if the entry cannot be replayed, for another cause than a conflict.
    pub(super) fn of(
        project: &Project,
        loaded: &Loaded,
        entry: &Entry,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Result<Self, Rejection>> {
        let repo = &project.repo;
        let staging = staging::ensure(project, loaded)?;
        let mut policy = loaded.policy.clone();
        // The repair is squashed when it lands.
        if policy.train.strategy == Strategy::Squash {
            policy.train.strategy = Strategy::Rebase;
        }
        // What the rules joined has failed the gate, so the fixer gets to see both sides.
        policy.conflicts.auto &= entry.has_failed_the_gate() || entry.resolved().is_empty();

        let mut assembler = Assembler::new(project, &policy);
        let built = assembler.build_alone(&staging, entry, should_stop)?;
        let conflict = match built {
            Ok(train) => {
                let unlanded = assembler.unlanded_part(&staging, entry)?;
                let commit = train.tip().clone();
                return Ok(Ok(Self { staging, commit, unlanded, conflict: None, unmerged: BTreeMap::new() }));
            }
            Err(rejection) if rejection.reason != Reason::Conflict => return Ok(Err(rejection)),
            Err(conflict) => conflict,
        };

        // The whole change at once, so that the fixer meets each conflict once.
        let unlanded = assembler.unlanded_part(&staging, entry)?;
        let parents = [std::slice::from_ref(&staging), &unlanded.landed_heads].concat();
        let ours = repo.scaffold_commit(&repo.tree_of(&staging)?, &parents)?;
        let limit = Limit::for_git(policy.gate.timeout.map(|limit| limit.0), should_stop);
        let merged = Merger::new(repo).within(limit).merge(&ours, &entry.head)?;
        let (tree, files, mut unmerged) = match conflicts::settle_by_rule(repo, &policy, merged)?.merged {
            Merged::Clean(tree) => (tree, conflict.files, BTreeMap::new()),
            Merged::Conflict { tree, files, versions } => (tree, files, versions),
        };
        unmerged.retain(|name, _| files.iter().any(|file| is_part_of(name, file)));
        let conflict =
            assembler.explain_conflict(&staging, entry, Rejection { files, detail: String::new(), ..conflict })?;
        let commit = repo.scaffold_commit(&tree, std::slice::from_ref(&staging))?;
        Ok(Ok(Self { staging, commit, unlanded, conflict: Some(conflict), unmerged }))
    }

    /// Whether the rejection is out of date: the conflict has gone, staging has got the entry's change in another way,
    /// or the entry was red together with commits that have landed since, as a mended parent's do.
    pub(super) fn needs_no_fixer(&self, Project { repo, store }: &Project, entry: &Entry) -> Result<bool> {
        if self.conflict.is_some() {
            return Ok(false);
        }
        for commit in &self.unlanded.landed_heads {
            if store
                .entries_that_brought(commit)?
                .iter()
                .any(|other| other.state.settled_at() > entry.state.settled_at())
            {
                return Ok(true);
            }
        }
        let was_red = entry.rejection().is_some_and(|rejection| rejection.log.is_some()) || entry.has_failed_the_gate();
        Ok(!was_red || repo.tree_of(&self.commit)? == repo.tree_of(&self.staging)?)
    }
}

/// Whether `path` is the conflicting `file`, lies in it, or is where git has moved it out of a folder's way.
pub(super) fn is_part_of(path: &str, file: &str) -> bool {
    path.strip_prefix(file).is_some_and(|rest| rest.is_empty() || rest.starts_with(['~', '/']))
}
