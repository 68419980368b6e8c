//! Every call that is particular to Unix, and all that differs between Linux and macOS.
//!
//! No other module uses `nix`, `signal_hook`, `libc` or `std::os`, and a test keeps it so.

mod children;
mod files;
mod machine;
mod processes;
mod signals;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "macos.rs")]
mod system;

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
pub use processes::{ProcessId, RunningProcess, detach, processes_marked};
pub(crate) use processes::{leave_terminal, marked_members, running_program};
#[cfg(debug_assertions)]
pub(crate) use signals::raise;
pub use signals::{Signal, end_like, wait_relaying_signals};
pub(crate) use signals::{fatal_signal, set_on_termination, signal_group};
pub use system::{parent_of, processes_using};
