//! Builds a git command: either as the user would run it, or one that their environment and hooks cannot steer.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use crate::error::{Error, GitError, Result, SetupError};
use crate::model::CommitId;
use crate::os;
use crate::process::{self, Limit, Output};

/// Variables that belong to one git command and its repository. A git hook hands these to its children.
pub const REPOSITORY_VARIABLES: [&str; 25] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_ATTR_SOURCE",
    "GIT_AUTHOR_DATE",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REFERENCE_BACKEND",
    "GIT_REFLOG_ACTION",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

/// Variables that change what git prints for us to read.
const OUTPUT_VARIABLES: [&str; 3] = ["GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_FLUSH"];

/// What our own commands can set off. `core.hooksPath` does not reach hooks that the configuration defines.
const HOOK_EVENTS: [&str; 6] =
    ["post-checkout", "post-index-change", "post-merge", "pre-auto-gc", "pre-push", "reference-transaction"];

/// Our own commands that can set one of those off.
const COMMANDS_WITH_HOOKS: [&str; 13] = [
    "add",
    "branch",
    "checkout",
    "fast-import",
    "fetch",
    "notes",
    "read-tree",
    "reset",
    "submodule",
    "update-index",
    "update-ref",
    "worktree",
    "write-tree",
];

const OLDEST_VERSION: (u32, u32) = (2, 38);

/// One git command that is being put together.
#[must_use]
pub(super) struct Git {
    command: Command,
    input: Option<Vec<u8>>,
    subcommand: Option<String>,
    runs_hooks: bool,
}

impl Git {
    /// Git as the user would run it in `folder`, but that it asks for no password. Their hooks inherit
    /// every variable and setting that is added to it, and its words are in their language.
    pub(super) fn as_user(folder: &Path) -> Self {
        let mut command = Command::new("git");
        for variable in REPOSITORY_VARIABLES {
            command.env_remove(variable);
        }
        command.current_dir(folder).env("GIT_TERMINAL_PROMPT", "0");
        Self { command, input: None, subcommand: None, runs_hooks: true }
    }

    /// Git for our own work, finding the repository from `folder`: no hooks, and nothing in the background.
    pub(super) fn without_hooks(folder: &Path) -> Self {
        let mut git = Self::as_user(folder);
        for (name, value) in std::env::vars_os() {
            let is_a_file = Path::new(&value).is_absolute() && !Path::new(&value).starts_with("/dev");
            let traces_into_output = name.as_encoded_bytes().starts_with(b"GIT_TRACE") && !is_a_file;
            if traces_into_output || OUTPUT_VARIABLES.iter().any(|listed| name == *listed) {
                git.command.env_remove(name);
            }
        }
        // Some failures can be told apart only by their words. Unlike `LC_ALL`, this leaves filters and
        // merge drivers their encoding and their order of sorting.
        git.command.env("LANGUAGE", "en").env("GIT_OPTIONAL_LOCKS", "0");
        // Its own group keeps Ctrl-C from cutting a write short.
        os::start_in_own_group(&mut git.command).arg("--no-replace-objects");
        git.runs_hooks = false;
        for event in HOOK_EVENTS {
            git = git.config(&format!("hook.{event}.enabled=false"));
        }
        let background = ["gc.auto=0", "maintenance.auto=false", "core.fsmonitor=false"];
        background
            .into_iter()
            .fold(git, Self::config)
            .config("core.hooksPath=/dev/null")
            .config("submodule.recurse=false")
    }

    /// Like `without_hooks`, on exactly this git folder.
    pub(super) fn at(git_dir: &Path, work_tree: Option<&Path>) -> Self {
        let mut git = Self::without_hooks(work_tree.unwrap_or(git_dir));
        git.command.arg("--git-dir").arg(git_dir);
        if let Some(work_tree) = work_tree {
            git.command.arg("--work-tree").arg(work_tree);
        }
        git
    }

    /// Sets `key=value` for this command. Call it before `args`.
    pub(super) fn config(mut self, setting: &str) -> Self {
        self.command.args(["-c", setting]);
        self
    }

