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
        let is_plain = !self.uses_reftable() && self.common_dir().join(PINS).is_dir();
        let id = object_id(commit.as_str()).ok()?;
        self.in_process().filter(|repository| is_plain && repository.has_object(id))?;
        let mut draft =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(self.state_dir()).ok()?;
        draft.write_all(format!("{commit}\n").as_bytes()).and_then(|()| draft.as_file().sync_all()).ok()?;
        draft.persist(self.common_dir().join(name)).ok().map(drop)
    }
}
