//! Builds a train: entries replayed in order on a base. No file is touched for it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::regenerate::Regenerator;
use super::replay::{ALREADY_THERE, Replay, Replayed, Unlanded};
use crate::config::Policy;
use crate::error::Result;
use crate::git::{Committer, Graph, Merger};
use crate::model::{CommitId, Entry, EntryId, Landing, Reason, Rejection};
use crate::project::Project;
use crate::text::some_of;

/// One entry, replayed.
#[derive(Debug)]
pub struct Coupled {
    pub landing: Landing,
    pub branch: String,
    pub changed: BTreeSet<String>,
    /// The author's commits that it stands for.
    sources: Vec<CommitId>,
}

#[derive(Debug, Clone)]
pub struct Train {
    pub base: CommitId,
    pub cars: Vec<Rc<Coupled>>,
}

impl Train {
    pub fn tip(&self) -> &CommitId {
        self.cars.last().map_or(&self.base, |car| &car.landing.commit)
    }

    pub fn landings(&self) -> Vec<Landing> {
        self.cars.iter().map(|car| car.landing.clone()).collect()
    }
}

/// The first car that could not be coupled.
#[derive(Debug, Clone)]
pub struct Derailment {
    pub car: EntryId,
    /// Its `with` names the cars ahead that touch the conflicting files.
    pub rejection: Rejection,
}

pub struct Assembler<'a> {
    project: &'a Project,
    policy: &'a Policy,
    merger: Merger<'a>,
    committer: OnceCell<Committer<'a>>,
    regenerator: Regenerator<'a>,
    /// The commits of the heads in `walked` that lie beyond `graph_base`.
    graph: Graph,
    graph_base: Option<CommitId>,
    walked: HashSet<CommitId>,
    /// The same car on the same tip is the same commit, so a gated train is published as it was gated.
    coupled: HashMap<(CommitId, EntryId), Rc<Coupled>>,
    still_landed: HashMap<EntryId, bool>,
}

impl<'a> Assembler<'a> {
    pub fn new(project: &'a Project, policy: &'a Policy, should_stop: &'a dyn Fn() -> bool) -> Self {
        Self {
            project,
            policy,
            merger: Merger::new(&project.repo),
            committer: OnceCell::new(),
            regenerator: Regenerator::new(&project.repo, policy, should_stop),
            graph: Graph::default(),
            graph_base: None,
            walked: HashSet::new(),
            coupled: HashMap::new(),
            still_landed: HashMap::new(),
        }
    }

    pub fn build(&mut self, base: &CommitId, entries: &[&Entry]) -> Result<Result<Train, Derailment>> {
        let mut train = Train { base: base.clone(), cars: Vec::new() };
        for (position, entry) in entries.iter().enumerate() {
            let key = (train.tip().clone(), entry.id);
            if !self.coupled.contains_key(&key) {
                let coupled = self.walk(base, &entries[position..]).and_then(|()| self.couple(&train, entry));
                match coupled.or_else(|error| self.blame_for(error, base, entry).map(Err))? {
                    Ok(coupled) => self.coupled.insert(key.clone(), Rc::new(coupled)),
                    Err(rejection) => return Ok(Err(Derailment { car: entry.id, rejection })),
                };
            }
            train.cars.extend(self.coupled.get(&key).cloned());
        }
        Ok(Ok(train))
    }

    /// Makes this entry's own head the result of building it on `base`, as for a merge that must land as it is.
    pub(super) fn keep_as_it_is(&mut self, base: &CommitId, entry: &Entry) -> Result<()> {
        let note = Some("it merges main and staging, so it landed as it is".into());
        let landing =
            Landing { entry: entry.id, on: base.clone(), commit: entry.head.clone(), brings: Vec::new(), note };
        let changed = self.project.repo.changed_paths(base, &entry.head)?;
        let coupled = Coupled { landing, branch: entry.branch.clone(), changed, sources: Vec::new() };
        self.coupled.insert((base.clone(), entry.id), Rc::new(coupled));
        Ok(())
    }

