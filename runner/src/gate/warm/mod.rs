//! What a slot carries from one run to the next, so that it is warm and yet gives a clean checkout's verdict.
//!
//! Three things stay: what `gate.keep` names, installed dependencies while their inputs are unchanged,
//! and caches that track their own inputs. `kinds` lists the last two.

mod cargo;
mod clock;
mod installed;
mod kinds;
mod listing;
mod survey;

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use self::kinds::MANIFESTS;
use self::listing::Listing;
use self::survey::{Rules, Survey};
use super::job::Job;
use super::slot::{Slot, note};
use super::tampering::changed_files;
use super::tree::remove_folder;
use crate::error::Result;
use crate::git::Repo;
use crate::model::CommitId;
use crate::text::sha256_hex;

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
    /// All that it `made` stays. That holds copies of the tracked files in `copied`.
    Installed { made: Vec<String>, copied: BTreeSet<String> },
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
}

impl<'a> SweptSlot<'a> {
    /// Removes what earlier runs left in a slot that has just been checked out. `copies` stay.
    pub(super) fn sweep(repo: &Repo, slot: &'a Slot<'a>, job: &'a Job, copies: &'a [String]) -> Result<Self> {
        let root = &slot.work_tree;
        let listing = Listing::of(&slot.checkout()?)?;
        let inputs = inputs_digest(job, &listing);
        let last = Record::of(slot);
        // Git may have pruned the last candidate. Then nothing is known of what it left.
        let changed = last.as_ref().and_then(|last| repo.changed_paths(&last.commit, &job.commit).ok());

        let mut rules = Rules { keep: &job.keep, copies, keeps_dependencies: true, keeps_caches: true };
        let mut survey = Survey::of(root, &listing, &rules);
        let mut setup = Setup::Unfinished;
        if let (Some(last), Some(changed)) = (last, &changed) {
            let is_half_installed = job.setup.is_some() && matches!(last.setup, Setup::Unfinished);
            let has_old_copy = matches!(&last.setup, Setup::Installed { copied, .. } if !copied.is_disjoint(changed));
            rules.keeps_dependencies = last.inputs == inputs
                && !is_half_installed
                && !has_old_copy
                && !installed::copies_any_of(changed, root, &listing, &survey.kept);
            rules.keeps_caches = !has_link(changed, root);
            if rules.keeps_dependencies {
                setup = last.setup;
            }
        } else {
            rules.keeps_dependencies = false;
            rules.keeps_caches = false;
        }
        if !rules.keeps_dependencies || !rules.keeps_caches {
            survey = Survey::of(root, &listing, &rules);
        }

        let outdated = cargo::outdated_script_outputs(root, &listing, &survey.kept, &changed.unwrap_or_default());
        for path in survey.leftovers.iter().chain(&outdated) {
            remove_folder(&root.join(path))?;
        }
        let record = Record { commit: job.commit.clone(), inputs, setup };
        record.save(slot)?;
        Ok(Self { slot, job, copies, record })
    }

    /// Whether all that the set-up would make is there already.
    pub(super) fn is_set_up(&self) -> bool {
        match &self.record.setup {
            Setup::Unfinished | Setup::Builds => false,
            Setup::Installed { made, .. } => {
                made.iter().all(|path| self.slot.work_tree.join(path).symlink_metadata().is_ok())
            }
        }
    }

    pub(super) fn start_setup(&mut self) -> Result<()> {
        self.record.setup = Setup::Unfinished;
        self.record.save(self.slot)
    }

    /// Notes that the set-up has passed. Returns what it made that the next run will not find.
    pub(super) fn finish_setup(&mut self) -> Result<Vec<String>> {
        let checkout = self.slot.checkout()?;
        let rules = Rules { keep: &self.job.keep, copies: self.copies, keeps_dependencies: true, keeps_caches: true };
        let listing = Listing::of(&checkout)?;
        let survey = Survey::of(&self.slot.work_tree, &listing, &rules);
        let needed = survey.leftovers.iter().filter(|path| !path.ends_with(kinds::MADE_ON_DEMAND));
        let mut built: Vec<String> = needed.map(|path| path.to_string_lossy().into_owned()).collect();
        if !self.job.may_modify.is_empty() {
            built.extend(changed_files(&checkout, &self.job.commit, &MANIFESTS)?);
        }
        self.record.setup = if built.is_empty() {
            let dependencies = survey.kept.iter().filter(|path| !self.job.keep.matches(&path.to_string_lossy()));
            Setup::Installed {
                made: survey.kept.iter().map(|path| path.to_string_lossy().into_owned()).collect(),
                copied: installed::copied_files(&self.slot.work_tree, &listing, dependencies),
            }
        } else {
            Setup::Builds
        };
        self.record.save(self.slot)?;
        Ok(built)
    }
}

fn inputs_digest(job: &Job, listing: &Listing) -> String {
    let is_input = |path: &str| job.setup_inputs.matches(path) || MANIFESTS.matches(path);
    let files: Vec<_> = listing.tracked.iter().filter(|(path, _)| is_input(path)).collect();
    sha256_hex(serde_json::json!([job.setup, job.env, job.keep, files]).to_string())
}

/// Tools take a link's time from the file behind it, so a link that now leads to an older file looks unchanged.
fn has_link(changed: &BTreeSet<String>, root: &Path) -> bool {
    changed.iter().any(|path| root.join(path).is_symlink())
}
