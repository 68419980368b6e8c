//! The train: recover, assemble, gate, publish; and the steps beside it that share its parts.

mod affected;
mod assemble;
mod backport;
mod base;
mod fixer;
mod flakes;
mod flaky_tests;
mod housekeeping;
mod jobs;
mod landed;
mod lineage;
mod lineup;
mod lost_tests;
mod notes;
mod pauses;
mod promote;
mod publish;
mod pull_request;
mod rebuild;
mod regenerate;
mod removed;
mod replay;
mod revert;
mod rewrite;
mod runner;
mod staging;
mod trial;
mod upstream;

pub use assemble::{Assembler, Train};
pub use backport::{backport_commits, has_landed_own_merges};
pub use base::next_base;
pub use fixer::{FIXER, FixFiles, is_called_by_fixer, is_fixers_checkout};
pub use flaky_tests::{FlakyTest, flaky_tests};
pub use landed::{Landed, how_to_bring_back};
pub use lineage::parent_heads;
pub use lineup::Lineup;
pub use pauses::base_context;
pub use promote::{PromotePlan, Promoted, Promotion};
pub use publish::{Destination, Fence, Mover, PromoteLock, Published, move_staging};
pub use pull_request::{
    Draft, FOLLOW_PULL_REQUESTS, Proposer, newest_main, note_shipped, say_closed, say_merged, unshipped_commits,
};
pub use rebuild::{Rebuilt, keep, rebuild};
pub use regenerate::{Regenerated, Regeneration};
pub use removed::copies_of_removed;
pub use revert::reverse_commit;
pub use rewrite::{Rewrite, WAYS_OUT_OF_REWRITE, find as find_rewrite, removed_among};
pub use runner::{Duty, OnDuty, Options, Start, is_anything_due, next_retry, run, soonest_retry};
pub use staging::{ensure as ensure_staging, fetch, latest as latest_staging};
pub use trial::{Culprit, Tried, find_culprit, try_on_staging};
pub use upstream::joins_main_and_staging;