    /// A failure is the branch's only if one of its own objects is missing.
    fn blame_for(&self, error: crate::Error, base: &CommitId, entry: &Entry) -> Result<Rejection> {
        match self.project.repo.missing_object(&entry.head, base) {
            Ok(Some(words)) if matches!(error.code, "git_failed" | "missing_object") => Ok(Rejection::new(
                Reason::Unreplayable,
                format!("an object of the branch is missing or damaged ({words})"),
            )),
            _ => Err(error),
        }
    }

    /// Learns the history of the first entry; and of the rest too, if one spawn can do it.
    fn walk(&mut self, base: &CommitId, entries: &[&Entry]) -> Result<()> {
        if self.graph_base.as_ref() != Some(base) {
            (self.graph, self.graph_base) = (Graph::default(), Some(base.clone()));
            self.walked.clear();
            self.still_landed.clear();
        }
        let mut heads: Vec<&CommitId> = entries.iter().map(|entry| &entry.head).collect();
        if heads.first().is_none_or(|first| self.walked.contains(first)) {
            return Ok(());
        }
        let graph = self.project.repo.graph(&heads, &[base]).or_else(|_| {
            heads.truncate(1);
            self.project.repo.graph(&heads, &[base])
        })?;
        self.graph.extend(graph);
        self.walked.extend(heads.into_iter().cloned());
        Ok(())
    }

    fn couple(&mut self, train: &Train, entry: &Entry) -> Result<Result<Coupled, Rejection>> {
        let (repo, tip) = (&self.project.repo, train.tip());
        let sources = self.graph.reachable_from(&entry.head);
        let unlanded = match entry.reverts.map(|_| repo.commit(&entry.head)).transpose()? {
            None => self.unlanded(train, &sources)?,
            Some(revert) if revert.parents.first().map_or(Ok(false), |undone| repo.is_ancestor(undone, tip))? => {
                Some(Unlanded { commits: vec![entry.head.clone()], landed_heads: Vec::new(), has_merges: false })
            }
            Some(_) => return Ok(Err(Rejection::new(Reason::Unreplayable, "what it reverts is no longer on staging"))),
        };
        let Some(unlanded) = unlanded else {
            let shallow = if repo.is_shallow() { " in this shallow clone (git fetch --unshallow)" } else { "" };
            return Ok(Err(Rejection::new(
                Reason::Unreplayable,
                format!("its history is unrelated to staging's{shallow}"),
            )));
        };
        let replayed = if unlanded.commits.is_empty() {
            Replayed::At(tip.clone(), Some(ALREADY_THERE.into()))
        } else {
            let (merger, committer, regenerator) = (&self.merger, self.committer()?, &self.regenerator);
            Replay { repo, merger, committer, regenerator, entry, unlanded: &unlanded, notes: Vec::new() }
                .onto(tip, self.policy.train.strategy)?
        };
        let revival = self.project.store.reverted_among(&unlanded.commits)?.filter(|old| old.branch != entry.branch);
        let revival = revival.map(|old| format!("it brings back {}, which was reverted", old.label()));
        match replayed {
            Replayed::At(commit, note) => {
                let changed = self.changed_paths(tip, &commit)?;
                let notes = note.into_iter().chain(revival.filter(|_| commit != *tip));
                let note = notes.reduce(|first, second| format!("{first}; {second}"));
                let landing = Landing { entry: entry.id, on: tip.clone(), commit, brings: unlanded.commits, note };
                Ok(Ok(Coupled { landing, branch: entry.branch.clone(), changed, sources }))
            }
            Replayed::Conflict { files, note } => {
                let involved = train.cars.iter().filter(|car| overlaps(&car.changed, &files));
                let with = involved.map(|car| car.landing.entry).collect();
                Ok(Err(Rejection { files, with, ..Rejection::new(Reason::Conflict, note.unwrap_or_default()) }))
            }
        }
    }

