//! Builds a train: entries replayed in order on a base. No file is touched for it.

mod unlanded;

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use super::landed::Landed;
use super::regenerate::{Regenerated, Regeneration, RegenerationKey};
use super::replay::{Arrival, Halt, Replay, Replayed, Unlanded};
use crate::config::Policy;
use crate::error::{Error, GitError, Result};
use crate::git::{Committer, Fault, Graph, Merger};
use crate::model::{BranchName, CommitId, Entry, EntryId, Landing, Reason, Rejection};
use crate::process::Limit;
use crate::project::Project;
use crate::text::some_of;

/// One entry, replayed.
#[derive(Debug)]
pub struct ReplayedCar {
    pub landing: Landing,
    pub branch: BranchName,
    pub changed: BTreeSet<String>,
    /// For a merge of main that lands as it is: the files that only main has changed.
    pub taken_from_main: BTreeSet<String>,
    /// The author's commits that it stands for.
    sources: Vec<CommitId>,
}

impl ReplayedCar {
    /// The changed files that its author answers for.
    pub fn own_changes(&self) -> impl Iterator<Item = &String> {
        self.changed.difference(&self.taken_from_main)
    }
}

#[derive(Debug, Clone)]
pub struct Train {
    pub base: CommitId,
    pub cars: Vec<Rc<ReplayedCar>>,
}

impl Train {
    pub fn tip(&self) -> &CommitId {
        self.cars.last().map_or(&self.base, |car| &car.landing.commit)
    }

    pub fn landings(&self) -> Vec<Landing> {
        self.cars.iter().map(|car| car.landing.clone()).collect()
    }
}

/// The first car of a train that could not be replayed.
#[derive(Debug)]
pub struct NotAssembled {
    pub car: EntryId,
    pub problem: Problem,
}

/// Why a car could not be replayed.
#[derive(Debug)]
pub enum Problem {
    /// It would be rejected for this. The rejection's `with` names the cars ahead that change the conflicting files.
    Rejected(Rejection),
    /// This has to run first, and its result be given to `keep_regenerated`.
    NeedsRegeneration(Regeneration),
    /// A merge driver or a regenerate command that it needs does not work just now.
    OutOfOrder(Error),
}

pub struct Assembler<'a> {
    project: &'a Project,
    policy: Policy,
    merger: Merger<'a>,
    committer: OnceCell<Committer<'a>>,
    regenerated: HashMap<RegenerationKey, Regenerated>,
    /// The commits of the heads in `walked` that lie beyond `graph_base`.
    graph: Graph,
    graph_base: Option<CommitId>,
    walked: HashSet<CommitId>,
    /// The same car on the same tip is the same commit, so a gated train is published as it was gated.
    replayed: HashMap<(CommitId, EntryId), Rc<ReplayedCar>>,
    /// The commits in which no flaw was found.
    sound: HashSet<CommitId>,
}

impl<'a> Assembler<'a> {
    pub fn new(project: &'a Project, policy: &Policy) -> Self {
        Self {
            project,
            policy: policy.clone(),
            merger: Merger::new(&project.repo),
            committer: OnceCell::new(),
            regenerated: HashMap::new(),
            graph: Graph::default(),
            graph_base: None,
            walked: HashSet::new(),
            replayed: HashMap::new(),
            sound: HashSet::new(),
        }
    }

