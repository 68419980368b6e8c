//! What macOS tells of its processes, through `sysinfo`. It runs on Linux too, for the tests.

use std::path::Path;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::RunningProcess;

/// A process's name, parent, state and start. Each further detail costs a system call for every process.
fn basics() -> ProcessRefreshKind {
    ProcessRefreshKind::nothing().without_tasks()
}

/// What `read` makes of each live process. A zombie counts as gone.
fn survey<T>(
    which: ProcessesToUpdate<'_>,
    details: ProcessRefreshKind,
    read: impl Fn(&Process) -> Option<T>,
) -> Vec<T> {
    let Ok(mut system) = System::new() else { return Vec::new() };
    system.refresh_processes_specifics(which, true, details);
    let is_live = |process: &&Process| process.status() != ProcessStatus::Zombie;
    system.processes().values().filter(is_live).filter_map(read).collect()
}

fn inspect<T>(pid: u32, read: impl Fn(&Process) -> Option<T>) -> Option<T> {
    survey(ProcessesToUpdate::Some(&[Pid::from_u32(pid)]), basics(), read).pop()
}

/// In seconds since 1970. `sysinfo` gives 0 for a process that it may not ask about.
pub fn start_time(pid: u32) -> Option<u64> {
    inspect(pid, |process| Some(process.start_time()).filter(|&time| time > 0))
}

/// The PID of the parent of a live process.
pub fn parent_of(pid: u32) -> Option<u32> {
    inspect(pid, |process| process.parent().map(Pid::as_u32))
}

/// Start times are absolute here, so they already tell one boot from the next.
pub fn boot_id() -> String {
    String::new()
}

pub fn pid_namespace() -> String {
    String::new()
}

pub fn all_pids() -> Vec<u32> {
    survey(ProcessesToUpdate::All, basics(), |process| Some(process.pid().as_u32()))
}

/// The live processes that were started with `variable` (`NAME=value`). It is for tests and benchmarks alone, since
/// macOS hides the environment of its own programs, such as `/bin/sh`.
pub fn processes_marked(variable: &str) -> Vec<u32> {
    survey(ProcessesToUpdate::All, basics().with_environ(UpdateKind::Always), |process| {
        process.environ().iter().any(|pair| pair == variable).then(|| process.pid().as_u32())
    })
}

/// Processes whose working folder lies in `folder`.
pub fn processes_using(folder: &Path) -> Vec<RunningProcess> {
    survey(ProcessesToUpdate::All, basics().with_cwd(UpdateKind::Always), |process| {
        let name = process.name().to_string_lossy().into_owned();
        process.cwd()?.starts_with(folder).then(|| RunningProcess { pid: process.pid().as_u32(), name })
    })
}
