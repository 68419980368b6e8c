//! What a slot carries from one run to the next, so that it is warm and yet gives a clean checkout's verdict.
//!
//! Three things stay: what `gate.keep` names, installed dependencies while their inputs are unchanged,
//! and caches that track their own inputs. `kinds` lists the last two.

mod cargo;
mod clock;
mod git_changes;
mod inputs;
mod installed;
mod inventory;
mod kinds;
mod listing;
mod survey;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::git_changes::{GitChanges, settings_of};
use self::inventory::Inventory;
use self::kinds::MANIFESTS;
use self::listing::Listing;
use self::survey::{Dependencies, Rules, Survey};
use super::job::Job;
use super::slot::{Slot, note};
use super::tampering::changed_files;
use super::tree::remove_folder;
use crate::error::Result;
use crate::git::{ConfigEntry, Repo};
use crate::model::CommitId;
use crate::process::Limit;

pub(super) use clock::wait_until_changes_show;

/// The slot's note on how its ignored files came about.
#[derive(Serialize, Deserialize)]
struct Record {
    commit: CommitId,
    /// Stands for the set-up command and the files that decide what gets installed.
    inputs: String,
    setup: Setup,
}

#[derive(Serialize, Deserialize)]
enum Setup {
    /// There is none, or it has not passed yet.
    Unfinished,
    /// It built something that goes after each run, so it has to run each time.
    Builds,
    /// All that it `made` stays. That holds copies of the tracked files and folders in `copied`.
    Installed { made: Vec<String>, copied: BTreeSet<String>, git: GitChanges },
}

impl Record {
    fn of(slot: &Slot<'_>) -> Option<Self> {
        serde_json::from_str(&slot.note(note::SETUP)?).ok()
    }

    fn save(&self, slot: &Slot<'_>) -> Result<()> {
        slot.set_note(note::SETUP, &serde_json::json!(self).to_string())
    }
}

/// A slot that holds the job's files, and nothing else that could change its verdict.
pub(super) struct SweptSlot<'a> {
    slot: &'a Slot<'a>,
    job: &'a Job,
    copies: &'a [String],
    record: Record,
    /// The index as it was checked out.
    tracked: BTreeMap<String, String>,
}

/// A set-up that is under way.
pub(super) struct StartedSetup {
    git_settings_before: Vec<ConfigEntry>,
}

impl<'a> SweptSlot<'a> {
    /// Removes what earlier runs left in a slot that has just been checked out. `copies` stay.
    pub(super) fn sweep(repo: &Repo, slot: &'a Slot<'a>, job: &'a Job, copies: &'a [String]) -> Result<Self> {
        let root = &slot.work_tree;
        let listing = Listing::of(&slot.checkout()?)?;
        let inputs = inputs::digest(job, root, &listing);
        let last = Record::of(slot);
        // Git may have pruned the last candidate. Then nothing is known of what it left.
        let changed = last.as_ref().and_then(|last| repo.changed_paths(&last.commit, &job.commit).ok());

        let mut rules = Rules { keep: &job.keep, copies, dependencies: Dependencies::All, keeps_caches: true };
        let inventory = if job.setup.is_some() { Inventory::of(slot) } else { Some(Inventory::default()) };
        let mut additions = None;
        let mut setup = Setup::Unfinished;
        if let (Some(last), Some(changed), Some(inventory)) = (last, &changed, &inventory) {
            let is_half_installed = job.setup.is_some() && matches!(last.setup, Setup::Unfinished);
            let has_old_copy = matches!(&last.setup, Setup::Installed { copied, .. } if is_any_within(changed, copied));
            if last.inputs == inputs
                && !job.force_setup
                && !is_half_installed
                && !has_old_copy
                && !installed::copies_any_of(changed, root, &listing, &Survey::of(root, &listing, &rules).kept)
            {
                additions = inventory.additions(root, &rules);
            }
            if additions.is_some() {
                setup = last.setup;
            }
        }
        rules.dependencies = match (&inventory, &additions) {
            (Some(inventory), Some(added)) => Dependencies::Accounted { inventory, added },
            _ => Dependencies::None,
        };
        rules.keeps_caches = changed
            .as_ref()
            .is_some_and(|changed| !has_link(changed, root) && !cargo::has_module_twice(changed, &listing));
        let survey = Survey::of(root, &listing, &rules);

        let outdated = cargo::outdated_script_outputs(root, &listing, &survey.kept, &changed.unwrap_or_default());
        for path in survey.leftovers.iter().chain(&outdated) {
            remove_folder(&root.join(path))?;
        }
        let record = Record { commit: job.commit.clone(), inputs, setup };
        record.save(slot)?;
        Ok(Self { slot, job, copies, record, tracked: listing.tracked })
    }

    /// Leaves the slot as the set-up would, if all that it made is still there. Says whether it has.
    pub(super) fn reuse_setup(&self) -> Result<bool> {
        let Setup::Installed { made, git, .. } = &self.record.setup else { return Ok(false) };
        if made.iter().any(|path| self.slot.work_tree.join(path).symlink_metadata().is_err()) {
            return Ok(false);
        }
        git.put_back(self.slot)?;
        Ok(true)
    }

    pub(super) fn start_setup(&mut self) -> Result<StartedSetup> {
        self.record.setup = Setup::Unfinished;
        self.record.save(self.slot)?;
        Ok(StartedSetup { git_settings_before: settings_of(&self.slot.checkout()?)? })
    }

    /// Notes that the set-up has passed. Returns what it made that the next run will not find.
    pub(super) fn finish_setup(&mut self, started: &StartedSetup, limit: Limit<'_>) -> Result<Vec<String>> {
        let root = &self.slot.work_tree;
        let checkout = self.slot.checkout()?;
        let rules =
            Rules { keep: &self.job.keep, copies: self.copies, dependencies: Dependencies::All, keeps_caches: true };
        let listing = Listing::of(&checkout)?;
        let survey = Survey::of(root, &listing, &rules);
        let needed = survey.leftovers.iter().filter(|path| !path.ends_with(kinds::MADE_ON_DEMAND));
        let mut built: Vec<String> = needed.map(|path| path.to_string_lossy().into_owned()).collect();
        if !self.job.may_modify.is_empty() {
            built.extend(changed_files(&checkout, &self.job.commit, &MANIFESTS, limit)?);
        }
        let git = GitChanges::note(self.slot, &checkout, &started.git_settings_before)?;
        built.extend(git.not_covered(&checkout));
        if listing.tracked != self.tracked {
            built.push(".git/index".into());
        }
        Inventory::take(root, &survey.dependencies, &rules).save(self.slot)?;
        self.record.setup = if built.is_empty() {
            let dependencies = survey.kept.iter().filter(|path| !self.job.keep.matches(&path.to_string_lossy()));
            Setup::Installed {
                made: survey.kept.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
                copied: installed::copied_files(root, &listing, dependencies),
                git,
            }
        } else {
            Setup::Builds
        };
        self.record.save(self.slot)?;
        Ok(built)
    }
}

fn is_any_within(changed: &BTreeSet<String>, copied: &BTreeSet<String>) -> bool {
    let mut with_folders = changed.iter().flat_map(|path| Path::new(path).ancestors());
    with_folders.any(|path| copied.contains(&*path.to_string_lossy()))
}

/// Tools take a link's time from the file behind it, so a link that now leads to an older file looks unchanged.
fn has_link(changed: &BTreeSet<String>, root: &Path) -> bool {
    changed.iter().any(|path| root.join(path).is_symlink())
}
