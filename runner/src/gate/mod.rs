//! Running the project's checks on a commit, and the proof that they passed.

mod checks;
mod copies;
mod env_file;
mod environment;
mod excerpt;
mod expiry;
mod git_folder;
mod green;
pub mod hints;
mod job;
mod keys;
mod launch;
mod lfs;
mod log;
mod mirror;
mod results;
mod room;
mod session;
mod settings;
mod shares;
mod slot;
mod submodules;
mod suspend;
mod tampering;
mod tree;
mod turn;
mod variables;
mod warm;

pub use copies::{copy_ignored_files, ignored_files_to_copy};
pub use environment::{
    LOCK_TOKENS_VARIABLE, LOCK_WAIT_VARIABLE, PRIVATE_VARIABLES, RESTARTS_VARIABLE, isolated_command,
};
pub use excerpt::{excerpt, excerpt_of, read_plain};
pub(crate) use expiry::expire_slots;
pub use green::{ForMain, ForStaging, Green, checks_for_main, checks_for_staging, has_passed_every_check};
pub use job::{CheckReport, Job, Report, Verdict};
pub use land_core::experiment::Caches;
pub use launch::work;
pub(crate) use log::Log;
pub use results::MOST_FAILED_TESTS;
pub use results::kept::failed_tests_of;
pub(crate) use results::kept::{load_json, save_json, tests_of_pass};
pub use results::{NoResults, framework_of};
pub(crate) use room::make_room;
pub use room::{check_room, disks, sizes_of_slots};
pub use session::{Attempt, run_now};
pub(crate) use slot::{Pool, Slot};
pub(crate) use suspend::repeat_after_sleep;
pub use turn::execute;
pub(crate) use turn::{evict_runners_before, prepare_slot};
pub use variables::{check_can_gate, variables};
