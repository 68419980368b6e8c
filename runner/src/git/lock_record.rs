//! Proof that a git lock file is ours.
//!
//! Before one of our git children may take locks, we write down who it is and which files it may
//! take. A lock file is cleared only under such a record, and only once that child is dead.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::repo::Repo;
use crate::clock::{Timestamp, WallClock};
use crate::error::{IoContext, Result};
use crate::folder::entries_of;
use crate::model::TargetId;
use crate::os::{self, ProcessId, Signal, is_locked};
use crate::process::wait_until;

/// Git takes its locks as soon as it is asked to, so a lock made later than this is someone else's.
const TAKEN_WITHIN: Duration = Duration::from_secs(60);
/// A live git that happened to take the same lock lets go well within this.
const SETTLING: Duration = Duration::from_millis(500);
/// File times come from a coarser clock than ours.
const CLOCK_SLACK: Duration = Duration::from_millis(20);

#[derive(Serialize, Deserialize)]
struct Contents {
    owner: ProcessId,
    git: ProcessId,
    /// Of the runner, if the owner is one.
    epoch: Option<i64>,
    #[serde(default)]
    target: TargetId,
    since_millis: i64,
    /// Each lock file, with the object id that git writes into it, if it writes one.
    files: Vec<(PathBuf, Option<String>)>,
}

pub(super) struct LockRecord {
    path: PathBuf,
    contents: Contents,
    _held: File,
}

fn folder(repo: &Repo) -> PathBuf {
    repo.state_dir().join("git-locks")
}

impl LockRecord {
    pub(super) fn write(
        repo: &Repo,
        git: u32,
        runner: Option<(TargetId, i64)>,
        files: Vec<(PathBuf, Option<String>)>,
    ) -> Result<Self> {
        let since_millis = Timestamp::now().0;
        let (target, epoch) = (runner.unwrap_or_default().0, runner.map(|(_, epoch)| epoch));
        let contents =
            Contents { owner: ProcessId::current(), git: ProcessId::of(git), epoch, target, since_millis, files };
        let path = folder(repo).join(crate::text::unique_name());
        let mut file = crate::lock::open_lock_file(&path)?;
        let bytes = serde_json::to_vec(&contents).unwrap_or_default();
        file.lock().and_then(|()| file.write_all(&bytes)).doing("write", &path)?;
        Ok(Self { path, contents, _held: file })
    }

    /// A git that exits clears its own locks. One that was killed cannot.
    pub(super) fn close(self, status: ExitStatus) {
        if status.code().is_none() {
            self.contents.clear_files();
        }
        let _ = fs::remove_file(&self.path);
    }
}

impl Contents {
    /// The identity of a lock file that this git could have made.
    fn evidence(&self, path: &Path, value: Option<&str>) -> Option<(u64, Timestamp)> {
        let metadata = fs::metadata(path).ok()?;
        let made = Timestamp::from(metadata.created().or(metadata.modified()).ok()?);
        let since = Timestamp(self.since_millis);
        let in_time = (since.minus(CLOCK_SLACK)..=since.plus(TAKEN_WITHIN)).contains(&made);
        let same_value =
            value.is_none_or(|value| fs::read_to_string(path).is_ok_and(|text| value.starts_with(text.trim())));
        if in_time && same_value { Some((os::inode_of(&metadata), made)) } else { None }
    }

    fn clear_files(&self) {
        let evidence = |(path, value): &(PathBuf, Option<String>)| self.evidence(path, value.as_deref());
        let found: Vec<_> = self.files.iter().filter_map(|file| Some((file, evidence(file)?))).collect();
        let unchanged = || found.iter().filter(|(file, seen)| evidence(file) == Some(*seen));
        wait_until(SETTLING, || unchanged().next().is_none());
        for ((path, _), _) in unchanged() {
            tracing::warn!(path = %path.display(), "clearing a lock that our own dead git left");
            let _ = fs::remove_file(path);
        }
    }
}

impl Repo {
    fn lock_records(&self) -> Vec<(PathBuf, Contents)> {
        let paths = entries_of(&folder(self)).into_iter();
        paths.filter_map(|path| serde_json::from_slice(&fs::read(&path).ok()?).ok().map(|read| (path, read))).collect()
    }

    /// Clears what git children of dead `land` processes left locked.
    pub fn clear_dead_locks(&self) {
        for (path, record) in self.lock_records().iter().filter(|(path, _)| !is_locked(path)) {
            // With its owner gone its input has closed, so it ends by itself unless it is stopped.
            if !wait_until(SETTLING, || !record.git.is_alive()) {
                record.git.signal(Signal::SIGCONT);
                continue;
            }
            record.clear_files();
            let _ = fs::remove_file(path);
        }
    }

    /// Ends the target's earlier runners that are stuck inside a ref transaction, and their git.
    pub(crate) fn end_git_of_runners_before(&self, target: TargetId, epoch: i64) {
        let earlier = |record: &Contents| record.target == target && record.epoch.is_some_and(|theirs| theirs < epoch);
        for (path, record) in self.lock_records().iter().filter(|(_, record)| earlier(record)) {
            if !wait_until(SETTLING * 2, || !is_locked(path)) {
                tracing::warn!(pid = record.owner.pid, "ending a runner that is stuck inside a ref transaction");
                record.owner.signal(Signal::SIGKILL);
                record.git.signal(Signal::SIGCONT);
                wait_until(SETTLING * 4, || !is_locked(path));
            }
        }
        self.clear_dead_locks();
    }
}
