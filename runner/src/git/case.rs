//! Disks that ignore case, on which two names may be one file.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use gix::ObjectId;
use gix::bstr::ByteSlice;

use super::objects::object_id;
use super::repo::Repo;
use crate::error::Result;
use crate::folder::entries_of;
use crate::model::CommitId;

fn folded(name: &[u8]) -> Vec<u8> {
    name.to_lowercase()
}

impl Repo {
    /// Two paths of `new`, one of them added since `old`, that this repository's disk cannot hold side by side.
    pub fn case_clash(&self, old: &CommitId, new: &CommitId) -> Result<Option<[String; 2]>> {
        let tree = self.tree_of(new)?;
        let mut added = HashSet::new();
        for change in self.changes(Some(&self.tree_of(old)?), &tree)?.iter().filter(|change| change.old.is_none()) {
            let path = folded(&change.path);
            added.extend(path.find_iter("/").map(|slash| path[..slash].to_vec()));
            added.insert(path);
        }
        let Some(clash) = self.clash_among(&[(Vec::new(), object_id(tree.as_str())?)], &added)? else {
            return Ok(None);
        };
        Ok(if self.config_is_true("core.ignoreCase")? { Some(clash) } else { None })
    }

    /// `folders` are one folder on the disk. Each comes with the start of its paths.
    fn clash_among(&self, folders: &[(Vec<u8>, ObjectId)], added: &HashSet<Vec<u8>>) -> Result<Option<[String; 2]>> {
        let mut alike: BTreeMap<Vec<u8>, Vec<_>> = BTreeMap::new();
        for (prefix, id) in folders {
            for (name, entry) in self.stored(Some(*id))?.listing()? {
                let path = [prefix.as_slice(), name].concat();
                let key = folded(&path);
                if added.contains(&key) {
                    alike.entry(key).or_default().push((path, entry));
                }
            }
        }
        for group in alike.into_values() {
            if group.iter().all(|(_, entry)| entry.mode.is_tree()) {
                let below = group.iter().map(|(path, entry)| ([path.as_slice(), b"/"].concat(), entry.id));
                if let Some(clash) = self.clash_among(&Vec::from_iter(below), added)? {
                    return Ok(Some(clash));
                }
            } else if let [(one, _), (other, _), ..] = group.as_slice() {
                return Ok(Some([one, other].map(|path| path.to_str_lossy().into_owned())));
            }
        }
        Ok(None)
    }
}

/// Files on disk, found under any spelling that the disk takes for theirs.
pub(super) struct Files(HashMap<Vec<u8>, Vec<PathBuf>>);

impl FromIterator<PathBuf> for Files {
    fn from_iter<I: IntoIterator<Item = PathBuf>>(paths: I) -> Self {
        let mut files: HashMap<_, Vec<_>> = HashMap::new();
        for path in paths {
            files.entry(folded(path.as_os_str().as_encoded_bytes())).or_default().push(path);
        }
        Self(files)
    }
}

impl Files {
    pub fn contains(&self, path: &Path) -> bool {
        let mut alike = self.0.get(&folded(path.as_os_str().as_encoded_bytes())).into_iter().flatten();
        alike.any(|known| known == path || are_one_file(known, path))
    }
}

/// For paths that differ only in case. Inode numbers would not do: some disks give each spelling its own.
fn are_one_file(one: &Path, other: &Path) -> bool {
    let are_two =
        |(one, other): (&Path, &Path)| one.file_name() != other.file_name() && is_listed(one) && is_listed(other);
    one.symlink_metadata().is_ok()
        && other.symlink_metadata().is_ok()
        && !one.ancestors().zip(other.ancestors()).any(are_two)
}

fn is_listed(path: &Path) -> bool {
    path.parent().is_some_and(|folder| entries_of(folder).iter().any(|entry| entry == path))
}

/// Whether what the disk finds at `path` is really spelled another way.
pub(super) fn is_spelled_otherwise(root: &Path, path: &Path) -> bool {
    path.symlink_metadata().is_ok() && !path.ancestors().take_while(|above| *above != root).all(is_listed)
}
