//! The tracked and untracked paths of a slot, its submodules' included.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::folder::entries_of;
use crate::git::{Checkout, ListedPath};

/// All paths are from the slot's root.
#[derive(Default)]
pub(super) struct Listing {
    /// Each with its mode and object.
    pub tracked: BTreeMap<String, String>,
    /// Ignored or not. A folder that holds nothing tracked stands for all that is in it.
    pub untracked: Vec<PathBuf>,
}

impl Listing {
    pub(super) fn of(checkout: &Checkout) -> Result<Self> {
        let mut listing = Self::default();
        listing.add(checkout, Path::new(""))?;
        Ok(listing)
    }

    /// The tracked files that have this name.
    pub(super) fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Path> {
        self.tracked.keys().map(Path::new).filter(move |path| path.ends_with(name))
    }

    fn add(&mut self, checkout: &Checkout, prefix: &Path) -> Result<()> {
        let mut last_folder = PathBuf::new();
        for listed in checkout.all_paths()? {
            let (name, version, is_submodule) = match listed {
                ListedPath::Tracked { path, version, is_submodule } => (path, version, is_submodule),
                ListedPath::Untracked(path) => {
                    self.untracked.push(prefix.join(path));
                    continue;
                }
            };
            let path = prefix.join(&name);
            self.tracked.insert(path.to_string_lossy().into_owned(), version);
            if is_submodule {
                self.add_submodule(checkout.work_tree.join(&name), &path)?;
            }
            // Git never lists a repository that was made in a tracked folder.
            for folder in Path::new(&name).ancestors().skip(1).take_while(|folder| !last_folder.starts_with(folder)) {
                if checkout.work_tree.join(folder).join(".git").exists() {
                    self.untracked.push(prefix.join(folder).join(".git"));
                }
            }
            last_folder = Path::new(&name).parent().unwrap_or(Path::new("")).to_owned();
        }
        Ok(())
    }

    fn add_submodule(&mut self, folder: PathBuf, prefix: &Path) -> Result<()> {
        if folder.is_symlink() {
            return Ok(());
        }
        if let Some(submodule) = Checkout::at(folder.clone()) {
            return self.add(&submodule, prefix);
        }
        // It is not checked out, so its folder should be empty.
        self.untracked.extend(entries_of(&folder).iter().filter_map(|entry| Some(prefix.join(entry.file_name()?))));
        Ok(())
    }
}
