//! Comparing, editing and trivially merging trees, in process.

use std::cmp::Ordering;
use std::collections::{BTreeMap, BTreeSet};

use gix::ObjectId;
use gix::bstr::{BStr, BString, ByteSlice};
use gix::objs::tree::{EntryKind, EntryMode, name_order};
use gix::objs::{Kind, TreeRefIter};

use super::command::unreadable;
use super::objects::object_id;
use super::repo::Repo;
use crate::error::Result;
use crate::model::{CommitId, TreeId};

/// The mode and the object of one path in a tree.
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

/// One folder's entries in the order of their names, which is not quite git's order.
type Listing<'a> = Vec<(&'a BStr, TreeEntry)>;

/// A tree object as it is stored. A folder may hold thousands of names, so listings borrow them.
#[derive(Default)]
pub(super) struct Stored(Option<(ObjectId, Vec<u8>)>);

impl Stored {
    pub(super) fn listing(&self) -> Result<Listing<'_>> {
        let Some((id, bytes)) = &self.0 else { return Ok(Listing::new()) };
        let mut listing = Listing::new();
        for entry in TreeRefIter::from_bytes(bytes, id.kind()) {
            let entry = entry.map_err(|_| unreadable("cat-file", &id.to_string()))?;
            listing.push((entry.filename, TreeEntry { mode: entry.mode, id: entry.oid.to_owned() }));
        }
        listing.sort_by_key(|(name, _)| *name);
        Ok(listing)
    }
}

fn find(listing: &Listing<'_>, name: &BStr) -> Option<TreeEntry> {
    listing.binary_search_by_key(&name, |(name, _)| name).ok().map(|position| listing[position].1)
}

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
    old: Listing<'a>,
    new: Listing<'a>,
) -> impl Iterator<Item = (&'a BStr, Option<TreeEntry>, Option<TreeEntry>)> {
    let mut old = old.into_iter().peekable();
    let mut new = new.into_iter().peekable();
    let side_by_side = std::iter::from_fn(move || {
        let order = old.peek().zip(new.peek()).map_or(Ordering::Equal, |(old, new)| old.0.cmp(new.0));
        let old = old.next_if(|_| order.is_le());
        let new = new.next_if(|_| order.is_ge());
        Some((old.or(new)?.0, old.map(|(_, entry)| entry), new.map(|(_, entry)| entry)))
    });
    side_by_side.filter(|(_, old, new)| old != new)
}

impl Repo {
    pub(super) fn stored(&self, tree: Option<ObjectId>) -> Result<Stored> {
        let Some(id) = tree.filter(|id| !id.is_empty_tree()) else { return Ok(Stored::default()) };
        Ok(Stored(Some((id, self.read_object(id, Kind::Tree)?))))
    }

    fn write_listing(&self, mut listing: Listing<'_>) -> Result<ObjectId> {
        listing.sort_by(|(a, left), (b, right)| name_order(a, left.mode.is_tree(), b, right.mode.is_tree()));
        let mut bytes = Vec::new();
        for (name, entry) in listing {
            for part in [&**entry.mode.as_bytes(&mut [0; 6]), b" ", name, b"\0", entry.id.as_bytes()] {
                bytes.extend_from_slice(part);
            }
        }
        self.write_object(Kind::Tree, &bytes)
    }

    /// What a tree has at a path, if anything.
    pub fn entry_at(&self, tree: &TreeId, path: &BStr) -> Result<Option<TreeEntry>> {
        let mut current = root(tree)?;
        let mut found = None;
        for name in path.split_str("/") {
            found = find(&self.stored(current)?.listing()?, name.as_bstr());
            current = folder(found);
        }
        Ok(found)
    }

    /// The bytes of a regular file in a commit.
    pub fn file_at(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let entry = self.entry_at(&self.tree_of(commit)?, path.into())?.filter(|entry| entry.mode.is_blob());
        entry.map(|entry| self.read_blob(entry.id)).transpose()
    }

