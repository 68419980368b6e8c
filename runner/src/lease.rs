//! The runner's lease: a rising epoch that fences the store and the refs, and a kernel lock that
//! says whether its holder lives.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use crate::clock::{Timestamp, WallClock};
use crate::error::{Error, IoContext, LeaseError, Result};
use crate::git::{RefEdit, RefGuard};
use crate::lock::open_lock_file;
use crate::model::{PauseReason, Target, TargetId};
use crate::os::{ProcessId, Signal, is_locked};
use crate::project::Project;
use crate::store::{LeaseHolder, Store, Tx};
use crate::{failpoint, gate, queue, sleeper, starter};

/// No write of a running process takes this long.
const STUCK_WRITE: Duration = Duration::from_secs(2);
/// A runner at work shows life every second.
const LIFELESS: Duration = Duration::from_secs(30);

/// Proof of being the runner of one target. Only `acquire` makes one.
pub struct Lease {
    target: TargetId,
    epoch: i64,
    /// The object that the lease ref points at during this epoch.
    token: String,
    lock: File,
}

/// The runner that holds the lease now.
#[derive(Debug, Clone)]
pub struct LiveRunner {
    pub holder: LeaseHolder,
    pub last_sign_of_life: Timestamp,
}

impl LiveRunner {
    /// What to tell anyone who waits on it, once it has shown no life for unusually long.
    pub fn stuck(&self) -> Option<Error> {
        let (quiet, pid) = (self.last_sign_of_life.elapsed(), self.holder.process.pid);
        (quiet >= LIFELESS).then(|| Error::from(LeaseError::Stuck { pid, quiet }))
    }
}

fn lease_ref(target: TargetId) -> String {
    match target {
        TargetId::DEFAULT => "refs/land/lease".into(),
        other => format!("refs/land/targets/{other}/lease"),
    }
}

fn lock_path(project: &Project, epoch: i64) -> PathBuf {
    project.target_dir().join("lease").join(format!("{epoch}.lock"))
}

/// The runner that is alive and holds the target's lease, if there is one.
pub fn live_runner(project: &Project) -> Result<Option<LiveRunner>> {
    Ok(project.store.holder()?.and_then(|holder| alive(project, holder)))
}

fn alive(project: &Project, holder: LeaseHolder) -> Option<LiveRunner> {
    let path = lock_path(project, holder.epoch);
    (!holder.released && is_locked(&path))
        .then(|| LiveRunner { last_sign_of_life: Timestamp::modified(&path).unwrap_or(holder.since), holder })
}

/// The project as `target` sees it, ready for entries and a runner.
///
/// A runner of a release that knew one queue would take a new target's rows for its own, so this fails while one lives.
pub fn open_target(project: &Project, target: &Target) -> Result<Project> {
    let opened = project.for_target(target.id);
    if target.id != TargetId::DEFAULT && opened.store.name_of_target()?.is_none() {
        let default = project.for_target(TargetId::DEFAULT);
        if let Some(LiveRunner { holder, .. }) = live_runner(&default)?
            && fs::metadata(lock_path(&default, holder.epoch)).is_ok_and(|lock| lock.len() == 0)
        {
            return Err(LeaseError::KnowsNoTargets { pid: holder.process.pid }.into());
        }
        opened.store.write(|tx| tx.set_name_of_target(&target.main))?;
    }
    Ok(opened)
}

pub(crate) fn lost() -> Error {
    LeaseError::Lost.into()
}

fn busy(holder: &LeaseHolder) -> Error {
    Error::from(LeaseError::Busy { pid: holder.process.pid, epoch: holder.epoch })
}

