//! What Linux tells of its processes, through `/proc`.

use std::fs;
use std::path::Path;

use super::RunningProcess;

/// One field of `/proc/PID/stat`, by its number in the manual, from the fourth on. A zombie counts as gone.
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

/// The PID of the parent of a live process.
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

/// The live processes that were started with `variable` (`NAME=value`). It is for tests and benchmarks alone.
pub fn processes_marked(variable: &str) -> Vec<u32> {
    let is_marked = |pid: &u32| {
        fs::read(format!("/proc/{pid}/environ"))
            .is_ok_and(|environment| environment.split(|&byte| byte == 0).any(|pair| pair == variable.as_bytes()))
    };
    all_pids().into_iter().filter(is_marked).collect()
}

/// Processes whose working folder, or one of whose open files, lies in `folder`.
pub fn processes_using(folder: &Path) -> Vec<RunningProcess> {
    let inside = |link: &Path| fs::read_link(link).is_ok_and(|target| target.starts_with(folder));
    let uses = |pid: &u32| {
        let mut open_files = fs::read_dir(format!("/proc/{pid}/fd")).into_iter().flatten().flatten();
        inside(format!("/proc/{pid}/cwd").as_ref()) || open_files.any(|file| inside(&file.path()))
    };
    let name = |pid| fs::read_to_string(format!("/proc/{pid}/comm")).unwrap_or_default().trim().to_owned();
    all_pids().into_iter().filter(uses).map(|pid| RunningProcess { pid, name: name(pid) }).collect()
}