    /// Lists the paths that differ between two trees. With `old` absent, that is every path of `new`.
    pub fn changes(&self, old: Option<&TreeId>, new: &TreeId) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut pending = vec![(BString::default(), old.map(root).transpose()?.flatten(), root(new)?)];
        while let Some((prefix, old, new)) = pending.pop() {
            if old == new {
                continue;
            }
            let old = self.stored(old)?;
            let new = self.stored(new)?;
            for (name, old, new) in differences(old.listing()?, new.listing()?) {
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

    /// The paths that differ between two commits.
    pub fn changed_paths(&self, old: &CommitId, new: &CommitId) -> Result<BTreeSet<String>> {
        let changes = self.changes(Some(&self.tree_of(old)?), &self.tree_of(new)?)?;
        Ok(changes.iter().map(|change| change.path.to_string()).collect())
    }

    /// The tree with each of these paths set to its entry, or removed where that is `None`.
    pub fn edit_tree(&self, tree: &TreeId, edits: &BTreeMap<String, Option<TreeEntry>>) -> Result<TreeId> {
        let edits: Vec<_> = edits.iter().map(|(path, entry)| (path.as_str(), *entry)).collect();
        Ok(TreeId::from_bytes(self.edit_folder(root(tree)?, &edits)?.as_bytes()))
    }

    fn edit_folder(&self, id: Option<ObjectId>, edits: &[(&str, Option<TreeEntry>)]) -> Result<ObjectId> {
        let stored = self.stored(id)?;
        let mut entries = BTreeMap::from_iter(stored.listing()?);
        let mut below = BTreeMap::<&BStr, Vec<_>>::new();
        for &(path, entry) in edits {
            match (path.split_once('/'), entry) {
                (Some((name, rest)), _) => below.entry(name.into()).or_default().push((rest, entry)),
                (None, Some(entry)) => drop(entries.insert(path.into(), entry)),
                (None, None) => drop(entries.remove(BStr::new(path))),
            }
        }
        for (name, edits) in below {
            let old = folder(entries.get(name).copied());
            let id = self.edit_folder(old, &edits)?;
            if !id.is_empty_tree() {
                entries.insert(name, TreeEntry { mode: EntryKind::Tree.into(), id });
            } else if old.is_some() {
                entries.remove(name);
            }
        }
        self.write_listing(entries.into_iter().collect())
    }

    /// The merge of two sides that touch no path in common, and remove no folder that the other
    /// touches. In that case no rename can matter, so git would give the same tree. `None` otherwise.
    pub fn merge_disjoint(&self, base: &TreeId, ours: &TreeId, theirs: &TreeId) -> Result<Option<TreeId>> {
        if base == ours {
            return Ok(Some(theirs.clone()));
        }
        Ok(self.merge_folders([root(base)?, root(ours)?, root(theirs)?])?.map(|id| TreeId::from_bytes(id.as_bytes())))
    }

    fn merge_folders(&self, [base, ours, theirs]: [Option<ObjectId>; 3]) -> Result<Option<ObjectId>> {
        let base = self.stored(base)?;
        let ours = self.stored(ours)?;
        let theirs = self.stored(theirs)?;
        let mut merged = ours.listing()?;
        let mut edits = Vec::new();
        for (name, base, theirs) in differences(base.listing()?, theirs.listing()?) {
            let ours = find(&merged, name);
            let entry = match (ours, folder(ours), folder(theirs)) {
                _ if ours == base => theirs,
                (Some(TreeEntry { mode, .. }), ours @ Some(_), theirs @ Some(_)) if leaf(base).is_none() => {
                    let Some(id) = self.merge_folders([folder(base), ours, theirs])? else { return Ok(None) };
                    if id.is_empty_tree() { None } else { Some(TreeEntry { mode, id }) }
                }
                _ => return Ok(None),
            };
            edits.push((name, entry));
        }
        merged.retain(|(name, _)| edits.binary_search_by_key(name, |(edited, _)| edited).is_err());
        merged.extend(edits.into_iter().filter_map(|(name, entry)| Some((name, entry?))));
        self.write_listing(merged).map(Some)
    }
}
