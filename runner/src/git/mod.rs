//! The one way to ask git anything.
//!
//! Each question or change is a named operation here, with its command line beside its parser. The command
//! builder is private, so no other module can run git in another way.
//!
//! `gix` reads objects and refs where it can, because a spawn costs ten times as much. The `git`
//! program does all else, and stands in wherever `gix` cannot open or see something.

mod branch_move;
mod case;
mod checkout;
mod command;
mod commit;
mod config;
mod discover;
mod fault;
mod files;
mod git_dir;
mod history;
mod hooks;
mod lfs;
mod lock_record;
mod merge;
mod objects;
mod overlay;
mod pins;
mod rebase;
mod reflog;
mod refs;
mod remote;
mod repo;
mod settings;
mod status;
mod submodules;
mod throwaway;
mod transfer;
mod trees;
mod worktrees;

pub use branch_move::BranchMove;
pub(crate) use checkout::{Checkout, Downloads, ListedPath, Modification};
pub use command::{REPOSITORY_VARIABLES, check_version, version};
pub use commit::{Commit, Committer};
pub use config::ConfigEdit;
pub(crate) use config::{ConfigEntries, ConfigEntry};
pub use discover::git_dir_of;
pub use fault::Fault;
pub use files::{IndexEntry, ignored_files_below, is_tracked_in};
pub(crate) use files::{tracked_files_in, untracked_files_matching};
pub use git_dir::GitDir;
pub use history::Graph;
pub use hooks::{
    configured_hook_commands, exec_path, hooks_folder, hooks_path_is_per_worktree, hooks_paths_of_worktree,
};
pub(crate) use lfs::{LfsPointer, is_lfs_installed};
pub use merge::{MergeReport, Merged, Merger, Remark, Versions, is_in_conflict};
pub use overlay::{ChangedFile, Draft, Overlay, TextMerge};
pub use pins::{PINS, Pins};
pub use rebase::{RebaseRequest, RebaseSteps, Rebaser, Stop};
pub use reflog::ReflogEntry;
pub(crate) use refs::RefGuard;
pub use refs::{RefEdit, Transaction, check_name_length, is_branch_name};
pub(crate) use remote::RequestListing;
pub use remote::{Pushed, Remote};
pub use repo::Repo;
pub use status::{DirtyPaths, Edit};
pub(crate) use submodules::Submodule;
pub use throwaway::ThrowawayRepo;
pub(crate) use transfer::{PackRequest, init_for, tag_targets};
pub use trees::{Change, TreeEntry};
pub(crate) use worktrees::SCRATCH_PREFIX;
pub use worktrees::{Worktree, fill_worktree};
