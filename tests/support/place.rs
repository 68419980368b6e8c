//! A folder in which a test runs `land` and git.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;
use std::rc::Rc;

use serde_json::Value;

use super::process::{Background, Finished};
use super::sandbox::{LAND, Sandbox, write};

#[derive(Clone)]
pub struct Place {
    pub sandbox: Rc<Sandbox>,
    pub root: PathBuf,
}

impl Place {
    /// A folder of the sandbox, made if need be.
    pub fn new(sandbox: &Rc<Sandbox>, name: &str) -> Self {
        std::fs::create_dir_all(sandbox.path(name)).unwrap();
        Self { sandbox: Rc::clone(sandbox), root: sandbox.path(name) }
    }

    /// Another folder, absolute or from this one.
    pub fn at(&self, folder: impl AsRef<std::path::Path>) -> Self {
        Self { sandbox: Rc::clone(&self.sandbox), root: self.root.join(folder) }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a file without committing it.
    pub fn save(&self, name: &str, content: impl AsRef<[u8]>) {
        write(&self.path(name), content.as_ref());
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command<S: AsRef<OsStr>>(&self, program: &str, args: impl IntoIterator<Item = S>) -> Command {
        let mut command = self.sandbox.command(if program == "land" { LAND } else { program });
        command.current_dir(&self.root).args(args);
        command
    }

    #[track_caller]
    pub fn land<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Finished {
        Finished::of(&mut self.command("land", args))
    }

    /// `land --json …`
    #[track_caller]
    pub fn land_json<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Finished {
        Finished::of(self.command("land", ["--json"]).args(args))
    }

    /// The JSON reply of a command that has to succeed.
    #[track_caller]
    pub fn json<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Value {
        self.land_json(args).success().json()
    }

    pub fn spawn<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Background {
        Background::start(&mut self.command("land", args))
    }

    #[track_caller]
    pub fn try_git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Finished {
        Finished::of(&mut self.command("git", args))
    }

    /// The output of a git command that has to succeed, without its last newline.
    #[track_caller]
    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> String {
        self.try_git(args).success().stdout.trim_end_matches('\n').to_owned()
    }

    #[track_caller]
    pub fn rev(&self, revision: &str) -> String {
        self.git(["rev-parse", "--verify", revision])
    }

    /// Commits every change, and gives the commit.
    #[track_caller]
    pub fn commit_all(&self, message: &str) -> String {
        self.git(["add", "--all"]);
        self.git(["commit", "--quiet", "--allow-empty", "--message", message]);
        self.rev("HEAD")
    }

    /// Writes and commits one file, and gives the commit.
    #[track_caller]
    pub fn commit_file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        self.save(name, content);
        self.git(["add", "--force", "--", name]);
        self.git(["commit", "--quiet", "--message", &format!("Write {name}"), "--", name]);
        self.rev("HEAD")
    }

    /// A file as a revision has it.
    pub fn file_on(&self, revision: &str, name: &str) -> Option<String> {
        let shown = self.try_git(["show", &format!("{revision}:{name}")]);
        shown.status.success().then_some(shown.stdout)
    }
}
