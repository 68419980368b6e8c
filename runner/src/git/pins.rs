//! The refs that keep enqueued commits from being pruned.

use std::fs::Permissions;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use super::objects::object_id;
use super::refs::RefEdit;
use super::repo::Repo;
use crate::error::Result;
use crate::model::CommitId;

pub const PINS: &str = "refs/land/pins";

impl Repo {
    /// The pins are on disk when this returns.
    pub fn pin(&self, commits: &[&CommitId]) -> Result<()> {
        let mut edits = Vec::new();
        for commit in std::collections::BTreeSet::from_iter(commits) {
            let name = format!("{PINS}/{commit}");
            if self.ref_target(&name)?.is_none() && (commits.len() > 1 || self.pin_in_process(&name, commit).is_none())
            {
                edits.push(RefEdit::set(&name, commit.as_str()));
            }
        }
        if edits.is_empty() { Ok(()) } else { self.transaction(&edits).commit() }
    }

    /// Saves a quarter of an enqueue. A pin is named after its value, so writers cannot disagree and need
    /// no lock. `None` leaves it to git, as in a reftable repository or before git has made the folder.
    fn pin_in_process(&self, name: &str, commit: &CommitId) -> Option<()> {
        let folder = self.common_dir().join(PINS).metadata().ok().filter(|_| !self.uses_reftable())?;
        let id = object_id(commit.as_str()).ok()?;
        self.in_process().filter(|repository| repository.has_object(id))?;
        let mut draft = tempfile::NamedTempFile::new_in(self.state_dir()).ok()?;
        // Git made the folder as `core.sharedRepository` asks.
        draft.as_file().set_permissions(Permissions::from_mode(folder.permissions().mode() & 0o666)).ok()?;
        draft.write_all(format!("{commit}\n").as_bytes()).and_then(|()| draft.as_file().sync_all()).ok()?;
        draft.persist(self.common_dir().join(name)).ok().map(drop)
    }
}
