//! What macOS tells of its processes, through `sysinfo`.

use std::path::Path;

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

use super::RunningProcess;

pub const CACHE_FOLDER: &str = "Library/Caches";

fn snapshot(which: ProcessesToUpdate<'_>) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::everything());
    Some(system)
}

fn inspect<T>(pid: u32, read: impl FnOnce(&Process) -> Option<T>) -> Option<T> {
    let pid = Pid::from_u32(pid);
    let system = snapshot(ProcessesToUpdate::Some(&[pid]))?;
    system.process(pid).filter(|process| process.status() != ProcessStatus::Zombie).and_then(read)
}

pub fn start_time(pid: u32) -> Option<u64> {
    inspect(pid, |process| Some(process.start_time()))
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
    snapshot(ProcessesToUpdate::All)
        .iter()
        .flat_map(|system| system.processes().keys())
        .map(|pid| pid.as_u32())
        .collect()
}

pub fn has_variable(pid: u32, variable: &str) -> bool {
    inspect(pid, |process| Some(process.environ().iter().any(|pair| pair == variable))).unwrap_or(false)
}

/// Processes whose working folder lies in `folder`.
pub fn processes_using(folder: &Path) -> Vec<RunningProcess> {
    snapshot(ProcessesToUpdate::All)
        .iter()
        .flat_map(|system| system.processes().values())
        .filter(|process| process.cwd().is_some_and(|cwd| cwd.starts_with(folder)))
        .map(|process| RunningProcess {
            pid: process.pid().as_u32(),
            name: process.name().to_string_lossy().into_owned(),
        })
        .collect()
}

pub fn network_file_system(found: &nix::sys::statfs::Statfs) -> Option<&'static str> {
    ["nfs", "smbfs", "afpfs", "webdav"].into_iter().find(|kind| *kind == found.filesystem_type_name())
}
