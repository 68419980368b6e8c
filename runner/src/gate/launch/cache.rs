//! What a worker keeps for one project between runs: a repository, and one for each submodule.
//!
//! The workers of a host share it. They take turns to receive, so a cold host is sent everything once.

use std::fs::{self, File};
use std::io::Seek;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

use super::link::Link;
use super::messages::{Part, Stock, TransferHeader};
use crate::clock::{RETENTION, Timestamp, WallClock};
use crate::error::{IoContext, LauncherError, Result};
use crate::folder::entries_of;
use crate::gate::lfs::Storage;
use crate::gate::tree::remove_folder;
use crate::git::{self, GitDir, LfsPointer, RefEdit, Repo};
use crate::lock::open_lock_file;
use crate::lock::{FairLock, LockRequest, Ticket};
use crate::model::CommitId;
use crate::os;
use crate::process::wait_until;
use crate::text::sha256_hex;

/// Branches, so that a clone of a submodule's repository takes them along.
const RECEIVED: &str = "refs/heads/land-received";
const COMMITS_KEPT: usize = 16;
const MOST_PACKS: usize = 32;
/// This file is missing while the repository is half made or known to be damaged.
const SOUND: &str = "sound";
const REPOSITORY: &str = "repository";
const RECEIVE_LOCK: &str = "intake.lock";
/// Its time is that of the last use.
const USERS_LOCK: &str = "users.lock";
const TAGS_DIGEST: &str = "land-tags";

pub(super) struct WorkerCache {
    folder: PathBuf,
    /// Shared by every worker that uses the repository.
    _in_use: File,
}

/// The one worker whose turn it is to receive holds this.
pub(super) struct ReceiveLock {
    _lock: File,
}

fn lock_alone(path: &Path, link: &Link<'_>) -> Result<File> {
    let file = open_lock_file(path)?;
    let mut outcome = Ok(());
    wait_until(Duration::MAX, || {
        outcome = file.try_lock();
        !matches!(outcome, Err(fs::TryLockError::WouldBlock)) || link.is_over()
    });
    outcome.map_err(std::io::Error::from).doing("lock", path).map(|()| file)
}

/// Empties another project's cache if nobody has used it for long.
fn expire(folder: &Path) {
    let lock = |name| open_lock_file(&folder.join(name)).ok().filter(|file| file.try_lock().is_ok());
    if Timestamp::modified(&folder.join(USERS_LOCK)).is_some_and(|used| used.elapsed() > RETENTION)
        && let (Some(_receiving), Some(_alone)) = (lock(RECEIVE_LOCK), lock(USERS_LOCK))
        && fs::remove_file(folder.join(SOUND)).is_ok()
    {
        let _ = remove_folder(&folder.join(REPOSITORY));
    }
}

impl WorkerCache {
    pub(super) fn open(project: &str, link: &Link<'_>) -> Result<(Self, ReceiveLock)> {
        let mut folder = os::cache_dir().join("worker");
        fs::create_dir_all(&folder).doing("create", &folder)?;
        // A cluster's nodes often share the home folder, and no lock can be trusted between them.
        if os::network_file_system(&folder).is_some() {
            folder.push(os::host_name());
        }
        entries_of(&folder).iter().filter(|other| !other.ends_with(project)).for_each(|other| expire(other));
        folder.push(project);

        let receive_lock = ReceiveLock { _lock: lock_alone(&folder.join(RECEIVE_LOCK), link)? };
        let users = folder.join(USERS_LOCK);
        if !folder.join(SOUND).exists() {
            let _alone = lock_alone(&users, link)?;
            remove_folder(&folder.join(REPOSITORY))?;
            fs::write(folder.join(SOUND), "").doing("write", &folder)?;
        }
        let in_use = open_lock_file(&users)?;
        in_use.lock_shared().doing("lock", &users)?;
        let _ = in_use.set_modified(SystemTime::now());
        Ok((Self { folder, _in_use: in_use }, receive_lock))
    }

    /// Makes the next worker start from nothing.
    pub(super) fn mark_damaged(&self) {
        let _ = fs::remove_file(self.folder.join(SOUND));
    }

    fn root(&self) -> PathBuf {
        self.folder.join(REPOSITORY)
    }

    /// A slot looks for a submodule's commits where git itself would keep them.
    fn git_dir(&self, part: &Part) -> PathBuf {
        part.names.iter().fold(self.root().join(".git"), |parent, name| parent.join("modules").join(name))
    }

    pub(super) fn repo(&self) -> Result<Repo> {
        let repo = Repo::discover(&self.root())?;
        if self.root().join(".git").canonicalize().ok().as_deref() != Some(repo.common_dir()) {
            self.mark_damaged();
            return Err(LauncherError::DepotLost { depot: self.root().to_path_buf() }.into());
        }
        Ok(repo)
    }

    /// It is never waited on: how many gates a host runs is the scheduler's business.
    pub(super) fn ticket(&self) -> Result<Ticket> {
        FairLock::new(self.folder.join("workers")).join(&LockRequest::new("gate-worker", usize::MAX))
    }

    pub(super) fn is_damaged(&self, parts: &[Part]) -> bool {
        parts.iter().any(|part| !GitDir(&self.git_dir(part)).can_read_tree_of(&part.commit))
    }

