//! Throwaway repositories, sealed off from the user's configuration and cache.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tempfile::TempDir;

const GIT_CONFIG: &str = "[user]\nname = Bench\nemail = bench@example.invalid\n[init]\ndefaultBranch = main\n\
                          [gc]\nauto = 0\n[maintenance]\nauto = false\n";
const FILES_IN_A_FOLDER: usize = 100;

pub fn find_land(given: Option<PathBuf>) -> Result<PathBuf> {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    if given.is_none() {
        Command::new(env!("CARGO")).args(["build", "--release", "--workspace"]).current_dir(&workspace).run()?;
    }
    let target = std::env::var_os("CARGO_TARGET_DIR").map_or(workspace.join("target"), PathBuf::from);
    given.unwrap_or(target.join("release/land")).canonicalize().context("cannot find the land binary")
}

pub trait Run {
    /// The output of a command that has to succeed.
    fn run(&mut self) -> Result<String>;
    fn run_with(&mut self, input: &[u8]) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result<String> {
        let output = self.output().with_context(|| format!("cannot start {:?}", self.get_program()))?;
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let args = Vec::from_iter(self.get_args());
        ensure!(output.status.success(), "{:?} {args:?}: {}\n{stdout}{stderr}", self.get_program(), output.status);
        Ok(stdout.trim_end().to_owned())
    }

    fn run_with(&mut self, input: &[u8]) -> Result<String> {
        let mut file = tempfile::tempfile()?;
        file.write_all(input).and_then(|()| file.rewind())?;
        self.stdin(file).run()
    }
}

/// Dropping it ends whatever its commands left running.
pub struct Sandbox {
    pub root: PathBuf,
    /// Where `create_repo` puts the repository, and where commands run.
    pub repo: PathBuf,
    land: PathBuf,
    _folder: TempDir,
}

impl Sandbox {
    pub fn new(land: &Path) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("land-bench-").tempdir()?;
        let root = folder.path().canonicalize()?;
        std::fs::write(root.join("gitconfig"), GIT_CONFIG)?;
        std::fs::create_dir(root.join("repo"))?;
        std::fs::create_dir(root.join("bin"))?;
        std::os::unix::fs::symlink(land, root.join("bin/land"))?;
        Ok(Self { repo: root.join("repo"), root, land: land.to_owned(), _folder: folder })
    }

    /// With `land` on its `PATH`, and the sandbox's folder in `SANDBOX`.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut path = self.root.join("bin:").into_os_string();
        path.push(std::env::var_os("PATH").unwrap_or_default());
        let mut command = Command::new(program);
        command.current_dir(&self.repo).stdin(Stdio::null()).env("PATH", path).env("SANDBOX", &self.root);
        command.env("GIT_CONFIG_GLOBAL", self.root.join("gitconfig")).env("GIT_CONFIG_NOSYSTEM", "1");
        command.env("LAND_CACHE_DIR", self.root.join("cache")).env_remove("LAND_AGENT");
        command
    }

    pub fn land<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.command(&self.land);
        command.args(args);
        command
    }

    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.command("git");
        command.args(args);
        command
    }

    /// A repository under `land`, with `filler` files named `dir7/file42.txt`, packed as a clone's would be.
    pub fn create_repo(&self, policy: &str, filler: usize) -> Result<()> {
        self.git(["init", "--quiet"]).run()?;
        let filler = (0..filler).map(|n| {
            (format!("dir{}/file{}.txt", n / FILES_IN_A_FOLDER, n % FILES_IN_A_FOLDER), format!("line {n}\n"))
        });
        self.commit([("main".to_owned(), filler.chain([(".land.toml".into(), policy.into())]).collect())], None)?;
        self.git(["reset", "--hard", "--quiet"]).run()?;
        self.land(["init", "--no-hooks"]).run().map(drop)
    }

    /// Makes one commit on each branch, on top of `parent`, that writes these paths and contents.
    pub fn commit(
        &self,
        branches: impl IntoIterator<Item = (String, Vec<(String, String)>)>,
        parent: Option<&str>,
    ) -> Result<()> {
        let mut script = String::new();
        for (branch, files) in branches {
            script += &format!(
                "commit refs/heads/{branch}\ncommitter Bench <bench@example.invalid> now\ndata <<END\n{branch}\nEND\n"
            );
            script.extend(parent.map(|parent| format!("from {parent}^0\n")));
            script
                .extend(files.iter().map(|(path, text)| format!("M 644 inline {path}\ndata {}\n{text}\n", text.len())));
        }
        self.git(["fast-import", "--quiet", "--force", "--date-format=now"]).run_with(script.as_bytes()).map(drop)
    }

    /// A bare `origin`, and a worktree for each branch, as agents have, under the branch's name in `root`.
    pub fn add_origin_and_worktrees(&self, branches: &[String]) -> Result<()> {
        let origin = self.root.join("origin.git");
        self.git(["init", "--quiet", "--bare"]).arg(&origin).run()?;
        self.git(["remote", "add", "origin"]).arg(&origin).run()?;
        self.git(["push", "--quiet", "--set-upstream", "origin", "main"]).run()?;
        for branch in branches {
            self.git(["worktree", "add", "--quiet"]).arg(self.root.join(branch)).arg(branch).run()?;
        }
        Ok(())
    }

    /// Every live process that came from one of this sandbox's commands.
    pub fn processes(&self) -> Vec<u32> {
        land_runner::os::processes_marked(&format!("SANDBOX={}", self.root.display()))
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        land_runner::process::wait_until(std::time::Duration::from_secs(10), || {
            let pids = self.processes().into_iter().filter_map(|pid| pid.try_into().ok());
            pids.filter(|&pid| kill(Pid::from_raw(pid), Signal::SIGKILL).is_ok()).count() == 0
        });
    }
}
