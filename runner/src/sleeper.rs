//! A runner that is asleep. It has let go of the lease, so that any starter can take it, and has left a note
//! of when it will wake. A kernel lock on the note says whether it is still there.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::PathBuf;
use std::time::Duration;

use crate::clock::Timestamp;
use crate::error::{IoContext, Result};
use crate::lock::open_lock_file;
use crate::os::is_locked;
use crate::process::wait_until;
use crate::project::Project;
use crate::store::LeaseHolder;

/// Whoever only looks at the note holds its lock for less than this.
const GLANCE: Duration = Duration::from_millis(200);
/// The extension of the file, beside the note, that wakes the sleeper.
const WAKE_CALL: &str = "wake";

/// The runner that is asleep now.
#[derive(Debug, Clone)]
pub struct SleepingRunner {
    /// The last to hold the lease. That is the sleeper itself, or the `land run` that left it behind.
    pub holder: LeaseHolder,
    pub pid: u32,
    pub wakes_at: Timestamp,
}

impl SleepingRunner {
    /// Asks it to work the queue now, for a starter that cannot.
    pub(crate) fn wake(&self, project: &Project) -> Result<()> {
        let path = note_path(project, self.holder.epoch).with_extension(WAKE_CALL);
        std::fs::write(&path, "").doing("write", &path)
    }
}

fn note_path(project: &Project, epoch: i64) -> PathBuf {
    project.target_dir().join("lease").join(format!("{epoch}.asleep"))
}

/// The target's sleeping runner, if it has one.
pub fn sleeping_runner(project: &Project) -> Result<Option<SleepingRunner>> {
    let read = |holder: LeaseHolder| {
        let path = note_path(project, holder.epoch);
        let note = std::fs::read_to_string(&path).ok().filter(|_| is_locked(&path))?;
        let (pid, wakes_at) = note.split_once(' ')?;
        Some(SleepingRunner { holder, pid: pid.parse().ok()?, wakes_at: Timestamp(wakes_at.trim().parse().ok()?) })
    };
    Ok(project.store.holder()?.and_then(read))
}

/// Proof of being the one runner that sleeps after a lease.
pub(crate) struct Sleeper {
    epoch: i64,
    path: PathBuf,
    note: File,
}

impl Sleeper {
    /// It is `None` if another process sleeps after this epoch already.
    pub(crate) fn after(project: &Project, epoch: i64, wakes_at: Timestamp) -> Result<Option<Self>> {
        let path = note_path(project, epoch);
        let note = open_lock_file(&path)?;
        if !wait_until(GLANCE, || note.try_lock().is_ok()) {
            return Ok(None);
        }
        let sleeper = Self { epoch, path, note };
        sleeper.announce(wakes_at)?;
        Ok(Some(sleeper))
    }

    /// Tells `land status` when this runner will wake.
    pub(crate) fn announce(&self, wakes_at: Timestamp) -> Result<()> {
        // Padded, so that each note covers the whole of the last.
        let line = format!("{} {:<20}\n", std::process::id(), wakes_at.0);
        let mut note = &self.note;
        note.rewind().and_then(|()| note.write_all(line.as_bytes())).doing("write", &self.path)
    }

    /// Whether a starter that cannot gate has left work to it.
    pub(crate) fn is_called(&self) -> bool {
        self.path.with_extension(WAKE_CALL).exists()
    }

    /// False once another runner has taken the lease, or the repository is gone.
    pub(crate) fn is_still_wanted(&self, project: &Project) -> Result<bool> {
        Ok(self.path.exists() && project.store.holder()?.is_some_and(|holder| holder.epoch == self.epoch))
    }
}