    /// Replays the entries in order on `base`. This runs none of the project's commands but merge drivers.
    pub fn build(
        &mut self,
        base: &CommitId,
        entries: &[&Entry],
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Result<Train, NotAssembled>> {
        let mut train = Train { base: base.clone(), cars: Vec::new() };
        let landed = Landed::on(self.project, base);
        for (position, entry) in entries.iter().enumerate() {
            let key = (train.tip().clone(), entry.id);
            if !self.replayed.contains_key(&key) {
                let _span = tracing::info_span!("replay", entry = %entry.id, onto = %train.tip()).entered();
                let walked = self.walk(base, &entries[position..]).map_err(Halt::from);
                let problem = match walked.and_then(|()| self.replay_car(&train, &landed, entry, should_stop)) {
                    Ok(Ok(replayed_car)) => {
                        tracing::info!(commit = %replayed_car.landing.commit, note = replayed_car.landing.note, "replayed");
                        self.replayed.insert(key.clone(), Rc::new(replayed_car));
                        None
                    }
                    Ok(Err(rejection)) => Some(Problem::Rejected(rejection)),
                    Err(halt) => Some(self.problem_of(halt, base, entry)?),
                };
                if let Some(problem) = problem {
                    return Ok(Err(NotAssembled { car: entry.id, problem }));
                }
            }
            train.cars.extend(self.replayed.get(&key).cloned());
        }
        Ok(Ok(train))
    }

    /// Like `build` for one entry, but it runs whatever regenerations that takes.
    pub(super) fn build_alone(
        &mut self,
        base: &CommitId,
        entry: &Entry,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Result<Train, Rejection>> {
        loop {
            match self.build(base, &[entry], should_stop)?.map_err(|failure| failure.problem) {
                Ok(train) => return Ok(Ok(train)),
                Err(Problem::Rejected(rejection)) => return Ok(Err(rejection)),
                Err(Problem::OutOfOrder(error)) => return Err(error),
                Err(Problem::NeedsRegeneration(regeneration)) => {
                    let result = regeneration.run(self.project, &self.policy, &[], None, should_stop)?;
                    self.keep_regenerated(regeneration, result);
                }
            }
        }
    }

    /// The part of an entry that `build` replays when the entry rides alone.
    pub(super) fn unlanded_part(&mut self, base: &CommitId, entry: &Entry) -> Result<Unlanded> {
        self.walk(base, &[entry])?;
        let (train, sources) = (Train { base: base.clone(), cars: Vec::new() }, self.graph.reachable_from(&entry.head));
        let landed = Landed::on(self.project, base);
        let mut unlanded = self.unlanded(&train, &landed, entry, &sources)?.unwrap_or_default();
        self.leave_out_copies_of_removed(entry, &mut unlanded)?;
        self.leave_out_copies_of_taken_out(&landed, entry, &mut unlanded)?;
        Ok(unlanded)
    }

    /// Takes the result of a regeneration that `build` asked for.
    pub(super) fn keep_regenerated(&mut self, regeneration: Regeneration, result: Regenerated) {
        self.regenerated.insert(regeneration.key().clone(), result);
    }

    /// Fails if what halted the replay would halt any other car's too.
    fn problem_of(&mut self, halt: Halt, base: &CommitId, entry: &Entry) -> Result<Problem> {
        let out_of_order =
            |error: Error| Problem::OutOfOrder(Error::Replaying { entry: entry.reference(), source: Box::new(error) });
        Ok(match halt {
            Halt::Git(Fault::Input(words)) => Problem::Rejected(Rejection::new(Reason::Unreplayable, words)),
            Halt::Git(Fault::Machine(error)) => Problem::Rejected(self.blame_for(error, base, entry)?),
            Halt::Git(Fault::Driver(error)) => out_of_order(error),
            // An outage is told once, and the next attempt runs the commands again.
            Halt::NotRegenerated(regeneration) => match self.regenerated.remove(regeneration.key()) {
                Some(Regenerated::OutOfOrder(error)) => out_of_order(error),
                _ => Problem::NeedsRegeneration(*regeneration),
            },
        })
    }

    /// Makes this entry's own head the result of building it on `base`, as for a merge of `main` that must land as it is.
    pub(super) fn keep_as_it_is(&mut self, base: &CommitId, main: &CommitId, entry: &Entry) -> Result<()> {
        let note = Some("it merges main and staging, so it landed as it is".into());
        let landing = Landing {
            entry: entry.id,
            on: base.clone(),
            commit: entry.head.clone(),
            brings: Vec::new(),
            rewritten: Vec::new(),
            resolved: Vec::new(),
            note,
        };
        let changed = self.project.repo.changed_paths(base, &entry.head)?;
        let repo = &self.project.repo;
        let fork = repo.merge_base(base, main)?.unwrap_or_else(|| base.clone());
        let as_on_main = &changed - &repo.changed_paths(main, &entry.head)?;
        let taken_from_main = &as_on_main - &repo.changed_paths(&fork, base)?;
        let replayed_car =
            ReplayedCar { landing, branch: entry.branch.clone(), changed, taken_from_main, sources: Vec::new() };
        self.replayed.insert((base.clone(), entry.id), Rc::new(replayed_car));
        Ok(())
    }

    /// A failure is the branch's only if one of its own objects is missing.
    fn blame_for(&self, error: Error, base: &CommitId, entry: &Entry) -> Result<Rejection> {
        match self.project.repo.missing_object(&entry.head, base) {
            Ok(Some(words))
                if error.is_git_failure() || matches!(error, Error::Git(GitError::MissingObject { .. })) =>
            {
                Ok(Rejection::new(
                    Reason::Unreplayable,
                    format!("an object of the branch is missing or damaged ({words})"),
                ))
            }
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

    fn replay_car(
        &mut self,
        train: &Train,
        landed: &Landed<'_>,
        entry: &Entry,
        should_stop: &dyn Fn() -> bool,
    ) -> Result<Result<ReplayedCar, Rejection>, Halt> {
        let (repo, tip) = (&self.project.repo, train.tip());
        let sources = self.graph.reachable_from(&entry.head);
        let unlanded = match entry.reverts.map(|_| repo.commit(&entry.head)).transpose()? {
            None => self.unlanded(train, landed, entry, &sources)?,
            Some(revert) if revert.parents.first().map_or(Ok(false), |undone| repo.is_ancestor(undone, tip))? => {
                Some(Unlanded { commits: vec![entry.head.clone()], ..Unlanded::default() })
            }
            Some(_) => return Ok(Err(Rejection::new(Reason::Unreplayable, "what it reverts is no longer on staging"))),
        };
        let Some(mut unlanded) = unlanded else {
            let shallow = if repo.is_shallow() { " in this shallow clone (git fetch --unshallow)" } else { "" };
            return Ok(Err(Rejection::new(
                Reason::Unreplayable,
                format!("its history is unrelated to staging's{shallow}"),
            )));
        };
        if let Some(rejection) = self.leave_out_copies_of_removed(entry, &mut unlanded)? {
            return Ok(Err(rejection));
        }
        let note_on_taken_out = self.leave_out_copies_of_taken_out(landed, entry, &mut unlanded)?;
        // A backport, or an entry of the old staging, has others' commits below its own, and does not stand for those.
        let sources = if entry.starts_at_fork() { unlanded.commits.clone() } else { sources };
        // A repair also stands for the commits that it has replaced, so nothing stacked on those brings them again.
        let repaired = self.project.store.commits_repaired_by(entry.lands_again.unwrap_or(entry.id))?;
        let sources = [sources, repaired.clone()].concat();
        self.check_commits(&unlanded.commits)?;
        let mut replayed = if unlanded.commits.is_empty() {
            self.check_not_reverted(landed, entry)?;
            Replayed::At(Arrival::already_at(tip))
        } else {
            let is_withdrawn =
                || entry.state.is_open() && self.project.store.entry(entry.id).is_ok_and(|now| !now.state.is_open());
            let should_stop = || should_stop() || is_withdrawn();
            let limit = Limit::for_git(self.policy.gate.timeout.map(|limit| limit.0), &should_stop);
            let replay = Replay {
                project: self.project,
                policy: &self.policy,
                merger: &self.merger.within(limit),
                committer: self.committer()?,
                regenerated: &self.regenerated,
                regeneration_failure: None,
                has_regenerated: false,
                resolved: None,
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
            Replayed::At(Arrival { tip: commit, mut notes, rewritten, resolved }) => {
                let changed = self.changed_paths(tip, &commit, entry)?;
                if let Some(old) = self.project.store.reverted_among(&unlanded.commits)?
                    && old.branch != entry.branch
                    && commit != *tip
                {
                    notes.push(format!("it brings back {}, which was reverted", old.label()));
                }
                notes.extend(note_on_taken_out);
                if unlanded.has_removed_commits {
                    notes.push(
                        "it was replayed without the commits that were removed from main; land sync drops them".into(),
                    );
                }
                let note = if notes.is_empty() { None } else { Some(notes.join("; ")) };
                let landing = Landing {
                    entry: entry.id,
                    on: tip.clone(),
                    commit,
                    brings: [unlanded.commits, repaired].concat(),
                    rewritten,
                    resolved,
                    note,
                };
                Ok(Ok(ReplayedCar {
                    landing,
                    branch: entry.branch.clone(),
                    changed,
                    taken_from_main: BTreeSet::new(),
                    sources,
                }))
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
                return Err(Error::from(GitError::MissingObject { id: file.id }).into());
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
                && let Some(landed) = other.landed()
                && overlaps(&repo.changed_paths(&landed.on, &commit)?, &rejection.files)
            {
                others.push(other);
            }
        }
        rejection.with = others.iter().map(|other| other.id).collect();
        let labels = some_of(&others.iter().map(Entry::label).collect::<Vec<_>>());
        let conflict = match others.len() {
            0 => format!("it conflicts with {}", self.policy.target.staging),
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
