//! Comparing, editing and trivially merging trees, in process.

use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::{EntryMode, name_order};
use gix::objs::{Kind, TreeRefIter};

use super::command::unreadable;
use super::objects::object_id;
use super::repo::Repo;
use crate::error::Result;
use crate::model::{CommitId, TreeId};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TreeEntry {
    pub mode: EntryMode,
    pub id: ObjectId,
}

/// A file, link or submodule that differs between two trees.
#[derive(Debug, Clone)]
pub struct Change {
    pub path: BString,
    pub old: Option<TreeEntry>,
    pub new: Option<TreeEntry>,
}

type Listing = BTreeMap<BString, TreeEntry>;

fn folder(entry: Option<TreeEntry>) -> Option<ObjectId> {
    entry.filter(|entry| entry.mode.is_tree()).map(|entry| entry.id)
}

fn leaf(entry: Option<TreeEntry>) -> Option<TreeEntry> {
    entry.filter(|entry| !entry.mode.is_tree())
}

fn root(tree: &TreeId) -> Result<Option<ObjectId>> {
    object_id(tree.as_str()).map(Some)
}

/// The names whose entries differ, with both sides.
fn differences<'a>(
    old: &'a Listing,
    new: &'a Listing,
) -> impl Iterator<Item = (&'a BString, Option<TreeEntry>, Option<TreeEntry>)> {
    let in_old = old.iter().map(|(name, entry)| (name, Some(*entry), new.get(name).copied()));
    let only_in_new = new.iter().filter(|(name, _)| !old.contains_key(*name));
    in_old.filter(|(_, old, new)| old != new).chain(only_in_new.map(|(name, entry)| (name, None, Some(*entry))))
}

impl Repo {
    fn listing(&self, tree: Option<ObjectId>) -> Result<Listing> {
        let Some(id) = tree.filter(|id| !id.is_empty_tree()) else { return Ok(Listing::new()) };
        TreeRefIter::from_bytes(&self.read_object(id, Kind::Tree)?, id.kind())
            .map(|entry| {
                let entry = entry.map_err(|_| unreadable("cat-file", &id.to_string()))?;
                Ok((entry.filename.to_owned(), TreeEntry { mode: entry.mode, id: entry.oid.to_owned() }))
            })
            .collect()
    }

    fn write_listing(&self, listing: &Listing) -> Result<ObjectId> {
        let mut entries: Vec<_> = listing.iter().collect();
        entries.sort_by(|(a, left), (b, right)| name_order(a, left.mode.is_tree(), b, right.mode.is_tree()));
        let mut bytes = Vec::new();
        for (name, entry) in entries {
            for part in [&**entry.mode.as_bytes(&mut [0; 6]), b" ", name, b"\0", entry.id.as_bytes()] {
                bytes.extend_from_slice(part);
            }
        }
        self.write_object(Kind::Tree, &bytes)
    }

    pub fn entry_at(&self, tree: &TreeId, path: &BStr) -> Result<Option<TreeEntry>> {
        let (mut current, mut found) = (root(tree)?, None);
        for name in path.split_str("/") {
            found = self.listing(current)?.get(name.as_bstr()).copied();
            current = folder(found);
        }
        Ok(found)
    }

    /// The bytes of a regular file in a commit.
    pub fn file_at(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let entry = self.entry_at(&self.tree_of(commit)?, path.into())?.filter(|entry| entry.mode.is_blob());
        entry.map(|entry| self.read_blob(entry.id)).transpose()
    }

    /// With `old` absent, every path of `new`.
    pub fn changes(&self, old: Option<&TreeId>, new: &TreeId) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut pending = vec![(BString::default(), old.map(root).transpose()?.flatten(), root(new)?)];
        while let Some((prefix, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            for (name, old, new) in differences(&self.listing(old)?, &self.listing(new)?) {
                let path = [prefix.as_slice(), name].concat();
                if folder(old) != folder(new) {
                    pending.push(([path.as_slice(), b"/"].concat().into(), folder(old), folder(new)));
                }
                if leaf(old) != leaf(new) {
                    changes.push(Change { path: path.into(), old: leaf(old), new: leaf(new) });
                }
            }
        }
        Ok(changes)
    }

    pub fn changed_paths(&self, old: &CommitId, new: &CommitId) -> Result<BTreeSet<String>> {
        let changes = self.changes(Some(&self.tree_of(old)?), &self.tree_of(new)?)?;
        Ok(changes.iter().map(|change| change.path.to_string()).collect())
    }

    /// The merge of two sides that touch no path in common, and remove no folder that the other
    /// touches. In that case no rename can matter, so git would give the same tree. `None` otherwise.
    pub fn merge_disjoint(&self, base: &TreeId, ours: &TreeId, theirs: &TreeId) -> Result<Option<TreeId>> {
        if base == ours {
            return Ok(Some(theirs.clone()));
        }
        let merged = self.merge_folders(root(base)?, root(ours)?, root(theirs)?)?;
        merged.map(|listing| self.write_listing(&listing).map(TreeId::from)).transpose()
    }

    fn merge_folders(
        &self,
        base: Option<ObjectId>,
        ours: Option<ObjectId>,
        theirs: Option<ObjectId>,
    ) -> Result<Option<Listing>> {
        let mut merged = self.listing(ours)?;
        for (name, base, theirs) in differences(&self.listing(base)?, &self.listing(theirs)?) {
            let ours = merged.get(name).copied();
            let entry = match (ours, folder(ours), folder(theirs)) {
                _ if ours == base => theirs,
                (Some(TreeEntry { mode, .. }), ours @ Some(_), theirs @ Some(_)) if leaf(base).is_none() => {
                    match self.merge_folders(folder(base), ours, theirs)? {
                        None => return Ok(None),
                        Some(listing) if listing.is_empty() => None,
                        Some(listing) => Some(TreeEntry { mode, id: self.write_listing(&listing)? }),
                    }
                }
                _ => return Ok(None),
            };
            match entry {
                Some(entry) => merged.insert(name.clone(), entry),
                None => merged.remove(name),
            };
        }
        Ok(Some(merged))
    }
}
