//! What macOS would use to learn of processes, run on real ones on any system.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::macos;

#[test]
fn sysinfo_knows_a_child_until_it_ends_and_takes_a_zombie_for_gone() {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path().canonicalize().unwrap();
    let mut child = Command::new("cat").current_dir(&folder).stdin(Stdio::piped()).spawn().unwrap();
    let pid = child.id();

    let started = macos::start_time(pid).unwrap();
    assert!(started.abs_diff(UNIX_EPOCH.elapsed().unwrap().as_secs()) < 600, "{started} is no time of day");
    assert_eq!(macos::parent_of(pid), Some(std::process::id()));
    assert!(macos::all_pids().contains(&pid));
    assert_eq!(Vec::from_iter(macos::processes_using(&folder).iter().map(|user| user.pid)), [pid]);
    assert_eq!(macos::start_time(pid), Some(started));
    assert_eq!(macos::boot_id() + &macos::pid_namespace(), "");

    drop(child.stdin.take());
    let closed = Instant::now();
    while macos::start_time(pid).is_some() {
        assert!(closed.elapsed() < Duration::from_secs(120), "the zombie counts as alive");
        std::thread::sleep(Duration::from_millis(5));
    }
    assert!(!macos::all_pids().contains(&pid) && macos::processes_using(&folder).is_empty());
    child.wait().unwrap();
}

#[test]
fn sysinfo_finds_a_process_by_a_whole_variable() {
    let path = format!("PATH={}", std::env::var("PATH").unwrap());
    assert!(macos::processes_marked(&path).contains(&std::process::id()));
    assert!(!macos::processes_marked(&path[..path.len() - 1]).contains(&std::process::id()));
}
