//! Builds a train: entries replayed in order on a base. No file is touched for it.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::landed::Landed;
use super::regenerate::Regenerator;
use super::replay::{Arrival, Replay, Replayed, Unlanded};
use crate::config::Policy;
use crate::error::{Error, Result};
use crate::git::{Committer, Fault, Graph, Merger};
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
    /// The commits in which no flaw was found.
    sound: HashSet<CommitId>,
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
            sound: HashSet::new(),
        }
    }

    /// Where a merge driver cannot run, every entry that needs it is noted in the store before the
    /// error is given, so that the next lineup lets the others go first.
    pub fn build(&mut self, base: &CommitId, entries: &[&Entry]) -> Result<Result<Train, Derailment>> {
        let mut train = Train { base: base.clone(), cars: Vec::new() };
        let landed = Landed::on(self.project, base);
        let mut driver_error = None;
        for (position, entry) in entries.iter().enumerate() {
            let key = (train.tip().clone(), entry.id);
            if !self.coupled.contains_key(&key) {
                let walked = self.walk(base, &entries[position..]).map_err(Fault::from);
                let rejection = match walked.and_then(|()| self.couple(&train, &landed, entry)) {
                    Ok(Ok(coupled)) => {
                        self.coupled.insert(key.clone(), Rc::new(coupled));
                        None
                    }
                    Ok(Err(rejection)) => Some(rejection),
                    Err(Fault::Input(words)) => Some(Rejection::new(Reason::Unreplayable, words)),
                    Err(Fault::Machine(error)) => Some(self.blame_for(error, base, entry)?),
                    Err(Fault::Driver(error)) => {
                        self.project.store.write(|tx| tx.note_stall(entry, &error.message))?;
                        driver_error.get_or_insert(Error { message: format!("{}: {error}", entry.label()), ..error });
                        None
                    }
                };
                if let Some(rejection) = rejection.filter(|_| driver_error.is_none()) {
                    return Ok(Err(Derailment { car: entry.id, rejection }));
                }
            }
            train.cars.extend(self.coupled.get(&key).cloned());
        }
        driver_error.map_or(Ok(Ok(train)), Err)
    }

    /// Makes this entry's own head the result of building it on `base`, as for a merge that must land as it is.
    pub(super) fn keep_as_it_is(&mut self, base: &CommitId, entry: &Entry) -> Result<()> {
        let note = Some("it merges main and staging, so it landed as it is".into());
        let landing = Landing {
            entry: entry.id,
            on: base.clone(),
            commit: entry.head.clone(),
            brings: Vec::new(),
            rewritten: Vec::new(),
            note,
        };
        let changed = self.project.repo.changed_paths(base, &entry.head)?;
        let coupled = Coupled { landing, branch: entry.branch.clone(), changed, sources: Vec::new() };
        self.coupled.insert((base.clone(), entry.id), Rc::new(coupled));
        Ok(())
    }

    /// A failure is the branch's only if one of its own objects is missing.
    fn blame_for(&self, error: Error, base: &CommitId, entry: &Entry) -> Result<Rejection> {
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

    fn couple(
        &mut self,
        train: &Train,
        landed: &Landed<'_>,
        entry: &Entry,
    ) -> Result<Result<Coupled, Rejection>, Fault> {
        let (repo, tip) = (&self.project.repo, train.tip());
        let sources = self.graph.reachable_from(&entry.head);
        let unlanded = match entry.reverts.map(|_| repo.commit(&entry.head)).transpose()? {
            None => self.unlanded(train, landed, &sources)?,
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
        self.check_commits(&unlanded.commits)?;
        let mut replayed = if unlanded.commits.is_empty() {
            self.check_not_reverted(landed, entry)?;
            Replayed::At(Arrival::already_at(tip))
        } else {
            let replay = Replay {
                project: self.project,
                policy: self.policy,
                merger: &self.merger,
                committer: self.committer()?,
                regenerator: &self.regenerator,
                entry,
                unlanded: &unlanded,
                notes: Vec::new(),
                remarks: Vec::new(),
            };
            replay.onto(tip)?
        };
        if let Replayed::At(arrival) = &replayed
            && let Some([one, other]) = repo.case_clash(tip, &arrival.tip)?
        {
            let note = format!("{one} and {other} differ only in case, which this disk ignores, so rename one");
            replayed = Replayed::Conflict { files: vec![one, other], note };
        }
        match replayed {
            Replayed::At(Arrival { tip: commit, mut notes, rewritten }) => {
                let changed = self.changed_paths(tip, &commit, entry)?;
                if let Some(old) = self.project.store.reverted_among(&unlanded.commits)?
                    && old.branch != entry.branch
                    && commit != *tip
                {
                    notes.push(format!("it brings back {}, which was reverted", old.label()));
                }
                let note = if notes.is_empty() { None } else { Some(notes.join("; ")) };
                let landing =
                    Landing { entry: entry.id, on: tip.clone(), commit, brings: unlanded.commits, rewritten, note };
                Ok(Ok(Coupled { landing, branch: entry.branch.clone(), changed, sources }))
            }
            Replayed::Conflict { files, note } => {
                let involved = train.cars.iter().filter(|car| overlaps(&car.changed, &files));
                let with = involved.map(|car| car.landing.entry).collect();
                Ok(Err(Rejection { files, with, ..Rejection::new(Reason::Conflict, note) }))
            }
        }
    }

    fn check_commits(&mut self, commits: &[CommitId]) -> Result<(), Fault> {
        for commit in commits {
            if !self.sound.contains(commit)
                && let Some(flaw) = self.project.repo.flaw_in(commit)?
            {
                return Err(Fault::Input(format!("its commit {} {flaw}", commit.short())));
            }
            self.sound.insert(commit.clone());
        }
        Ok(())
    }

    /// A head in staging's history has nothing to replay, yet its change may have been reverted.
    fn check_not_reverted(&self, landed: &Landed<'_>, entry: &Entry) -> Result<(), Fault> {
        if landed.has_commit(&entry.head)? {
            return Ok(());
        }
        for earlier in self.project.store.entries_that_brought(&entry.head)? {
            if earlier.reverts.is_none()
                && let Some(Entry { id, .. }) = landed.revert_of(&earlier)?
            {
                let fate = format!("its commits landed with {} and were reverted", earlier.label());
                return Err(Fault::Input(format!("{fate}; to bring them back: land revert '#{id}'")));
            }
        }
        Ok(())
    }

    fn committer(&self) -> Result<&Committer<'a>> {
        match self.committer.get() {
            Some(committer) => Ok(committer),
            None => Committer::new(&self.project.repo).map(|committer| self.committer.get_or_init(|| committer)),
        }
    }

    /// Also makes sure that others can get what is new, which a merge of trees never looks at.
    fn changed_paths(&self, old: &CommitId, new: &CommitId, entry: &Entry) -> Result<BTreeSet<String>, Fault> {
        let repo = &self.project.repo;
        let tree = repo.tree_of(new)?;
        let changes = repo.changes(Some(&repo.tree_of(old)?), &tree)?;
        let mut new_links = Vec::new();
        for change in &changes {
            let Some(file) = change.new else { continue };
            if file.mode.is_commit() {
                if change.old.is_none_or(|old| !old.mode.is_commit()) {
                    new_links.push(change.path.to_string());
                }
            } else if !repo.has_object(&file.id.to_string())? {
                return Err(Error::internal("missing_object", format!("git cannot find the object {}", file.id)).into());
            }
        }
        if !new_links.is_empty() && entry.reverts.is_none() {
            let submodules = repo.submodule_paths(&tree)?;
            if let Some(path) = new_links.iter().find(|path| !submodules.contains(path)) {
                return Err(Fault::Input(format!(
                    "{path} is a repository of its own that .gitmodules does not list, so nobody else would get its \
                     files; take it out with git rm --cached, then commit its files or add it as a submodule"
                )));
            }
        }
        Ok(changes.iter().map(|change| change.path.to_string()).collect())
    }

    /// `None` if the commits share no history with the base.
    fn unlanded(&self, train: &Train, landed: &Landed<'_>, sources: &[CommitId]) -> Result<Option<Unlanded>> {
        let (mut covered, mut unlanded) =
            (HashSet::new(), Unlanded { commits: Vec::new(), landed_heads: Vec::new(), has_merges: false });
        let mut is_related = sources.is_empty();
        for commit in sources.iter().rev() {
            let parents = self.graph.parents(commit).unwrap_or_default().to_vec();
            is_related |= parents.iter().any(|parent| !self.graph.contains(parent));
            if covered.contains(commit) {
                covered.extend(parents);
            } else if train.cars.iter().any(|car| car.sources.contains(commit)) || landed.has_commit(commit)? {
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
