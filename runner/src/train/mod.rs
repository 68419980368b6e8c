//! The train: recover, assemble, gate, publish; and the steps beside it that share its parts.

mod affected;
mod assemble;
mod base;
mod housekeeping;
mod jobs;
mod landed;
mod lineage;
mod lineup;
mod notes;
mod pauses;
mod promote;
mod publish;
mod rebuild;
mod regenerate;
mod replay;
mod revert;
mod rewrite;
mod runner;
mod staging;
mod trial;
mod upstream;

pub use assemble::{Assembler, Train};
pub use base::next_base;
pub use landed::Landed;
pub use lineage::parent_heads;
pub use lineup::Lineup;
pub use pauses::base_context;
pub use promote::{PromotePlan, Promoted, Promotion};
pub use publish::{Destination, Fence, Mover, PromoteLock, Published, move_staging};
pub use rebuild::{Rebuilt, keep, rebuild};
pub use revert::reverse_commit;
pub use rewrite::{Rewrite, WAYS_OUT_OF_REWRITE, find as find_rewrite, removed_among};
pub use runner::{Options, run};
pub use staging::{ensure as ensure_staging, fetch, latest as latest_staging};
pub use trial::{Culprit, Tried, find_culprit, try_on_staging};
pub use upstream::joins_main_and_staging;
