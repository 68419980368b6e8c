//! Everything that differs between Linux and macOS.

use std::fs::File;
use std::path::{Path, PathBuf};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

pub use os::{parent_of, processes_using};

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
    pub fn current() -> Self {
        Self::of(std::process::id())
    }

    pub fn of(pid: u32) -> Self {
        Self {
            pid,
            start_time: os::start_time(pid).unwrap_or(0),
            boot_id: os::boot_id(),
            pid_namespace: os::pid_namespace(),
            host: host_name(),
        }
    }

    /// Whether this very process is running where we can see it.
    pub fn is_alive(&self) -> bool {
        self.is_visible() && os::start_time(self.pid) == Some(self.start_time)
    }

    /// Whether its PID has the same meaning here.
    pub fn is_visible(&self) -> bool {
        self.boot_id == os::boot_id() && self.pid_namespace == os::pid_namespace()
    }

    pub fn is_our_ancestor(&self) -> bool {
        self.is_alive()
            && std::iter::successors(parent_of(std::process::id()), |&pid| parent_of(pid))
                .take(256)
                .any(|pid| pid == self.pid)
    }

    /// Sends nothing if the PID now belongs to another process.
    pub fn signal(&self, signal: Signal) {
        if self.is_alive()
            && let Some(pid) = target(self.pid)
        {
            let _ = kill(pid, signal);
        }
    }
}

/// Refuses the ids that `kill` reads as "my own group" or "everyone".
fn target(id: u32) -> Option<Pid> {
    i32::try_from(id).ok().filter(|&id| id > 1).map(Pid::from_raw)
}

pub(crate) fn signal_group(group: u32, signal: Signal) {
    if let Some(group) = target(group) {
        let _ = killpg(group, signal);
    }
}

/// The live members of a process group that were started with `variable` (`NAME=value`).
pub(crate) fn marked_members(group: u32, variable: &str) -> Vec<u32> {
    let in_group = |&pid: &u32| target(pid).is_some_and(|pid| nix::unistd::getpgid(Some(pid)).ok() == target(group));
    os::all_pids().into_iter().filter(in_group).filter(|&pid| os::has_variable(pid, variable)).collect()
}

/// The live processes that were started with `variable` (`NAME=value`).
pub fn processes_marked(variable: &str) -> Vec<u32> {
    os::all_pids().into_iter().filter(|&pid| os::has_variable(pid, variable)).collect()
}

/// Starts this very program again. On Linux that holds even after an upgrade has replaced its file.
pub(crate) fn running_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

pub fn host_name() -> String {
    nix::unistd::gethostname().map(|name| name.to_string_lossy().into_owned()).unwrap_or_default()
}

/// Where scratch worktrees and machine-wide locks live.
pub fn cache_dir() -> PathBuf {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    if let Some(chosen) = variable("LAND_CACHE_DIR") {
        return std::path::absolute(&chosen).unwrap_or(chosen);
    }
    variable("XDG_CACHE_HOME")
        .filter(|path| path.is_absolute())
        .or_else(|| std::env::home_dir().map(|home| home.join(os::CACHE_FOLDER)))
        .unwrap_or_else(std::env::temp_dir)
        .join("land")
}

/// Leaves the starter's session and closes every pipe that it handed down.
/// Call it before this process opens any file.
pub fn detach() {
    let _ = nix::unistd::setsid();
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

/// The kind of network file system that `path` is on, where kernel locks cannot be trusted.
pub fn network_file_system(path: &Path) -> Option<&'static str> {
    os::network_file_system(&nix::sys::statfs::statfs(path).ok()?)
}

/// Whether some process holds the exclusive kernel lock on the file.
pub fn is_locked(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock)))
}

/// A process that works inside some folder.
#[derive(Debug, Clone)]
pub struct Occupant {
    pub pid: u32,
    pub name: String,
}

#[cfg(target_os = "linux")]
mod os {
    use std::fs;
    use std::path::Path;

    use super::Occupant;

    pub const CACHE_FOLDER: &str = ".cache";

    /// The fields of `stat` from the third on. A zombie counts as gone.
    fn stat_field(pid: u32, number: usize) -> Option<u64> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        fields.next().filter(|state| !matches!(*state, "Z" | "X"))?;
        fields.nth(number - 4)?.parse().ok()
    }

    pub fn start_time(pid: u32) -> Option<u64> {
        stat_field(pid, 22)
    }

    pub fn parent_of(pid: u32) -> Option<u32> {
        stat_field(pid, 4)?.try_into().ok().filter(|&parent| parent > 0)
    }

    pub fn boot_id() -> String {
        fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
    }

    pub fn pid_namespace() -> String {
        fs::read_link("/proc/self/ns/pid").unwrap_or_default().to_string_lossy().into_owned()
    }

    pub fn all_pids() -> Vec<u32> {
        let entries = fs::read_dir("/proc").into_iter().flatten();
        entries.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok()).collect()
    }

    pub fn has_variable(pid: u32, variable: &str) -> bool {
        fs::read(format!("/proc/{pid}/environ"))
            .is_ok_and(|environment| environment.split(|&byte| byte == 0).any(|pair| pair == variable.as_bytes()))
    }

    /// Processes whose working folder, or one of whose open files, lies in `folder`.
    pub fn processes_using(folder: &Path) -> Vec<Occupant> {
        let inside = |link: &Path| fs::read_link(link).is_ok_and(|target| target.starts_with(folder));
        let uses = |pid: &u32| {
            let mut open_files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
            inside(format!("/proc/{pid}/cwd").as_ref()) || open_files.any(|file| inside(&file.path()))
        };
        let name = |pid| fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default().trim().to_owned();
        all_pids().into_iter().filter(uses).map(|pid| Occupant { pid, name: name(pid) }).collect()
    }

    pub fn network_file_system(found: &nix::sys::statfs::Statfs) -> Option<&'static str> {
        const KINDS: [(i128, &str); 6] = [
            (0x6969, "NFS"),
            (0x517b, "SMB"),
            (0xff53_4d42, "CIFS"),
            (0xfe53_4d42, "SMB2"),
            (0x0102_1997, "9p"),
            (0x0bd0_0bd0, "Lustre"),
        ];
        KINDS.iter().find(|(magic, _)| *magic == i128::from(found.filesystem_type().0)).map(|(_, name)| *name)
    }
}

#[cfg(not(target_os = "linux"))]
mod os {
    use std::path::Path;

    use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

    use super::Occupant;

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
    pub fn processes_using(folder: &Path) -> Vec<Occupant> {
        snapshot(ProcessesToUpdate::All)
            .iter()
            .flat_map(|system| system.processes().values())
            .filter(|process| process.cwd().is_some_and(|cwd| cwd.starts_with(folder)))
            .map(|process| Occupant {
                pid: process.pid().as_u32(),
                name: process.name().to_string_lossy().into_owned(),
            })
            .collect()
    }

    pub fn network_file_system(found: &nix::sys::statfs::Statfs) -> Option<&'static str> {
        ["nfs", "smbfs", "afpfs", "webdav"].into_iter().find(|kind| *kind == found.filesystem_type_name())
    }
}
