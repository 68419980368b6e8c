//! Runs a command with no controlling terminal, when we have one.
//!
//! A process group cannot reach into another session. So a second `land` leaves ours, supervises the
//! command there in a group of its own, and says how it ended. It stops the command when its input closes.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write, stderr, stdin};
use std::path::Path;
use std::process::{Command, ExitCode};

use serde::{Deserialize, Serialize};

use super::group::{Ending, Group, Watch};
use super::stop::Stop;
use crate::error::{GateError, IoContext, Result};
use crate::os;

/// The first argument of that second process.
const FLAG: &str = "--supervise-without-terminal";

#[derive(Serialize, Deserialize)]
enum SupervisorReport {
    Exited(i32),
    CannotStart(String),
}

pub(super) fn is_attached() -> bool {
    File::open("/dev/tty").is_ok()
}

/// The supervisor for `command`. It takes a socket as its input, the slot's lock as its output, and
/// passes the command's output to its standard error.
pub(super) fn supervisor(command: &Command, record: &Path) -> Result<Command> {
    let mut supervisor = Command::new(os::running_program().doing("find", "land")?);
    supervisor.arg(FLAG).arg(record).arg(command.get_program()).args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => supervisor.env(name, value),
            None => supervisor.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        supervisor.current_dir(folder);
    }
    Ok(supervisor)
}

/// How the command ended, by the account of a supervisor that has exited.
pub(super) fn read_ending(socket: impl Read) -> Result<Ending> {
    match serde_json::from_reader(socket) {
        Ok(SupervisorReport::Exited(status)) => Ok(Ending::Exited(os::status_from_number(status))),
        Ok(SupervisorReport::CannotStart(cause)) => Ok(Ending::CannotStart(std::io::Error::other(cause))),
        Err(_) => Err(GateError::SupervisorLost.into()),
    }
}

/// Does the supervisor's work, if this process was started as one.
pub fn supervise_if_asked() -> Option<ExitCode> {
    let args = Vec::from_iter(std::env::args_os().skip(1));
    let [flag, record, program, args @ ..] = args.as_slice() else { return None };
    if flag != FLAG {
        return None;
    }
    Some(match supervise(record.as_ref(), program, args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(stderr(), "{error}");
            ExitCode::FAILURE
        }
    })
}

fn supervise(record: &Path, program: &OsString, args: &[OsString]) -> Result<()> {
    os::leave_terminal().doing("leave", "the terminal")?;
    let lock = os::duplicate_stdout().doing("take", "the slot's lock")?;
    let mut socket = os::duplicate_stdin().doing("take", "standard input")?;
    let stop = Stop::default();
    let on_close = stop.clone();
    std::thread::spawn(move || {
        let _ = stdin().read_to_end(&mut Vec::new());
        on_close.request();
    });

    let mut command = Command::new(program);
    command.args(args);
    let watch = Watch {
        timeout: None,
        clock_paused: &|| false,
        should_stop: &|| stop.is_requested(),
        output: &mut |bytes| {
            // With nobody left to read, the command still gets its time to tidy up.
            let _ = stderr().write_all(bytes);
            Ok(())
        },
    };
    let report = match Group::start(Some(&lock))?.recorded_at(record)?.run(command, watch)? {
        Ending::Exited(status) => SupervisorReport::Exited(os::status_to_number(status)),
        Ending::CannotStart(cause) => SupervisorReport::CannotStart(cause.to_string()),
        Ending::Stopped | Ending::TimedOut(_) => return Ok(()),
    };
    socket.write_all(serde_json::json!(report).to_string().as_bytes()).doing("answer", "the runner")
}
