//! The train: recover, assemble, gate, publish; and the steps beside it that share its parts.

mod assemble;
mod housekeeping;
mod jobs;
mod landed;
mod lineage;
mod lineup;
mod notes;
mod pauses;
mod promote;
mod publish;
mod regenerate;
mod replay;
mod revert;
mod runner;
mod session;
mod trial;
mod upstream;

pub use assemble::{Assembler, Derailment, Train};
pub use landed::Landed;
pub use lineage::parent_heads;
pub use lineup::Lineup;
pub use pauses::{base_context, interrupted};
pub use promote::{Itinerary, Promoted, Promotion};
pub use revert::reverse_commit;
pub use runner::{Options, run};
pub use trial::{Culprit, Tried, find_culprit, try_on_staging};
pub use upstream::{ensure_staging, fetch, joins_all_lines, latest_staging, next_base};
