//! What Linux tells of its processes, through `/proc`.

use std::fs;
use std::path::Path;

use super::RunningProcess;

pub const CACHE_FOLDER: &str = ".cache";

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

pub fn has_variable(pid: u32, variable: &str) -> bool {
    fs::read(format!("/proc/{pid}/environ"))
        .is_ok_and(|environment| environment.split(|&byte| byte == 0).any(|pair| pair == variable.as_bytes()))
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
