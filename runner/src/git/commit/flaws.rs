//! What makes a commit unfit for staging, whatever a gate would say of its files.

use std::collections::HashMap;

use gix::ObjectId;
use gix::bstr::{BString, ByteSlice};
use gix::objs::tree::{EntryRef, name_order};
use gix::objs::{Kind, TreeRefIter};
use gix::validate::path::component;

use crate::error::Result;
use crate::git::Repo;
use crate::git::objects::object_id;
use crate::model::{CommitId, TreeId};

/// In bytes, on the common file systems.
const LONGEST_NAME: usize = 255;
const LONGEST_PATH: usize = 4095;

impl Repo {
    /// Looks only at what the commit adds to its parents.
    pub fn flaw_in(&self, id: &CommitId) -> Result<Option<String>> {
        let commit = self.commit(id)?;
        let bytes = self.read_object(object_id(id.as_str())?, Kind::Commit)?;
        if bytes.lines().take_while(|line| !line.is_empty()).any(|line| line.starts_with(b"jj:trees ")) {
            return Ok(Some(JJ_CONFLICT.into()));
        }
        if bytes.contains(&0) {
            return Ok(Some("has a NUL character in its message, which git refuses".into()));
        }
        if gix::actor::IdentityRef::from_bytes(&commit.author).is_err() {
            return Ok(Some("has no author that git can read".into()));
        }
        let mut parents = Vec::new();
        for parent in &commit.parents {
            parents.push(object_id(self.tree_of(parent)?.as_str())?);
        }
        self.flaw_in_tree(object_id(commit.tree.as_str())?, parents)
    }

    fn flaw_in_tree(&self, root: ObjectId, parents: Vec<ObjectId>) -> Result<Option<String>> {
        let mut pending = vec![(BString::default(), root, parents)];
        while let Some((folder, tree, earlier)) = pending.pop() {
            if tree.is_empty_tree() || earlier.contains(&tree) {
                continue;
            }
            let bytes = self.read_object(tree, Kind::Tree)?;
            let earlier = earlier.iter().map(|id| self.read_object(*id, Kind::Tree)).collect::<Result<Vec<_>>>()?;
            let malformed = || Ok(Some(format!("has a malformed tree object at ./{folder}")));
            let Ok(entries) = TreeRefIter::from_bytes(&bytes, tree.kind()).entries() else { return malformed() };
            let mut known: HashMap<_, Vec<EntryRef<'_>>> = HashMap::new();
            let mut was_well_formed = true;
            for bytes in &earlier {
                let entries = TreeRefIter::from_bytes(bytes, tree.kind()).entries().unwrap_or_default();
                was_well_formed &= is_well_formed(&entries);
                for entry in entries {
                    known.entry(entry.filename).or_default().push(entry);
                }
            }
            if was_well_formed && !is_well_formed(&entries) {
                return malformed();
            }
            for entry in entries {
                let before = known.remove(entry.filename).unwrap_or_default();
                if before.contains(&entry) {
                    continue;
                }
                let path = BString::from([folder.as_slice(), entry.filename].concat());
                if before.is_empty() && path.starts_with(b".jjconflict-side-") {
                    return Ok(Some(JJ_CONFLICT.into()));
                }
                if !can_be_checked_out(&entry) || path.len() > LONGEST_PATH {
                    return Ok(Some(format!("has the path {path:?}, which git cannot check out")));
                }
                if entry.mode.is_tree() {
                    let trees = before.iter().filter(|old| old.mode.is_tree()).map(|old| old.oid.to_owned());
                    pending.push(([path.as_slice(), b"/"].concat().into(), entry.oid.to_owned(), trees.collect()));
                }
            }
        }
        Ok(None)
    }

    /// The paths that the tree's `.gitmodules` lists. A file that git cannot read lists none.
    pub fn submodule_paths(&self, tree: &TreeId) -> Result<Vec<String>> {
        let file = format!("{tree}:.gitmodules");
        let query = ["config", "--no-includes", "--blob", &file, "-z", "--get-regexp", r"^submodule\..*\.path$"];
        let output = self.git().args(query).output()?;
        if output.status.code().is_none() {
            return Err(crate::git::command::failure("config", &output));
        }
        Ok(output.records().iter().filter_map(|record| Some(record.split_once('\n')?.1.to_owned())).collect())
    }
}

const JJ_CONFLICT: &str = "holds a conflict that jj has recorded and nobody has settled (jj resolve)";

/// In git's order, with no name twice.
fn is_well_formed(entries: &[EntryRef<'_>]) -> bool {
    let is_before = |a: &EntryRef<'_>, b: &EntryRef<'_>| {
        name_order(a.filename, a.mode.is_tree(), b.filename, b.mode.is_tree()).is_lt()
    };
    // A file and a folder of one name need not be neighbours in that order.
    let mut names = Vec::from_iter(entries.iter().map(|entry| entry.filename));
    names.sort();
    names.dedup();
    entries.is_sorted_by(is_before) && names.len() == entries.len()
}

fn can_be_checked_out(entry: &EntryRef<'_>) -> bool {
    let defaults_of_git =
        component::Options { protect_windows: false, protect_hfs: crate::os::IS_MACOS, protect_ntfs: true };
    let mode = if entry.mode.is_link() { Some(component::Mode::Symlink) } else { None };
    let name = entry.filename;
    name.len() <= LONGEST_NAME && name != "." && name != ".." && component(name, mode, defaults_of_git).is_ok()
}
