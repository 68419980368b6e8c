//! The one way to ask git anything.
//!
//! `gix` reads objects and refs where it can, because a spawn costs ten times as much. The `git`
//! program does all else, and stands in wherever `gix` cannot open or see something.

mod case;
mod checkout;
mod command;
mod commit;
mod discover;
mod fault;
mod history;
mod lock_record;
mod merge;
mod objects;
mod pins;
mod refs;
mod remote;
mod repo;
mod settings;
mod trees;
mod worktrees;

pub use checkout::Checkout;
pub use command::{Git, REPOSITORY_VARIABLES, check_version, version};
pub use commit::{Commit, Committer};
pub use discover::git_dir_of;
pub use fault::Fault;
pub use history::Graph;
pub use merge::{Merged, Merger, Outcome, Remark};
pub use pins::{PINS, Pins};
pub use refs::{RefEdit, Transaction, check_name_length, is_branch_name};
pub use remote::{Pushed, Remote};
pub use repo::Repo;
pub use trees::{Change, TreeEntry};
pub(crate) use worktrees::SCRATCH_PREFIX;
pub use worktrees::Worktree;