    pub(super) fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        if self.subcommand.is_none() {
            let subcommand = arg.as_ref().to_string_lossy().into_owned();
            if !self.runs_hooks && COMMANDS_WITH_HOOKS.contains(&subcommand.as_str()) && hooks_go_off_by_name() {
                for hook in self.configured_hooks() {
                    self = self.config(&format!("{hook}.enabled=false"));
                }
            }
            self.subcommand = Some(subcommand);
        }
        self.command.arg(arg);
        self
    }

    /// `hook.NAME` for each. If git cannot read its configuration, the command itself will say so.
    fn configured_hooks(&self) -> Vec<String> {
        let mut git = Self::as_user(self.command.get_current_dir().unwrap_or(Path::new(".")));
        git.command.args(self.command.get_args());
        let keys = git.args(["config", "-z", "--name-only", "--get-regexp", r"^hook\..*\.event$"]).output();
        let keys = keys.map(|output| output.records()).unwrap_or_default();
        keys.iter().filter_map(|key| key.strip_suffix(".event")).map(str::to_owned).collect()
    }

    pub(super) fn args(self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub(super) fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Makes ssh fail where it would wait at the terminal for a password.
    pub(super) fn without_ssh_prompts(self) -> Self {
        self.env("SSH_ASKPASS_REQUIRE", "force").env("SSH_ASKPASS", "false")
    }

    pub(super) fn input(mut self, bytes: impl Into<Vec<u8>>) -> Self {
        self.input = Some(bytes.into());
        self
    }

    /// Runs it, leaving the exit status to the caller.
    pub(super) fn output(self) -> Result<Output> {
        self.output_noting(|_| ())
    }

    pub(super) fn output_noting(mut self, started: impl FnOnce(u32)) -> Result<Output> {
        process::capture(&mut self.command, self.input.as_deref(), started)
    }

    /// Runs it, and fails with git's words unless it succeeds.
    pub(super) fn run(self) -> Result<Output> {
        let subcommand = self.subcommand.clone().unwrap_or_default();
        let output = self.output()?;
        if output.status.success() { Ok(output) } else { Err(failure(&subcommand, &output)) }
    }

    /// Like `output`, for a command that may start a merge driver or a filter.
    pub(super) fn output_within(mut self, limit: Limit<'_>) -> Result<Output> {
        let subcommand = self.subcommand.unwrap_or_default();
        let output = limit.capture(&mut self.command, self.input)?;
        output.ok_or_else(|| GitError::TimedOut { subcommand, limit: limit.time }.into())
    }

    /// Like `run`, for a command that may start a merge driver or a filter.
    pub(super) fn run_within(self, limit: Limit<'_>) -> Result<Output> {
        let subcommand = self.subcommand.clone().unwrap_or_default();
        let output = self.output_within(limit)?;
        if output.status.success() { Ok(output) } else { Err(failure(&subcommand, &output)) }
    }

    /// Runs a command that answers by exit status 0 or 1. The output comes with a yes.
    pub(super) fn ask(self) -> Result<Option<Output>> {
        let subcommand = self.subcommand.clone().unwrap_or_default();
        let output = self.output()?;
        match output.status.code() {
            Some(0) => Ok(Some(output)),
            Some(1) if !output.stderr.contains("error:") => Ok(None),
            _ => Err(failure(&subcommand, &output)),
        }
    }

    pub(super) fn into_command(self) -> Command {
        self.command
    }
}

impl Output {
    /// The commits of output that has one on each line.
    pub(super) fn commits(&self) -> Vec<CommitId> {
        self.text().lines().filter_map(CommitId::parse).collect()
    }
}

pub(super) fn failure(subcommand: &str, output: &Output) -> Error {
    let subcommand = subcommand.to_owned();
    let complaint = output.complaint();
    if output.stderr.contains("No space left on device") {
        GitError::DiskFull { subcommand, complaint }.into()
    } else if output.status.code().is_none() {
        GitError::Killed { subcommand, complaint }.into()
    } else {
        GitError::Failed { subcommand, complaint }.into()
    }
}

pub(super) fn unreadable(subcommand: &str, answer: &str) -> Error {
    GitError::UnreadableAnswer { subcommand: subcommand.to_string(), answer: answer.to_string() }.into()
}

/// Returns the installed git's version, such as `2.47.3`.
pub fn version() -> Result<String> {
    static FOUND: OnceLock<String> = OnceLock::new();
    match FOUND.get() {
        Some(version) => Ok(version.clone()),
        None => ask_for_version().map(|version| FOUND.get_or_init(|| version).clone()),
    }
}

fn ask_for_version() -> Result<String> {
    let output = Git::as_user(Path::new("/"))
        .arg("version")
        .output()
        .map_err(|error| Error::from(SetupError::GitMissing { cause: Box::new(error) }))?;
    output.text().split_whitespace().nth(2).map(str::to_owned).ok_or_else(|| failure("version", &output))
}

/// Git 2.54 brought hooks in the configuration, and only 2.55 a way to switch off all those of an event.
fn hooks_go_off_by_name() -> bool {
    version().is_ok_and(|found| found.starts_with("2.54."))
}

/// Fails if git is missing or too old.
pub fn check_version() -> Result<()> {
    let found = version()?;
    let mut numbers = found.split('.').map(|number| number.parse::<u32>().unwrap_or(0));
    if (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)) >= OLDEST_VERSION {
        return Ok(());
    }
    Err(SetupError::GitTooOld { found: found.to_string() }.into())
}
