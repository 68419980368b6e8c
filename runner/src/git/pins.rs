//! The refs that keep enqueued commits from being pruned.

use std::collections::BTreeSet;
use std::io::Write;

use tempfile::NamedTempFile;

use super::objects::object_id;
use super::refs::RefEdit;
use super::repo::Repo;
use crate::error::Result;
use crate::model::CommitId;
use crate::os;

/// The refs below this prefix are pins, each named after its commit.
pub const PINS: &str = "refs/land/pins";

/// Pins that are ready to be set. Dropping them changes nothing.
#[must_use]
pub struct Pins<'a> {
    repo: &'a Repo,
    commits: BTreeSet<CommitId>,
    /// The ref file of a lone pin, synced already.
    draft: Option<NamedTempFile>,
}

impl Repo {
    /// Does the slow part of pinning these commits, and changes no ref yet.
    pub fn prepare_pins(&self, commits: impl IntoIterator<Item = CommitId>) -> Pins<'_> {
        let commits = BTreeSet::from_iter(commits);
        let draft = commits.first().filter(|_| commits.len() == 1).and_then(|only| self.draft_pin(only));
        Pins { repo: self, commits, draft }
    }

    /// A spawn would be a quarter of an enqueue. A pin is named after its value, so writers cannot disagree and
    /// need no lock. `None` leaves it to git, as in a reftable repository or before git has made the folder.
    fn draft_pin(&self, commit: &CommitId) -> Option<NamedTempFile> {
        let folder = self.common_dir().join(PINS).metadata().ok()?;
        let id = object_id(commit.as_str()).ok()?;
        self.refs_in_process().filter(|repository| repository.has_object(id))?;
        let mut draft = NamedTempFile::new_in(self.state_dir()).ok()?;
        // Git made the folder as `core.sharedRepository` asks.
        draft.as_file().set_permissions(os::permissions(os::mode_of(&folder) & 0o666)).ok()?;
        draft.write_all(format!("{commit}\n").as_bytes()).and_then(|()| draft.as_file().sync_all()).ok()?;
        Some(draft)
    }
}

impl Pins<'_> {
    /// The pins are on disk when this returns.
    pub fn set(self) -> Result<()> {
        let Self { repo, commits, mut draft } = self;
        let mut edits = Vec::new();
        for commit in commits {
            let name = format!("{PINS}/{commit}");
            let is_set = repo.ref_target(&name)?.is_some()
                || draft.take().is_some_and(|draft| draft.persist(repo.common_dir().join(&name)).is_ok());
            if !is_set {
                edits.push(RefEdit::set(&name, commit.as_str()));
            }
        }
        if edits.is_empty() { Ok(()) } else { repo.transaction(&edits).commit() }
    }
}
