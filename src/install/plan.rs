//! The changes that an installer wants, gathered before any is made.

use std::fmt;
use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use land_runner::Result;
use land_runner::error::IoContext;
use land_runner::git::{ConfigEdit, Repo};
use land_runner::lock::open_lock_file;
use land_runner::os;
use land_runner::text::{quote, sha256_hex};
use schemars::JsonSchema;
use serde::Serialize;

/// How far an installer may go.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mandate {
    /// Nobody asked, so nothing of the user's is displaced for good.
    Repair,
    Install,
    Force,
}

enum Step {
    Write { path: PathBuf, bytes: Vec<u8>, mode: Option<u32> },
    Remove(PathBuf),
    RemoveIfEmpty(PathBuf),
    Move { from: PathBuf, to: PathBuf },
    Link { path: PathBuf, target: PathBuf },
    Configure { file: PathBuf, edit: ConfigEdit },
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Change {
    /// `create`, `update`, `remove`, `move` or `save`.
    pub action: &'static str,
    pub path: PathBuf,
    /// A unified diff, or the step in words.
    pub diff: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct LeftAlone {
    pub path: PathBuf,
    pub reason: String,
}

impl fmt::Display for LeftAlone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} was left alone: {}", self.path.display(), self.reason)
    }
}

pub struct Plan<'a> {
    pub repo: &'a Repo,
    pub mandate: Mandate,
    /// The steps that a user cares about; those in land's own folder are left out.
    pub changes: Vec<Change>,
    pub left_alone: Vec<LeftAlone>,
    steps: Vec<Step>,
}

/// Hold it from planning to applying, or two installers could each move the other's hook aside.
pub fn take_turn(repo: &Repo) -> Result<File> {
    let path = repo.state_dir().join("install.lock");
    let lock = open_lock_file(&path)?;
    lock.lock().doing("lock", &path)?;
    Ok(lock)
}

/// `None` if the file is not there.
pub(super) fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        bytes => bytes.map(Some).doing("read", path),
    }
}

/// For recognising a file. Empty if it cannot be read.
pub(super) fn text_of(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

impl<'a> Plan<'a> {
    pub fn new(repo: &'a Repo, mandate: Mandate) -> Self {
        Self { repo, mandate, changes: Vec::new(), left_alone: Vec::new(), steps: Vec::new() }
    }

    /// The file as the steps so far would leave it.
    pub(super) fn content(&self, file: &Path) -> Result<Option<Vec<u8>>> {
        let planned = self.steps.iter().rev().find_map(|step| match step {
            Step::Write { path, bytes, .. } if path == file => Some(Some(bytes.clone())),
            Step::Remove(path) | Step::Move { from: path, .. } if path == file => Some(None),
            _ => None,
        });
        planned.map_or_else(|| read(file), Ok)
    }

    /// Gives the file these bytes, or removes it. Without a `mode` it keeps its own.
    pub(super) fn set(&mut self, path: &Path, wanted: Option<Vec<u8>>, mode: Option<u32>) -> Result<()> {
        let current = self.content(path)?;
        let lacks_mode = |mode| path.metadata().is_ok_and(|file| os::mode_of(&file) & mode & 0o700 != mode & 0o700);
        if current == wanted && !mode.is_some_and(lacks_mode) {
            return Ok(());
        }
        let action = match (&current, &wanted) {
            (None, _) => "create",
            (_, None) => "remove",
            _ => "update",
        };
        if !path.starts_with(self.repo.state_dir()) {
            let [old, new] =
                [&current, &wanted].map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
            let diff = similar::TextDiff::from_lines(old.as_ref(), new.as_ref()).unified_diff().to_string();
            self.note(action, path, diff);
        }
        let path = path.to_owned();
        self.steps.push(match wanted {
            Some(bytes) => Step::Write { path, bytes, mode },
            None => Step::Remove(path),
        });
        Ok(())
    }

    /// Keeps a copy of a file that `--force` is about to overwrite.
    pub(super) fn save_copy(&mut self, path: &Path) -> Result<()> {
        let Some(bytes) = self.content(path)? else { return Ok(()) };
        let name = format!("{}-{}", &sha256_hex(&bytes)[..8], path.file_name().unwrap_or_default().to_string_lossy());
        let copy = self.repo.state_dir().join("replaced").join(name);
        self.note("save", &copy, format!("a copy of {}", path.display()));
        self.set(&copy, Some(bytes), Some(0o600))
    }

    pub(super) fn rename(&mut self, from: &Path, to: &Path) {
        self.note("move", from, format!("to {}", to.display()));
        self.steps.push(Step::Move { from: from.into(), to: to.into() });
    }

    pub(super) fn link(&mut self, path: PathBuf, target: PathBuf) {
        if !self.steps.iter().any(|step| matches!(step, Step::Link { path: planned, .. } if *planned == path)) {
            self.steps.push(Step::Link { path, target });
        }
    }

    pub(super) fn unlink(&mut self, path: PathBuf) {
        self.steps.push(Step::Remove(path));
    }

    pub fn remove_if_empty(&mut self, folder: &Path) {
        self.steps.push(Step::RemoveIfEmpty(folder.into()));
    }

    /// Runs `git config` on this file, with these arguments.
    pub(super) fn configure(&mut self, file: &Path, edit: ConfigEdit) {
        let words = edit.arguments().map(quote);
        self.note("update", file, format!("git config {}", words.join(" ")));
        self.steps.push(Step::Configure { file: file.into(), edit });
    }

    pub(super) fn leave_alone(&mut self, path: &Path, reason: impl Into<String>) {
        self.left_alone.push(LeftAlone { path: self.shown(path), reason: reason.into() });
    }

    fn note(&mut self, action: &'static str, path: &Path, diff: String) {
        self.changes.push(Change { action, path: self.shown(path), diff });
    }

    fn shown(&self, path: &Path) -> PathBuf {
        self.repo.work_tree().and_then(|root| path.strip_prefix(root).ok()).unwrap_or(path).to_owned()
    }

    pub fn apply(&self) -> Result<()> {
        let make_room = |path: &Path| fs::create_dir_all(path.parent().unwrap_or(path));
        self.steps.iter().try_for_each(|step| match step {
            Step::Write { path, bytes, mode } => {
                make_room(path).and_then(|()| replace(path, bytes, *mode)).doing("write", path)
            }
            Step::Remove(path) => fs::remove_file(path).doing("remove", path),
            Step::RemoveIfEmpty(folder) => {
                let _ = fs::remove_dir(folder);
                Ok(())
            }
            Step::Move { from, to } => make_room(to).and_then(|()| fs::rename(from, to)).doing("move", from),
            Step::Link { path, target } => make_room(path).and_then(|()| os::symlink(target, path)).doing("link", path),
            Step::Configure { file, edit } => self.repo.edit_config(file, edit),
        })
    }
}

/// By a rename, so that no client reads half a file and a running hook keeps its script.
fn replace(path: &Path, bytes: &[u8], mode: Option<u32>) -> std::io::Result<()> {
    let mut draft = tempfile::Builder::new()
        .permissions(os::permissions(mode.unwrap_or(0o666)))
        .tempfile_in(path.parent().unwrap_or(path))?;
    draft.write_all(bytes)?;
    if let (None, Ok(old)) = (mode, path.metadata()) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    // Closed first, since a script that is open for writing cannot be run.
    draft.into_temp_path().persist(path).map_err(|failure| failure.error)
}