    pub(super) fn stock(&self, _: &ReceiveLock, part: &Part) -> Result<Stock> {
        let git_dir = self.git_dir(part);
        if !git_dir.join("HEAD").exists() {
            let is_submodule = !part.names.is_empty();
            let path = if is_submodule { git_dir.clone() } else { self.root() };
            git::init_for(&part.commit, &self.folder, &path, is_submodule)?;
        }
        let storage = self.storage(part)?;
        let is_lacking =
            |&position: &usize| storage.as_ref().is_some_and(|kept| kept.find(&part.lfs[position]).is_none());
        Ok(Stock {
            commits: received(&git_dir)?.into_iter().map(|(_, commit)| commit).collect(),
            shallow: GitDir(&git_dir).shallow_commits(),
            tags_digest: fs::read_to_string(git_dir.join(TAGS_DIGEST)).unwrap_or_else(|_| sha256_hex("")),
            lacking_lfs: (0..part.lfs.len()).filter(is_lacking).collect(),
        })
    }

    fn storage(&self, part: &Part) -> Result<Option<Storage>> {
        if part.lfs.is_empty() {
            return Ok(None);
        }
        if !git::is_lfs_installed(&self.folder) {
            let paths = part.lfs.iter().map(|pointer| pointer.path.clone()).collect();
            return Err(LauncherError::NoLfs { paths }.into());
        }
        Storage::set_up(&self.git_dir(part)).map(Some)
    }

    pub(super) fn receive(&self, _: &ReceiveLock, (part, stock): (&Part, &Stock), link: &Link<'_>) -> Result<()> {
        let git_dir = self.git_dir(part);
        let TransferHeader { has_pack, shallow, tags } = link.receive()?.message()?;
        if has_pack {
            self.receive_pack(&git_dir, link)?;
        }
        if let Some(storage) = self.storage(part)? {
            for pointer in stock.lacking_lfs.iter().map(|&position| &part.lfs[position]) {
                receive_contents(pointer, &storage.path_of(pointer), link)?;
            }
        }
        let shallow = GitDir(&git_dir).present_among(&shallow)?;
        if shallow != stock.shallow && !shallow.is_empty() {
            GitDir(&git_dir).set_shallow_commits(&shallow)?;
        }
        if has_pack {
            remember(&git_dir, part)?;
        }
        if let Some(tags) = tags {
            GitDir(&git_dir).set_tags(&tags)?;
            fs::write(git_dir.join(TAGS_DIGEST), sha256_hex(tags)).doing("write", &git_dir)?;
        }
        // This drops no object, so the gates under way lose nothing.
        GitDir(&git_dir).limit_packs_to(MOST_PACKS)
    }

    fn receive_pack(&self, git_dir: &Path, link: &Link<'_>) -> Result<()> {
        let mut pack = tempfile::tempfile_in(&self.folder).doing("write in", &self.folder)?;
        link.receive_file(&mut pack)?;
        pack.rewind().doing("read a pack in", &self.folder)?;
        let output = GitDir(git_dir).index_pack(pack)?;
        if output.status.success() {
            return Ok(());
        }
        // With a sound pack, it is what the pack builds on that is at fault.
        if output.status.code().is_some() {
            self.mark_damaged();
        }
        Err(LauncherError::CannotUnpack { complaint: output.stderr.trim().to_owned() }.into())
    }
}

fn receive_contents(pointer: &LfsPointer, target: &Path, link: &Link<'_>) -> Result<()> {
    let folder = target.parent().unwrap_or(target);
    let draft = fs::create_dir_all(folder).and_then(|()| tempfile::NamedTempFile::new_in(folder));
    let mut draft = Hashing(draft.doing("write in", folder)?, Sha256::new());
    link.receive_file(&mut draft)?;
    let Hashing(draft, hasher) = draft;
    if crate::text::hex(&hasher.finalize()) != pointer.oid {
        return Err(LauncherError::DamagedLfsFile { path: pointer.path.to_string() }.into());
    }
    draft.persist(target).map(drop).map_err(|failure| failure.error).doing("write", target)
}

struct Hashing<W>(W, Sha256);

impl<W: std::io::Write> std::io::Write for Hashing<W> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.write(bytes).inspect(|&length| self.1.update(&bytes[..length]))
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.0.flush()
    }
}

/// The refs of the commits received so far, newest first.
fn received(git_dir: &Path) -> Result<Vec<(String, CommitId)>> {
    GitDir(git_dir).commit_refs_under(RECEIVED)
}

/// Only a commit that is whole is ever reported as being here.
fn remember(git_dir: &Path, part: &Part) -> Result<()> {
    let mut tips = vec![&part.commit, &part.base];
    tips.dedup();
    GitDir(git_dir).check_connected(&tips)?;

    let (again, others): (Vec<_>, Vec<_>) = received(git_dir)?.into_iter().partition(|(_, old)| tips.contains(&old));
    let dropped = again.iter().chain(others.iter().skip(COMMITS_KEPT)).map(|(name, _)| RefEdit::delete(name));
    let now = Timestamp::now().0;
    let added = tips.iter().map(|tip| RefEdit::set(&format!("{RECEIVED}/{now:016}-{}", tip.short()), tip.as_str()));
    GitDir(git_dir).edit_refs(&Vec::from_iter(dropped.chain(added)))
}
