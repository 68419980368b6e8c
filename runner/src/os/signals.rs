//! Sending, catching and passing on signals.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use nix::sys::signal::Signal;
use nix::sys::signal::{kill, killpg};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

/// Refuses the ids that `kill` reads as "my own group" or "everyone".
pub(super) fn checked_pid(id: u32) -> Option<Pid> {
    i32::try_from(id).ok().filter(|&id| id > 1).map(Pid::from_raw)
}

/// Sends a signal to every member of a process group.
pub(crate) fn signal_group(group: u32, signal: Signal) {
    if let Some(group) = checked_pid(group) {
        let _ = killpg(group, signal);
    }
}

/// Sends a signal to this process.
pub(crate) fn raise(signal: Signal) {
    let _ = nix::sys::signal::raise(signal);
}

/// Returns the signal that ended a child, if one did and it has a name.
pub(crate) fn fatal_signal(status: ExitStatus) -> Option<Signal> {
    Signal::try_from(status.signal()?).ok()
}

/// Sets `flag` on Ctrl-C, TERM or a closed terminal. Once it is set, such a signal ends the process.
pub(crate) fn set_on_termination(flag: &Arc<AtomicBool>) {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without a handler the default action ends us, which every effect here survives.
        let _ = signal_hook::flag::register_conditional_default(signal, Arc::clone(flag));
        let _ = signal_hook::flag::register(signal, Arc::clone(flag));
    }
}

/// Waits for the child, and passes on the signals that other processes send us. Those from the
/// terminal have reached it already.
pub fn wait_relaying_signals(child: &mut Child) -> std::io::Result<ExitStatus> {
    let mut signals = SignalsInfo::<WithOrigin>::new([SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2])?;
    let pid = Pid::from_raw(i32::try_from(child.id()).map_err(std::io::Error::other)?);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // The child is not reaped yet, so its id is still its own.
        for origin in signals.wait().filter(|origin| origin.signal != SIGCHLD && origin.process.is_some()) {
            let _ = kill(pid, Signal::try_from(origin.signal).ok());
        }
    }
}

/// Dies of the signal that ended the child, unless that would dump our core; or else gives the
/// exit status that a shell would report for it.
pub fn end_like(status: ExitStatus) -> u8 {
    match status.signal() {
        Some(SIGKILL) => raise(Signal::SIGKILL),
        Some(signal @ (SIGHUP | SIGINT | SIGTERM)) => drop(signal_hook::low_level::emulate_default_handler(signal)),
        _ => {}
    }
    status.code().or(status.signal().map(|signal| 128 + signal)).and_then(|code| code.try_into().ok()).unwrap_or(1)
}
