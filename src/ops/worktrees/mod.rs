//! Agents' worktrees, and catching up in one.

mod add;
mod list;
mod remove;
mod sync;
mod trunks;

pub use add::{AddWorktree, Added, add};
pub use list::{Listing, list};
pub use remove::{Pruned, Removed, prune, remove};
pub use sync::{Synced, sync};
