//! A temporary folder that is home, cache and configuration to all that a test starts.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;

use nix::sys::signal::Signal;
use tempfile::TempDir;

use super::process::{signal, wait_until};

pub const LAND: &str = env!("CARGO_BIN_EXE_land");

const GIT_CONFIG: &str = "[user]\nname = Tester\nemail = tester@example.invalid\n[init]\ndefaultBranch = main\n\
                          [protocol \"file\"]\nallow = always\n[gc]\nauto = 0\n[maintenance]\nauto = false\n";

pub struct Sandbox {
    pub root: PathBuf,
    variables: RefCell<Vec<(OsString, OsString)>>,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new() -> Rc<Self> {
        let folder = tempfile::Builder::new().prefix("land-test-").tempdir().unwrap();
        let sandbox =
            Self { root: folder.path().canonicalize().unwrap(), variables: RefCell::default(), _folder: folder };
        sandbox.write("home/.gitconfig", GIT_CONFIG);
        sandbox.write("gate.sh", include_str!("gate.sh"));
        sandbox.write("tmp/.keep", "");
        std::fs::create_dir(sandbox.path("bin")).unwrap();
        std::os::unix::fs::symlink(LAND, sandbox.path("bin/land")).unwrap();
        Rc::new(sandbox)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.path(name), content.as_ref());
    }

    /// Empty if the file is not there.
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap();
    }

    /// Puts a shell script first on the `PATH`.
    pub fn install_program(&self, name: &str, script: &str) {
        self.write_script(&self.path("bin").join(name), script);
    }

    /// Written by a child, since a file that any thread of ours has open cannot be executed.
    pub fn write_script(&self, path: &Path, script: &str) {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut writer = self.command("/bin/sh");
        assert!(
            writer
                .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#])
                .arg(path)
                .arg(script)
                .status()
                .unwrap()
                .success()
        );
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Sets a variable for every later command.
    pub fn set_env(&self, name: &str, value: impl AsRef<OsStr>) {
        self.variables.borrow_mut().push((name.into(), value.as_ref().into()));
    }

    /// A command with nothing of the user's environment but `PATH`, and with `land` on that.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        let path = std::env::join_paths(std::iter::once(self.path("bin")).chain(std::env::split_paths(&inherited)));
        let mut command = Command::new(program);
        command.env_clear().current_dir(&self.root).env("PATH", path.unwrap()).env("SANDBOX", &self.root);
        command
            .env("HOME", self.path("home"))
            .env("LAND_CACHE_DIR", self.path("cache"))
            .env("TMPDIR", self.path("tmp"));
        command.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_CEILING_DIRECTORIES", self.root.parent().unwrap());
        // A retry in the middle of a test would be a gate run that it did not ask for.
        command.env("LAND_FIRST_RETRY", "1h");
        command.envs(self.variables.borrow().iter().cloned());
        command
    }

    /// Every live process that came from one of this sandbox's commands.
    pub fn processes(&self) -> Vec<u32> {
        let mut found = land_runner::os::processes_marked(&format!("SANDBOX={}", self.root.display()));
        // macOS hides the environment of its own programs, such as `sh` and `sleep`.
        if land_runner::os::IS_MACOS {
            found.extend(land_runner::os::processes_using(&self.root).iter().map(|user| user.pid));
            found.sort_unstable();
            found.dedup();
        }
        found
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        wait_until("the sandbox's processes have ended", || {
            self.processes().into_iter().inspect(|&pid| signal(pid, Signal::SIGKILL)).count() == 0
        });
    }
}

pub(super) fn write(path: &Path, content: &[u8]) {
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(path, content).unwrap();
}
