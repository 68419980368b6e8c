//! Merging many pairs of commits, on every core.

use land_runner::Result;
use land_runner::git::{Merged, Overlay};
use land_runner::model::CommitId;

use super::parallel;

/// Fewer are not worth a git of their own; more would let its memory grow.
const MERGES_IN_A_BATCH: std::ops::RangeInclusive<usize> = 16..=256;

/// Merges each pair from the base that its history gives.
pub fn merge_pairs(overlay: &Overlay, staging: &CommitId, pairs: &[[CommitId; 2]]) -> Result<Vec<Result<Merged>>> {
    let merged = merge_in_batches(overlay, pairs);
    let has_conflict = merged.iter().any(|merged| !matches!(merged, Ok(Merged::Clean(_))));
    if !has_conflict || overlay.is_checked_out() || !overlay.has_merge_drivers()? {
        return Ok(merged);
    }
    // A merge driver may be a script of the project, which needs the project's files around it.
    overlay.check_out(staging)?;
    Ok(merge_in_batches(overlay, pairs))
}

fn merge_in_batches(overlay: &Overlay, pairs: &[[CommitId; 2]]) -> Vec<Result<Merged>> {
    let size = pairs.len().div_ceil(parallel::threads()).clamp(*MERGES_IN_A_BATCH.start(), *MERGES_IN_A_BATCH.end());
    let merge_batch = |batch: &&[[CommitId; 2]]| -> Vec<Result<Merged>> {
        match overlay.merge_all(batch) {
            Some(merged) => merged.into_iter().map(Ok).collect(),
            // One pair that git cannot merge ends its batch, and git 2.38 takes no batches.
            None => batch.iter().map(|[ours, theirs]| overlay.merge(ours, theirs)).collect(),
        }
    };
    parallel::map(&Vec::from_iter(pairs.chunks(size)), merge_batch).into_iter().flatten().collect()
}
