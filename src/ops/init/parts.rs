//! The parts of a project: one for each language in a folder, unless a part above it tests that too.

use std::collections::BTreeSet;

use land_runner::config::{CommandLine, Framework};
use land_runner::gate::framework_of;

use super::ecosystems::{Covers, ECOSYSTEMS, Ecosystem, JAVASCRIPT, Results, TASK_RUNNERS};
use super::folder::Folder;
use super::javascript;

/// Parts are looked for down to `packages/api`.
const DEEPEST: usize = 2;

/// A project in one of these is a sample, a helper or somebody else's.
const NOT_PARTS: &str = "bench benches benchmark benchmarks demo demos deps doc docs e2e example examples extern \
                         external fixtures fuzz node_modules playground sample samples spec template templates test \
                         testdata tests third-party third_party thirdparty vendor vendored";

/// Its methods give commands and globs that start from the repository's root.
pub(super) struct Part<'a> {
    pub folder: Folder<'a>,
    pub ecosystem: &'static Ecosystem,
    /// The command in its own folder, if it has tests.
    pub test: Option<String>,
}

/// Those at the root come first.
pub(super) fn parts_of<'a>(root: &Folder<'a>) -> Vec<Part<'a>> {
    let mut parts = parts_in(root);
    if parts.iter().all(|part| part.test.is_none()) {
        parts.extend(TASK_RUNNERS.iter().map(|runner| Part::new(root, runner)).find(|part| part.test.is_some()));
    }
    for path in folders_in(root) {
        let mut found = parts_in(&root.inside(path));
        found.retain(|part| !parts.iter().any(|above| above.covers(part)));
        parts.extend(found);
    }
    parts.retain(|part| part.test.is_some() || (part.folder.is_root() && part.ecosystem.language == JAVASCRIPT));
    parts
}

fn parts_in<'a>(folder: &Folder<'a>) -> Vec<Part<'a>> {
    let mut languages = BTreeSet::new();
    let fitting = ECOSYSTEMS.iter().filter(|ecosystem| ecosystem.fits.is_in(folder));
    fitting.filter(|ecosystem| languages.insert(ecosystem.language)).map(|found| Part::new(folder, found)).collect()
}

/// The folders that may hold a part, each before those in it.
fn folders_in<'a>(root: &Folder<'a>) -> BTreeSet<&'a str> {
    let may_be_part = |name: &str| {
        !name.starts_with(['.', '_', '-']) && !NOT_PARTS.split(' ').any(|other| name.eq_ignore_ascii_case(other))
    };
    let mut folders = BTreeSet::from_iter(root.files().filter_map(|path| Some(path.rsplit_once('/')?.0)));
    folders.retain(|path| path.split('/').count() <= DEEPEST && path.split('/').all(may_be_part));
    folders
}

impl<'a> Part<'a> {
    fn new(folder: &Folder<'a>, ecosystem: &'static Ecosystem) -> Self {
        let test = ecosystem.test.for_folder(folder).filter(|_| ecosystem.has_tests.is_in(folder));
        Self { folder: folder.clone(), ecosystem, test }
    }

    fn covers(&self, other: &Self) -> bool {
        let is_covered = || match self.ecosystem.covers {
            Covers::All => true,
            Covers::Members(sign) => self.test.is_some() && sign.is_in(&self.folder) && other.lock_files().is_empty(),
            Covers::None => false,
        };
        self.ecosystem.language == other.ecosystem.language && self.folder.is_above(&other.folder) && is_covered()
    }

    /// `python`, or `web-javascript`.
    pub(super) fn name(&self) -> String {
        let language = self.ecosystem.language;
        if self.folder.is_root() { language.into() } else { format!("{}-{language}", self.folder.path()) }
    }

    pub(super) fn framework(&self) -> Option<Framework> {
        match self.ecosystem.results {
            Results::Framework(framework) => Some(framework),
            // Each package manager hands a script its arguments as npm does.
            Results::OfTestScript => {
                framework_of(&CommandLine::Shell("npm test".into()), javascript::test_script(&self.folder).as_deref())
            }
            Results::Junit(_) | Results::NeedNoKey => None,
        }
    }

    pub(super) fn report(&self) -> Option<String> {
        let Results::Junit(glob) = self.ecosystem.results else { return None };
        Some(self.folder.glob_from_root(glob))
    }

    /// It leaves the shell where it was, so that another can follow.
    pub(super) fn setup(&self) -> Option<String> {
        let setup = self.folder.command_from_root(&self.ecosystem.setup.for_folder(&self.folder)?);
        Some(if self.folder.is_root() { setup } else { format!("({setup})") })
    }

    pub(super) fn setup_inputs(&self) -> Vec<String> {
        self.matching(self.ecosystem.setup_inputs)
    }

    pub(super) fn may_modify(&self) -> Vec<String> {
        self.matching(self.ecosystem.may_modify)
    }

    pub(super) fn keep(&self) -> Vec<String> {
        (self.ecosystem.keep)(&self.folder).iter().map(|glob| self.folder.glob_from_root(glob)).collect()
    }

    pub(super) fn could_keep(&self) -> Vec<String> {
        self.ecosystem.could_keep.iter().map(|glob| self.folder.glob_from_root(glob)).collect()
    }

    pub(super) fn lock_files(&self) -> Vec<String> {
        self.matching(self.ecosystem.lock_files)
    }

    pub(super) fn relock(&self) -> Option<String> {
        Some(self.folder.command_from_root(&self.ecosystem.relock.for_folder(&self.folder)?))
    }

    fn matching(&self, globs: &[&str]) -> Vec<String> {
        globs.iter().filter(|glob| self.folder.has_match(glob)).map(|glob| self.folder.glob_from_root(glob)).collect()
    }
}
