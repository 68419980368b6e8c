//! Sorts a slot's untracked files into those that stay and those that go. It changes nothing.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::cargo;
use super::installed::false_packages;
use super::inventory::Inventory;
use super::kinds::{Kind, MANIFESTS, is_real_folder, tool_caches};
use super::listing::Listing;
use crate::config::Globs;
use crate::folder::entries_of;

pub(super) struct Rules<'a> {
    pub keep: &'a Globs,
    /// The files of `worktree.copy`.
    pub copies: &'a [String],
    pub dependencies: Dependencies<'a>,
    pub keeps_caches: bool,
}

/// Which installed dependencies stay.
#[derive(Clone, Copy)]
pub(super) enum Dependencies<'a> {
    None,
    /// The set-up has just made them.
    All,
    /// Those that the set-up made, less what was `added` to them; and those that a check installed for a manifest.
    Accounted {
        inventory: &'a Inventory,
        added: &'a [PathBuf],
    },
}

/// Paths are from the slot's root, and a folder stands for all that is in it. A kept folder may hold leftovers.
#[derive(Default)]
pub(super) struct Survey {
    pub kept: Vec<PathBuf>,
    /// Those of `kept` that stay as installed dependencies.
    pub dependencies: Vec<PathBuf>,
    pub leftovers: Vec<PathBuf>,
}

impl Survey {
    pub(super) fn of(root: &Path, listing: &Listing, rules: &Rules<'_>) -> Self {
        let copies = rules.copies.iter().map(Path::new).collect();
        let manifests = listing.tracked.keys().filter(|path| MANIFESTS.matches(path)).map(Path::new).collect();
        let mut walk = Walk { root, rules, copies, manifests, found: Self::default() };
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
    manifests: Vec<&'a Path>,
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
        let is_dependency = matches!(kind, Some(Kind::NodeModules | Kind::Installed)) && self.keeps_dependency(&path);
        let is_cache = matches!(kind, Some(Kind::CargoTarget | Kind::Cache)) && self.rules.keeps_caches;
        if is_dependency || is_cache || self.rules.keep.matches(&path.to_string_lossy()) {
            if is_dependency {
                self.found.dependencies.push(path.clone());
            }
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

    fn keeps_dependency(&self, path: &Path) -> bool {
        match self.rules.dependencies {
            Dependencies::None => false,
            Dependencies::All => true,
            Dependencies::Accounted { inventory, .. } => inventory.has_root(path) || self.has_manifest_for(path),
        }
    }

    fn has_manifest_for(&self, dependency: &Path) -> bool {
        if dependency.ends_with("node_modules") {
            return self.manifests.contains(&dependency.with_file_name("package.json").as_path());
        }
        // Some lie one folder further down, as `vendor/bundle` and `src/shop.egg-info` do.
        let mut folders = dependency.ancestors().skip(1).take(2);
        folders.any(|folder| self.manifests.iter().any(|manifest| manifest.parent() == Some(folder)))
    }

    /// What a check has put among the dependencies in a folder.
    fn added_by_checks(&self, folder: &Path, kind: Option<Kind>) -> Vec<PathBuf> {
        let Dependencies::Accounted { inventory, added } = self.rules.dependencies else { return Vec::new() };
        let path = self.relative(folder);
        if inventory.has_root(&path) {
            added.iter().filter(|added| added.starts_with(&path)).map(|added| self.root.join(added)).collect()
        } else if kind == Some(Kind::NodeModules) {
            false_packages(folder)
        } else {
            Vec::new()
        }
    }

    fn visit_kept_folder(&mut self, folder: &Path, kind: Option<Kind>) {
        let mut strangers = match kind {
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
        strangers.extend(self.added_by_checks(folder, kind));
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
