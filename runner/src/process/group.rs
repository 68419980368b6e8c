//! Long-running children, each in a process group that cannot outlive us.
//!
//! The group's leader is a small shell that only waits on a pipe from us. When we die, however we
//! die, the pipe closes and it ends the group.

use std::fs::File;
use std::io::{PipeReader, Read};
use std::net::Shutdown;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::capture::{describe, spawn, wait_until};
use super::terminal;
use crate::error::{IoContext, Result};
use crate::os::{self, ProcessId, Signal, signal_group};

const WATCHDOG: &str = "trap '' TERM INT HUP; read -r line; kill -s TERM 0; kill -s CONT 0; sleep 2; kill -s KILL 0";
/// Between TERM and KILL.
pub(super) const GRACE: Duration = Duration::from_secs(3);
/// How long output may keep coming after the command itself has ended.
const LINGER: Duration = Duration::from_millis(500);
pub(super) const TICK: Duration = Duration::from_millis(25);

/// How a watched command ended.
#[derive(Debug)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut(Duration),
    Stopped,
    CannotStart(std::io::Error),
}

impl Ending {
    /// Whether a signal ended the command, or it exited as a shell does on SIGHUP, SIGINT, SIGKILL or SIGTERM.
    pub fn looks_killed(&self) -> bool {
        matches!(self, Self::Exited(status) if matches!(status.code(), None | Some(129 | 130 | 137 | 143)))
    }

    /// Completes "the command …", unless it succeeded.
    pub fn failure(&self) -> Option<String> {
        match self {
            Self::Exited(status) if status.success() => None,
            Self::Exited(status) => Some(describe(*status)),
            Self::TimedOut(limit) => Some(format!("timed out after {}", crate::clock::brief(*limit))),
            Self::Stopped => Some("was stopped".into()),
            Self::CannotStart(cause) => Some(format!("could not start: {cause}")),
        }
    }
}

/// What to do while a command runs.
pub struct Watch<'a> {
    pub timeout: Option<Duration>,
    /// While this holds, time does not count toward the time-out.
    pub clock_paused: &'a dyn Fn() -> bool,
    pub should_stop: &'a dyn Fn() -> bool,
    /// Takes standard output and standard error, interleaved.
    pub output: &'a mut dyn FnMut(&[u8]) -> Result<()>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    leader: ProcessId,
}

/// A process group. Dropping it kills every member.
pub struct Group {
    watchdog: Child,
    record: Option<PathBuf>,
    /// The lock of the slot that it runs in, if it must be kept from our terminal.
    slot_lock: Option<File>,
}

impl Group {
    /// A group with nothing in it yet. The watchdog shares `held`, a locked file, so that the lock
    /// outlasts every member.
    pub fn start(held: Option<&File>) -> Result<Self> {
        let held = held.map(File::try_clone).transpose().doing("share a lock with", "sh")?;
        let mut watchdog = Command::new("/bin/sh");
        os::start_in_own_group(&mut watchdog).args(["-c", WATCHDOG]).current_dir("/");
        watchdog.stdin(Stdio::piped()).stdout(held.map_or_else(Stdio::null, Stdio::from)).stderr(Stdio::null());
        let watchdog = spawn(&mut watchdog).doing("start", "/bin/sh")?;
        Ok(Self { watchdog, record: None, slot_lock: None })
    }

    /// A group for one command in a slot. What `run` starts in it has no controlling terminal.
    pub fn in_slot(lock: &File, record: &Path) -> Result<Self> {
        let mut group = Self::start(Some(lock))?.recorded_at(record)?;
        if terminal::is_attached() {
            group.slot_lock = Some(lock.try_clone().doing("share a lock with", "land")?);
        }
        Ok(group)
    }

    /// Writes the group down for `end_abandoned_group`, in case we and the watchdog are both stuck or dead.
    pub(super) fn recorded_at(mut self, path: &Path) -> Result<Self> {
        let record = Record { leader: ProcessId::of(self.watchdog.id()) };
        std::fs::write(path, serde_json::json!(record).to_string()).doing("write", path)?;
        self.record = Some(path.to_owned());
        Ok(self)
    }

    /// Starts a member.
    pub fn spawn(&self, command: &mut Command) -> std::io::Result<Child> {
        os::join_process_group(command, &self.watchdog)?;
        spawn(command)
    }

    /// Asks every member to end. Dropping the group kills those that have not.
    pub fn terminate(&self) {
        terminate(self.watchdog.id());
    }

    /// Runs one command with stdin closed, and then ends whatever it left in the group.
    pub fn run(mut self, mut command: Command, watch: Watch<'_>) -> Result<Ending> {
        if let Some((lock, record)) = self.slot_lock.take().zip(self.record.as_ref()) {
            let supervisor = terminal::supervisor(&command, record)?;
            return self.run_through(supervisor, lock, watch);
        }
        let program = command.get_program().to_owned();
        let (reader, writer) = std::io::pipe().doing("make a pipe for", &program)?;
        let errors = writer.try_clone().doing("make a pipe for", &program)?;
        let spawned = self.spawn(command.stdin(Stdio::null()).stdout(writer).stderr(errors));
        drop(command);
        let mut child = match spawned {
            Ok(child) => child,
            Err(cause) => return Ok(Ending::CannotStart(cause)),
        };
        let ending = self.follow(&mut child, &mut Pipe { reader, open: true }, watch, &|| self.terminate());
        drop(self);
        // It may have left the group.
        let _ = child.kill();
        let _ = child.wait();
        ending
    }

