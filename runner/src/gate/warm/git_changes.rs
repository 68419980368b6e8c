//! What the set-up did to the slot's git folder, which is restored before each run.
//!
//! Settings and hooks, as husky and pre-commit install them, are put back when the set-up is skipped.
//! After any other change, such as a tag, it has to run each time.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::folder::entries_of;
use crate::gate::mirror::mirror;
use crate::gate::settings::write_file;
use crate::gate::slot::{Slot, note};
use crate::git::{Checkout, ConfigEntry, GitDir};

/// The settings that a set-up changed. The hooks that it left are in a note of the slot.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct GitChanges {
    keys: BTreeSet<Vec<u8>>,
    /// All the values that those keys have afterwards.
    entries: Vec<ConfigEntry>,
}

/// The settings of the checkout's own git folder.
pub(super) fn settings_of(checkout: &Checkout) -> Result<Vec<ConfigEntry>> {
    Ok(GitDir(&checkout.git_dir).config_entries()?.local)
}

impl GitChanges {
    /// Notes the changes of a set-up that has just passed, and that began with the settings `before`.
    pub(super) fn note(slot: &Slot<'_>, checkout: &Checkout, before: &[ConfigEntry]) -> Result<Self> {
        fn values<'a>(entries: &'a [ConfigEntry], key: &[u8]) -> Vec<&'a ConfigEntry> {
            entries.iter().filter(|entry| entry.key == key).collect()
        }
        mirror(&checkout.git_dir.join("hooks"), &slot.note_path(note::SETUP_HOOKS))?;
        let mut entries = settings_of(checkout)?;
        if entries == before {
            return Ok(Self::default());
        }
        let mut keys: BTreeSet<Vec<u8>> = before.iter().chain(&entries).map(|entry| entry.key.clone()).collect();
        keys.retain(|key| values(before, key) != values(&entries, key));
        entries.retain(|entry| keys.contains(&entry.key));
        Ok(Self { keys, entries })
    }

    /// The changed paths that `put_back` does not cover, from the slot's root.
    pub(super) fn not_covered(&self, checkout: &Checkout) -> Vec<String> {
        // A mere `git status` rewrites the index, so its entries are compared elsewhere.
        let mut paths = checkout.changes_in_git_folder(&["config", "hooks", "index"]);
        // A copy of what an include or a link leads to would not follow the tree.
        if self.keys.iter().any(|key| key.starts_with(b"include")) {
            paths.push("config".into());
        }
        if entries_of(&checkout.git_dir.join("hooks")).iter().any(|hook| hook.is_symlink()) {
            paths.push("hooks".into());
        }
        paths.iter().map(|path| format!(".git/{}", path.display())).collect()
    }

    /// Makes the same changes to a restored git folder.
    pub(super) fn put_back(&self, slot: &Slot<'_>) -> Result<()> {
        let checkout = slot.checkout()?;
        mirror(&slot.note_path(note::SETUP_HOOKS), &checkout.git_dir.join("hooks"))?;
        if self.keys.is_empty() {
            return Ok(());
        }
        let mut entries = settings_of(&checkout)?;
        entries.retain(|entry| !self.keys.contains(&entry.key));
        entries.extend_from_slice(&self.entries);
        write_file(&checkout.git_dir, &entries)
    }
}
