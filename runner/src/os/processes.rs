//! Naming processes, finding them, and cutting this one loose from its starter.

use std::fs::File;
use std::path::PathBuf;

use nix::sys::signal::kill;
use serde::{Deserialize, Serialize};

use super::signals::checked_pid;
use super::{IS_MACOS, Signal, host_name, parent_of, system};

/// Names one process for good: a PID alone is reused, and means nothing in another namespace.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProcessId {
    pub pid: u32,
    pub start_time: u64,
    pub boot_id: String,
    pub pid_namespace: String,
    pub host: String,
}

impl ProcessId {
    /// Names this process.
    pub fn current() -> Self {
        Self::of(std::process::id())
    }

    /// Names the process that has this PID now.
    pub fn of(pid: u32) -> Self {
        Self {
            pid,
            start_time: system::start_time(pid).unwrap_or(0),
            boot_id: system::boot_id(),
            pid_namespace: system::pid_namespace(),
            host: host_name(),
        }
    }

    /// Whether this very process is running where we can see it.
    pub fn is_alive(&self) -> bool {
        self.is_visible() && system::start_time(self.pid) == Some(self.start_time)
    }

    /// Whether its PID has the same meaning here.
    pub fn is_visible(&self) -> bool {
        self.boot_id == system::boot_id() && self.pid_namespace == system::pid_namespace()
    }

    /// Whether it started this process, directly or through others.
    pub fn is_our_ancestor(&self) -> bool {
        self.is_alive()
            && std::iter::successors(parent_of(std::process::id()), |&pid| parent_of(pid))
                .take(256)
                .any(|pid| pid == self.pid)
    }

    /// Sends it a signal, unless the PID now belongs to another process.
    pub fn signal(&self, signal: Signal) {
        if self.is_alive()
            && let Some(pid) = checked_pid(self.pid)
        {
            let _ = kill(pid, signal);
        }
    }
}

/// The live members of a process group.
pub(crate) fn group_members(group: u32) -> Vec<u32> {
    let Some(group) = checked_pid(group) else { return Vec::new() };
    let is_member = |&pid: &u32| checked_pid(pid).is_some_and(|pid| nix::unistd::getpgid(Some(pid)) == Ok(group));
    system::all_pids().into_iter().filter(is_member).filter(|&pid| system::start_time(pid).is_some()).collect()
}

/// The path that starts this very program again. On Linux that holds even after an upgrade has replaced its file.
pub(crate) fn running_program() -> std::io::Result<PathBuf> {
    if IS_MACOS { std::env::current_exe() } else { Ok("/proc/self/exe".into()) }
}

/// Starts a new session, so that this process and its children have no controlling terminal.
pub(crate) fn leave_terminal() -> std::io::Result<()> {
    nix::unistd::setsid()?;
    Ok(())
}

/// Leaves the starter's session and closes every pipe that it handed down.
/// Call it before this process opens any file.
pub fn detach() {
    let _ = leave_terminal();
    let inherited: Vec<i32> = std::fs::read_dir("/dev/fd")
        .into_iter()
        .flatten()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .collect();
    for descriptor in inherited.into_iter().filter(|&descriptor| descriptor > 2) {
        let _ = nix::unistd::close(descriptor);
    }
    if let Ok(nowhere) = File::options().write(true).open("/dev/null") {
        let _ = nix::unistd::dup2_stdout(nowhere);
    }
}

/// A process, with the name of its program.
#[derive(Debug, Clone)]
pub struct RunningProcess {
    pub pid: u32,
    pub name: String,
}
