//! Every file of the dependencies as the set-up left them, so that what a check does to them shows.

use std::collections::{BTreeSet, HashMap};
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::kinds::MADE_ON_DEMAND;
use super::survey::Rules;
use crate::error::Result;
use crate::folder::entries_of;
use crate::gate::slot::{Slot, note};

/// Paths are from the slot's root.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Inventory {
    /// The folders and files that the set-up installed.
    roots: BTreeSet<String>,
    /// Those, and all that is in them.
    stamps: HashMap<String, Stamp>,
}

#[derive(PartialEq, Serialize, Deserialize)]
enum Stamp {
    Folder,
    File(u64, Option<SystemTime>),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        if metadata.is_dir() { Self::Folder } else { Self::File(metadata.len(), metadata.modified().ok()) }
    }
}

impl Inventory {
    /// Lists what is in `roots` now.
    pub(super) fn take(slot_root: &Path, roots: &[PathBuf], rules: &Rules<'_>) -> Self {
        let roots = roots.iter().map(|root| root.to_string_lossy().into_owned()).collect();
        let mut stamps = HashMap::new();
        walk(slot_root, &roots, rules, |path, stamp| {
            stamps.insert(path.to_string_lossy().into_owned(), stamp);
            true
        });
        Self { roots, stamps }
    }

    pub(super) fn of(slot: &Slot<'_>) -> Option<Self> {
        serde_json::from_str(&slot.note(note::INVENTORY)?).ok()
    }

    pub(super) fn save(&self, slot: &Slot<'_>) -> Result<()> {
        slot.set_note(note::INVENTORY, &serde_json::to_string(self).unwrap_or_default())
    }

    /// Whether the set-up installed this folder or file.
    pub(super) fn has_root(&self, path: &Path) -> bool {
        self.roots.contains(&*path.to_string_lossy())
    }

    /// What has been added since. It is `None` if anything was changed or removed, which cannot be undone.
    pub(super) fn additions(&self, slot_root: &Path, rules: &Rules<'_>) -> Option<Vec<PathBuf>> {
        let mut added = Vec::new();
        let mut unchanged = 0;
        walk(slot_root, &self.roots, rules, |path, stamp| {
            let known = self.stamps.get(&*path.to_string_lossy());
            if known.is_none() {
                added.push(path.to_owned());
            } else if known == Some(&stamp) {
                unchanged += 1;
            }
            known.is_some()
        });
        if unchanged == self.stamps.len() { Some(added) } else { None }
    }
}

/// Visits each path that is ours to judge. `visit` says whether to look into a folder.
fn walk(slot_root: &Path, roots: &BTreeSet<String>, rules: &Rules<'_>, mut visit: impl FnMut(&Path, Stamp) -> bool) {
    let copies: BTreeSet<&Path> = rules.copies.iter().map(Path::new).collect();
    let mut pending: Vec<PathBuf> = roots.iter().map(|root| slot_root.join(root)).collect();
    while let Some(full) = pending.pop() {
        let path = full.strip_prefix(slot_root).unwrap_or(&full);
        if path.ends_with(MADE_ON_DEMAND) || copies.contains(path) || rules.keep.matches(&path.to_string_lossy()) {
            continue;
        }
        if let Ok(metadata) = full.symlink_metadata()
            && visit(path, Stamp::of(&metadata))
            && metadata.is_dir()
        {
            pending.extend(entries_of(&full));
        }
    }
}