impl Lease {
    /// Makes this process the target's runner. It fails while another is alive, unless it is told to take over.
    ///
    /// One that can gate replaces one that cannot. One that cannot wakes a sleeper that can, and fails.
    pub fn acquire(project: &Project, agent: &str, takeover: bool) -> Result<Self> {
        let Project { repo, store } = project;
        let can_gate = starter::note_obstacle(project).is_none();
        let outdoes = |holder: &LeaseHolder| can_gate && !starter::can_gate(project, holder.process.pid);
        let may_replace = |holder: &LeaseHolder| takeover || outdoes(holder);
        if !can_gate
            && !takeover
            && let Some(asleep) = sleeper::sleeping_runner(project)?
            && starter::can_gate(project, asleep.pid)
        {
            asleep.wake(project)?;
            return Err(LeaseError::Busy { pid: asleep.pid, epoch: asleep.holder.epoch }.into());
        }
        if let Some(LiveRunner { holder, .. }) = live_runner(project)? {
            if !may_replace(&holder) {
                return Err(busy(&holder));
            }
            if takeover && !store.can_write_within(STUCK_WRITE)? {
                tracing::warn!(pid = holder.process.pid, "ending a runner that is stuck inside a database write");
                holder.process.signal(Signal::SIGKILL);
            }
        }
        let (epoch, lock, previous) = store.write(|tx| {
            let previous = tx.holder()?;
            if let Some(runner) = previous.clone().and_then(|holder| alive(project, holder))
                && !may_replace(&runner.holder)
            {
                return Err(busy(&runner.holder));
            }
            let (epoch, lock) = lock_epoch_after(project, previous.as_ref().map_or(0, |holder| holder.epoch))?;
            tx.take_lease(epoch, &ProcessId::current(), agent, takeover)?;
            // That pause was about the last runner, and no waiter should take it for this one's answer.
            if previous.as_ref().is_some_and(outdoes)
                && tx.pause()?.is_some_and(|pause| pause.reason == PauseReason::GateUnavailable)
            {
                queue::end_pause(tx, None)?;
                tx.announce_work()?;
            }
            Ok((epoch, lock, previous))
        })?;
        failpoint::reach("lease-recorded");

        let token = repo.write_blob(format!("land lease {epoch} {}\n", crate::text::unique_name()).as_bytes())?;
        let lease = Self { target: store.target(), epoch, token, lock };
        lease.beat();
        repo.end_git_of_runners_before(lease.target, epoch);
        lease.move_ref(project)?;
        failpoint::reach("lease-fenced");
        if previous.is_some_and(|holder| !holder.released) {
            gate::evict_runners_before(repo, lease.target, epoch);
        }
        lease.remove_old_lock_files(project);
        starter::remove_notes_of_others(project);
        Ok(lease)
    }

    fn move_ref(&self, project: &Project) -> Result<()> {
        let mut attempts_left = 3;
        loop {
            // Read, check, swap: a runner that was overtaken in between cannot put its token back.
            let old = project.repo.ref_target(&lease_ref(self.target))?;
            self.check(&project.store)?;
            match project
                .repo
                .transaction(&[RefEdit::swap(&lease_ref(self.target), old.as_deref(), &self.token)])
                .by_runner((self.target, self.epoch))
                .commit()
            {
                Err(_) if attempts_left > 0 => attempts_left -= 1,
                done => return done,
            }
        }
    }

    fn remove_old_lock_files(&self, project: &Project) {
        for entry in fs::read_dir(project.target_dir().join("lease")).into_iter().flatten().flatten() {
            let epoch = entry.path().file_stem().and_then(|stem| stem.to_str()?.parse::<i64>().ok());
            if epoch.is_some_and(|epoch| epoch < self.epoch) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// The number of this lease. Each runner of the target has a higher one than the last.
    pub fn epoch(&self) -> i64 {
        self.epoch
    }

    /// Shows life to `land status`.
    pub fn beat(&self) {
        let _ = self.lock.set_modified(SystemTime::now());
    }

    /// Fails if another runner has taken the lease.
    pub fn check(&self, store: &crate::store::Queries) -> Result<()> {
        let current = store.holder()?.is_some_and(|holder| holder.epoch == self.epoch);
        if current || failpoint::fence_removed() { Ok(()) } else { Err(lost()) }
    }

    /// A store write that happens only while the lease is ours.
    pub fn write<T>(&self, store: &Store, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        store.write(|tx| {
            self.check(tx)?;
            failpoint::reach("inside-write");
            change(tx)
        })
    }

    /// Returns what makes a ref transaction fail once the lease has passed on.
    pub(crate) fn ref_guard(&self) -> RefGuard {
        let check =
            if failpoint::fence_removed() { None } else { Some(RefEdit::verify(&lease_ref(self.target), &self.token)) };
        RefGuard { runner: (self.target, self.epoch), check }
    }

    /// Puts the lease ref back if someone deleted it, or a mirror fetch replaced it.
    pub(crate) fn repair_ref(&self, project: &Project) -> Result<()> {
        if failpoint::fence_removed() || project.repo.ref_target(&lease_ref(self.target))?.as_ref() == Some(&self.token)
        {
            return Ok(());
        }
        self.move_ref(project)
    }
}

/// One lock file for each epoch, so that a stopped holder's lock is in nobody's way.
fn lock_epoch_after(project: &Project, mut epoch: i64) -> Result<(i64, File)> {
    loop {
        epoch += 1;
        let path = lock_path(project, epoch);
        let file = open_lock_file(&path)?;
        match file.try_lock() {
            // The earlier releases leave this file empty; see `open_target`.
            Ok(()) => {
                return writeln!(&file, "{}", project.store.target()).doing("write", &path).map(|()| (epoch, file));
            }
            Err(fs::TryLockError::WouldBlock) => {}
            Err(fs::TryLockError::Error(cause)) => return Err(cause).doing("lock", &path),
        }
    }
}
