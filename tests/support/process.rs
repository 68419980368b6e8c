//! Running commands, and waiting on conditions.

use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use land_runner::os::ProcessId;
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

/// Only a test that is failing waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(value) = found() {
            return value;
        }
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep((began.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(100)));
    }
}

#[track_caller]
pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

pub fn signal(pid: u32, signal: Signal) {
    let _ = kill(Pid::from_raw(pid.try_into().unwrap()), signal);
}

/// A zombie counts as gone.
pub fn is_alive(pid: u32) -> bool {
    ProcessId::of(pid).is_alive()
}

/// A command that is running, with its output going to files. Dropping it kills it.
pub struct Background {
    child: Child,
    description: String,
    stdout: File,
    stderr: File,
}

impl Background {
    pub fn start(command: &mut Command) -> Self {
        Self::start_with(command, Stdio::null())
    }

    pub fn start_with(command: &mut Command, stdin: Stdio) -> Self {
        let (stdout, stderr) = (tempfile::tempfile().unwrap(), tempfile::tempfile().unwrap());
        let child =
            command.stdin(stdin).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap()).spawn();
        let description = format!("{:?} {:?}", command.get_program(), Vec::from_iter(command.get_args()));
        Self { child: child.unwrap(), description, stdout, stderr }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn signal(&self, which: Signal) {
        signal(self.pid(), which);
    }

    pub fn is_running(&mut self) -> bool {
        self.child.try_wait().unwrap().is_none()
    }

    /// What it has printed so far.
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    pub fn stderr(&self) -> String {
        contents(&self.stderr)
    }

    #[track_caller]
    pub fn finish(mut self) -> Finished {
        let status = wait_for(&format!("{} has ended", self.description), || self.child.try_wait().unwrap());
        Finished { status, stdout: self.stdout(), stderr: self.stderr(), description: self.description.clone() }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}

#[derive(Debug)]
pub struct Finished {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    description: String,
}

impl Finished {
    #[track_caller]
    pub fn of(command: &mut Command) -> Self {
        Background::start(command).finish()
    }

    #[track_caller]
    pub fn with_input(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(input.as_ref()).and_then(|()| file.rewind()).unwrap();
        Background::start_with(command, file.into()).finish()
    }

    fn report(&self) -> String {
        format!(
            "{} ended with {}\n--- stdout\n{}--- stderr\n{}",
            self.description, self.status, self.stdout, self.stderr
        )
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.status.code(), Some(code), "{}", self.report());
        self
    }

    #[track_caller]
    pub fn success(self) -> Self {
        self.exits(0)
    }

    /// On stdout or stderr.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.stdout.contains(text) || self.stderr.contains(text), "no {text:?}: {}", self.report());
        self
    }

    /// The one object on stdout, whose `ok` has to agree with the exit status.
    #[track_caller]
    pub fn json(&self) -> Value {
        let Ok(reply) = serde_json::from_str::<Value>(&self.stdout) else { panic!("not JSON: {}", self.report()) };
        assert_eq!(reply["ok"], self.status.success(), "{}", self.report());
        reply
    }

    /// Checks the contract's error shape, and gives the reply.
    #[track_caller]
    pub fn fails_with(self, status: i32, code: &str) -> Value {
        let reply = self.exits(status).json();
        assert_eq!(reply["error"]["code"], code, "{reply}");
        assert!(
            ["message", "hint"].iter().all(|field| reply["error"][field].as_str().is_some_and(|text| !text.is_empty())),
            "{reply}"
        );
        reply
    }
}
