//! Every call that is particular to Unix, and all that differs between Linux and macOS.
//!
//! No other module uses `nix`, `signal_hook`, `libc` or `std::os`, and a test keeps it so.

mod children;
mod files;
#[cfg(all(target_os = "linux", not(feature = "as-macos")))]
mod linux;
mod machine;
#[cfg(any(test, not(target_os = "linux"), feature = "as-macos"))]
mod macos;
mod processes;
mod signals;
#[cfg(test)]
mod tests;

#[cfg(all(target_os = "linux", not(feature = "as-macos")))]
use linux as system;
#[cfg(any(not(target_os = "linux"), feature = "as-macos"))]
use macos as system;

pub(crate) use children::{
    ChildState, duplicate_stdin, duplicate_stdout, join_process_group, poll_child, socket_as_stdin, status_from_number,
    status_to_number, wait_for_input,
};
pub use children::{exec, start_in_own_group};
pub(crate) use files::{
    create_private_file, create_private_folder, device_of, inode_of, is_write_denied, space_taken_by,
};
pub use files::{is_locked, mode_of, os_str, permissions, symlink};
pub use machine::{cache_dir, host_name, network_file_system};
pub use processes::{ProcessId, RunningProcess, detach};
pub(crate) use processes::{group_members, leave_terminal, running_program};
#[cfg(debug_assertions)]
pub(crate) use signals::raise;
pub use signals::{Signal, end_like, wait_relaying_signals};
pub(crate) use signals::{fatal_signal, set_on_termination, signal_group};
pub use system::{parent_of, processes_marked, processes_using};

/// Whether to act as on macOS. The feature `as-macos` lets the tests take those paths on Linux.
pub const IS_MACOS: bool = cfg!(any(target_os = "macos", feature = "as-macos"));