    /// Leaves the command to a supervisor in another session, and keeps the clock and the output here.
    fn run_through(self, mut supervisor: Command, lock: File, watch: Watch<'_>) -> Result<Ending> {
        let (reader, writer) = std::io::pipe().doing("make a pipe for", "land")?;
        let ours = os::socket_as_stdin(&mut supervisor).doing("make a socket for", "land")?;
        let spawned = self.spawn(supervisor.stdout(lock).stderr(writer));
        drop(supervisor);
        let mut child = match spawned {
            Ok(child) => child,
            Err(cause) => return Ok(Ending::CannotStart(cause)),
        };
        let ask_to_end = || drop(ours.shutdown(Shutdown::Write));
        let ending = self.follow(&mut child, &mut Pipe { reader, open: true }, watch, &ask_to_end);
        ask_to_end();
        if !wait_until(GRACE, || !matches!(child.try_wait(), Ok(None))) {
            let _ = child.kill();
        }
        let _ = child.wait();
        // A supervisor that was killed has left its group on record.
        if let Some(record) = &self.record {
            end_abandoned_group(record);
        }
        match ending? {
            Ending::Exited(_) => terminal::read_ending(&ours),
            cut_short => Ok(cut_short),
        }
    }

    fn follow(&self, child: &mut Child, pipe: &mut Pipe, watch: Watch<'_>, ask_to_end: &dyn Fn()) -> Result<Ending> {
        let mut counted = Duration::ZERO;
        let mut last_tick = Instant::now();
        let ending = loop {
            if pipe.open {
                pipe.pump(watch.output)?;
            } else {
                wait_until(TICK, || !matches!(child.try_wait(), Ok(None)));
            }
            if let Some(status) = child.try_wait().doing("wait for", "a command")? {
                break Ending::Exited(status);
            }
            if last_tick.elapsed() < TICK {
                continue;
            }
            if !(watch.clock_paused)() {
                // A long gap means that we were stopped or asleep, which is not the command's doing.
                counted += last_tick.elapsed().min(Duration::from_secs(1));
            }
            last_tick = Instant::now();
            if (watch.should_stop)() {
                break Ending::Stopped;
            }
            if let Some(limit) = watch.timeout.filter(|&limit| counted >= limit) {
                break Ending::TimedOut(limit);
            }
        };
        ask_to_end();
        let deadline = Instant::now() + if matches!(ending, Ending::Exited(_)) { LINGER } else { GRACE };
        while pipe.open && Instant::now() < deadline {
            pipe.pump(watch.output)?;
        }
        wait_until(deadline.saturating_duration_since(Instant::now()), || !matches!(child.try_wait(), Ok(None)));
        Ok(ending)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        // The watchdog is not reaped yet, so its id cannot have passed to another group.
        signal_group(self.watchdog.id(), Signal::SIGKILL);
        let _ = self.watchdog.wait();
        if let Some(record) = &self.record {
            let _ = std::fs::remove_file(record);
        }
    }
}

struct Pipe {
    reader: PipeReader,
    open: bool,
}

impl Pipe {
    /// Passes on what arrives within one tick.
    fn pump(&mut self, output: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        if !os::wait_for_input(&self.reader, TICK) {
            return Ok(());
        }
        let mut buffer = [0; 64 * 1024];
        match self.reader.read(&mut buffer) {
            Err(cause) if cause.kind() == std::io::ErrorKind::Interrupted => {}
            Ok(0) | Err(_) => self.open = false,
            Ok(length) => output(&buffer[..length])?,
        }
        Ok(())
    }
}

fn terminate(group: u32) {
    signal_group(group, Signal::SIGTERM);
    signal_group(group, Signal::SIGCONT);
}

/// Ends the group that a dead or fenced owner recorded in a slot, once it is proven to be that group.
pub fn end_abandoned_group(record_path: &Path) {
    let record = std::fs::read(record_path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let Some(Record { leader }) = record else { return };
    if leader.is_alive() || record_path.parent().is_some_and(|slot| has_orphans_in(slot, &leader)) {
        // No other group can get this id while one member lives.
        let members = || os::group_members(leader.pid);
        let is_watchdog = |pid: u32| pid == leader.pid || os::parent_of(pid) == Some(leader.pid);
        terminate(leader.pid);
        wait_until(GRACE, || members().into_iter().all(is_watchdog));
        if !members().is_empty() {
            signal_group(leader.pid, Signal::SIGKILL);
            wait_until(GRACE, || members().is_empty());
        }
    }
    let _ = std::fs::remove_file(record_path);
}

/// Whether the group of a leader that has died is still at work in the slot. Its id alone may be another's by now.
fn has_orphans_in(slot: &Path, leader: &ProcessId) -> bool {
    let members = if leader.is_visible() { os::group_members(leader.pid) } else { Vec::new() };
    !members.is_empty()
        && !members.contains(&leader.pid)
        && slot
            .canonicalize()
            .is_ok_and(|slot| os::processes_using(&slot).iter().any(|user| members.contains(&user.pid)))
}
