//! Standing in for a child: its signals in, its ending out.

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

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
        Some(SIGKILL) => drop(signal_hook::low_level::raise(SIGKILL)),
        Some(signal @ (SIGHUP | SIGINT | SIGTERM)) => drop(signal_hook::low_level::emulate_default_handler(signal)),
        _ => {}
    }
    status.code().or(status.signal().map(|signal| 128 + signal)).and_then(|code| code.try_into().ok()).unwrap_or(1)
}
