//! The rules by which entries enter and leave the queue, and by which pauses begin and end.
//!
//! Each function works inside the caller's transaction, and records an event for each change that it makes.

mod admit;
mod holds;
mod pause;
mod pull_requests;
mod rejections;
mod repairs;
mod review;
mod settle;

pub(crate) use admit::enqueue_again;
pub use admit::{admit, failed_parents_of, fork_among};
pub(crate) use holds::lift_hold;
pub use holds::{describe as describe_hold, hold};
pub use pause::{end_pause, set_pause};
pub use pull_requests::describe_doubt;
pub(crate) use pull_requests::{Reviewed, close_pull_request, note_merged, note_opened, note_sighting};
pub(crate) use rejections::{case_of, is_fixer_awaited};
pub use rejections::{dismiss, fix_state, outage};
pub use repairs::resume_fixing;
pub(crate) use repairs::{Repair, admit_repair, end_as_not_run, end_without_repair, give_up, spend_attempt};
pub use review::{add_review, apply_objections, approvals_needed, is_approved};
pub use settle::{cancel, explain_rejection};
pub(crate) use settle::{complete_move, land, reject, set_standing};
