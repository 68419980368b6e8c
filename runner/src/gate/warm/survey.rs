//! Sorts a slot's untracked files into those that stay and those that go. It changes nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::cargo;
use super::kinds::{Kind, is_real_folder, tool_caches};
use super::listing::Listing;
use crate::config::Globs;
use crate::folder::entries_of;

pub(super) struct Rules<'a> {
    pub keep: &'a Globs,
    /// The files of `worktree.copy`.
    pub copies: &'a [String],
    pub keeps_dependencies: bool,
    pub keeps_caches: bool,
}

/// Paths are from the slot's root, and a folder stands for all that is in it. A kept folder may hold leftovers.
#[derive(Default)]
pub(super) struct Survey {
    pub kept: Vec<PathBuf>,
    pub leftovers: Vec<PathBuf>,
}

impl Survey {
    pub(super) fn of(root: &Path, listing: &Listing, rules: &Rules<'_>) -> Self {
        let copies = rules.copies.iter().map(Path::new).collect();
        let mut walk = Walk { root, rules, copies, found: Self::default() };
        for path in &listing.untracked {
            walk.visit(&root.join(path), 0);
        }
        walk.found
    }
}

/// A depth at which nothing is taken for dependencies or a cache.
const TOO_DEEP: usize = 2;

struct Walk<'a> {
    root: &'a Path,
    rules: &'a Rules<'a>,
    copies: HashSet<&'a Path>,
    found: Survey,
}

impl Walk<'_> {
    /// Returns whether any of it stays. `depth` counts the untracked folders above it.
    fn visit(&mut self, full: &Path, depth: usize) -> bool {
        let path = self.relative(full);
        if self.copies.contains(path.as_path()) {
            return true;
        }
        let kind = Kind::of(full, depth);
        let may_stay = match kind {
            Some(Kind::NodeModules | Kind::Installed) => self.rules.keeps_dependencies,
            Some(Kind::CargoTarget | Kind::Cache) => self.rules.keeps_caches,
            None => false,
        };
        if may_stay || self.rules.keep.matches(&path.to_string_lossy()) {
            self.found.kept.push(path);
            if is_real_folder(full) {
                self.visit_kept_folder(full, kind);
            }
            return true;
        }

        let leftovers_before = self.found.leftovers.len();
        let mut stays = false;
        let can_hold_more = depth == 0 || !self.rules.keep.is_empty() || !self.copies.is_empty();
        if can_hold_more && is_real_folder(full) {
            // Half of a repository, or of an installation, is worse than none.
            let goes_as_a_whole = kind.is_some() || full.join(".git").exists();
            for entry in entries_of(full) {
                stays |= self.visit(&entry, if goes_as_a_whole { TOO_DEEP } else { depth + 1 });
            }
        }
        if !stays {
            self.found.leftovers.truncate(leftovers_before);
            self.found.leftovers.push(path);
        }
        stays
    }

    fn visit_kept_folder(&mut self, folder: &Path, kind: Option<Kind>) {
        let strangers = match kind {
            Some(Kind::NodeModules) => tool_caches(folder),
            Some(Kind::CargoTarget) => {
                let contents = cargo::Contents::of(folder);
                // These go even under `gate.keep`, since cargo puts them back at no cost.
                for program in contents.programs {
                    self.found.leftovers.push(self.relative(&program));
                }
                contents.strangers
            }
            _ => Vec::new(),
        };
        for stranger in strangers {
            if !self.rules.keep.matches(&self.relative(&stranger).to_string_lossy()) {
                self.visit(&stranger, TOO_DEEP);
            }
        }
    }

    fn relative(&self, full: &Path) -> PathBuf {
        full.strip_prefix(self.root).unwrap_or(full).to_owned()
    }
}
