//! Starting children, talking to them, and asking how they are.

use std::fs::File;
use std::io::{self, PipeReader};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::time::Duration;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::Signal;

/// Makes the command lead a process group of its own, which Ctrl-C does not reach.
pub fn start_in_own_group(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Makes the command start in the process group that `leader` leads.
pub(crate) fn join_process_group(command: &mut Command, leader: &Child) -> io::Result<()> {
    command.process_group(i32::try_from(leader.id()).map_err(io::Error::other)?);
    Ok(())
}

/// Replaces this process with the command. It returns only if the command cannot start.
pub fn exec(command: &mut Command) -> io::Error {
    command.exec()
}

/// Gives the command one end of a two-way socket as its standard input, and returns the other end.
pub(crate) fn socket_as_stdin(command: &mut Command) -> io::Result<UnixStream> {
    let (ours, theirs) = UnixStream::pair()?;
    command.stdin(OwnedFd::from(theirs));
    Ok(ours)
}

/// Opens this process's standard input as a file.
pub(crate) fn duplicate_stdin() -> io::Result<File> {
    io::stdin().as_fd().try_clone_to_owned().map(File::from)
}

/// Opens this process's standard output as a file.
pub(crate) fn duplicate_stdout() -> io::Result<File> {
    io::stdout().as_fd().try_clone_to_owned().map(File::from)
}

/// Waits up to `limit`, and says whether the pipe can now be read without blocking.
pub(crate) fn wait_for_input(pipe: &PipeReader, limit: Duration) -> bool {
    let limit = PollTimeout::try_from(limit).unwrap_or(PollTimeout::ZERO);
    poll(&mut [PollFd::new(pipe.as_fd(), PollFlags::POLLIN)], limit).is_ok_and(|ready| ready > 0)
}

/// Turns an exit status into a number that can be sent to another process.
pub(crate) fn status_to_number(status: ExitStatus) -> i32 {
    status.into_raw()
}

/// Reads a number that [`status_to_number`] made.
pub(crate) fn status_from_number(number: i32) -> ExitStatus {
    ExitStatus::from_raw(number)
}

/// What a child is doing.
#[derive(Clone, Copy)]
pub(crate) enum ChildState {
    Running,
    /// It is stopped, for touching a terminal that a background group may not use.
    Prompting,
    Ended(ExitStatus),
}

/// Returns the child's new state, if that has changed. A child that has ended is reaped, and must not be polled again.
pub(crate) fn poll_child(child: &Child) -> Option<ChildState> {
    let pid = Pid::from_raw(i32::try_from(child.id()).ok()?);
    match waitpid(pid, Some(WaitPidFlag::WNOHANG | WaitPidFlag::WUNTRACED)).ok()? {
        WaitStatus::Exited(_, code) => Some(ChildState::Ended(ExitStatus::from_raw(code << 8))),
        WaitStatus::Signaled(_, signal, _) => Some(ChildState::Ended(ExitStatus::from_raw(signal as i32))),
        WaitStatus::Stopped(_, Signal::SIGTTIN | Signal::SIGTTOU) => Some(ChildState::Prompting),
        _ => None,
    }
}
