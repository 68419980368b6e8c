//! Git notes follow the commits that land under new hashes.

use crate::git::Repo;
use crate::model::Landing;

/// Git decides by `notes.rewriteRef` and its kin, as after a rebase. The commits have landed
/// already, and the originals keep their notes, so a failure here holds nothing up.
pub(super) fn copy(repo: &Repo, landings: &[Landing]) {
    let pairs = landings.iter().flat_map(|landing| &landing.rewritten);
    if let Err(error) = repo.copy_notes(&Vec::from_iter(pairs.map(|(old, new)| (old, new)))) {
        tracing::warn!(%error, "the notes were not copied");
    }
}