    fn committer(&self) -> Result<&Committer<'a>> {
        match self.committer.get() {
            Some(committer) => Ok(committer),
            None => Committer::new(&self.project.repo).map(|committer| self.committer.get_or_init(|| committer)),
        }
    }

    /// Also makes sure that the new files exist, which a merge of trees never looks at.
    fn changed_paths(&self, old: &CommitId, new: &CommitId) -> Result<BTreeSet<String>> {
        let repo = &self.project.repo;
        let changes = repo.changes(Some(&repo.tree_of(old)?), &repo.tree_of(new)?)?;
        for blob in changes.iter().filter_map(|change| change.new).filter(|entry| !entry.mode.is_commit()) {
            if !repo.has_object(&blob.id.to_string())? {
                return Err(crate::Error::internal(
                    "missing_object",
                    format!("git cannot find the object {}", blob.id),
                ));
            }
        }
        Ok(changes.iter().map(|change| change.path.to_string()).collect())
    }

    /// `None` if the commits share no history with the base.
    fn unlanded(&mut self, train: &Train, sources: &[CommitId]) -> Result<Option<Unlanded>> {
        let (mut covered, mut unlanded) =
            (HashSet::new(), Unlanded { commits: Vec::new(), landed_heads: Vec::new(), has_merges: false });
        let mut is_related = sources.is_empty();
        for commit in sources.iter().rev() {
            let parents = self.graph.parents(commit).unwrap_or_default().to_vec();
            is_related |= parents.iter().any(|parent| !self.graph.contains(parent));
            if covered.contains(commit) {
                covered.extend(parents);
            } else if train.cars.iter().any(|car| car.sources.contains(commit))
                || self.has_landed(&train.base, commit)?
            {
                unlanded.landed_heads.push(commit.clone());
                covered.extend(parents);
            } else {
                unlanded.has_merges |= parents.len() > 1;
                unlanded.commits.push(commit.clone());
            }
        }
        unlanded.commits.reverse();
        Ok(is_related.then_some(unlanded))
    }

    fn has_landed(&mut self, base: &CommitId, source: &CommitId) -> Result<bool> {
        let Some(Entry { id, landed_commit: Some(landed), .. }) = self.project.store.entry_that_landed(source)? else {
            return Ok(false);
        };
        if let Some(&known) = self.still_landed.get(&id) {
            return Ok(known);
        }
        // Someone may have reset staging since.
        let holds = self.project.repo.holds(base, &landed)?;
        self.still_landed.insert(id, holds);
        Ok(holds)
    }

    /// Completes a conflict with the base: which landed entries are on its other side, and the words for it.
    pub fn explain_conflict(&self, base: &CommitId, entry: &Entry, mut rejection: Rejection) -> Result<Rejection> {
        let Project { repo, store } = self.project;
        if rejection.reason != Reason::Conflict {
            return Ok(rejection);
        }
        let own_commits = self.graph.reachable_from(&entry.head);
        let mut others = Vec::new();
        for commit in repo.first_parents(&entry.head, base)? {
            if let Some(other) = store.entry_landed_as(&commit)?.filter(|other| !own_commits.contains(&other.head))
                && let Some(on) = &other.landed_on
                && overlaps(&repo.changed_paths(on, &commit)?, &rejection.files)
            {
                others.push(other);
            }
        }
        rejection.with = others.iter().map(|other| other.id).collect();
        let labels = some_of(&others.iter().map(Entry::label).collect::<Vec<_>>());
        let conflict = match others.len() {
            0 => format!("it conflicts with {}", self.policy.staging),
            1 => format!("it conflicts with {labels}, which has landed"),
            _ => format!("it conflicts with {labels}, which have landed"),
        };
        rejection.detail =
            if rejection.detail.is_empty() { conflict } else { format!("{conflict}; {}", rejection.detail) };
        Ok(rejection)
    }
}

fn overlaps(changed: &BTreeSet<String>, files: &[String]) -> bool {
    files.iter().any(|file| {
        changed.contains(file)
            || changed.iter().any(|path| path.strip_prefix(file.as_str()).is_some_and(|rest| rest.starts_with('/')))
    })
}
