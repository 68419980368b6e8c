//! Room on the disks that a gate writes to. A red that came of a full disk must not count against a branch.

use std::cell::RefCell;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use land_core::disk::Space;

use super::expiry::empty_idle_slots;
use super::job::{Report, Verdict};
use super::slot::{Slot, slots_dir, work_tree_in};
use crate::clock::{Timestamp, WallClock};
use crate::error::{GateError, IoContext, Result};
use crate::folder::entries_of;
use crate::git::Repo;
use crate::os;

const LOOK_EVERY: Duration = Duration::from_millis(100);
/// How long to wait for more room, after a run has used up all that there was. Its branch may be gone by then.
const WANT_MORE_FOR: Duration = Duration::from_secs(15 * 60);

/// The disk that holds a folder.
pub struct Disk {
    pub folder: PathBuf,
    pub space: Space,
}

impl Disk {
    /// `None` if the system will not say.
    fn of(folder: PathBuf) -> Option<Self> {
        let stats = folder.ancestors().find_map(|above| fs4::statvfs(above).ok())?;
        Some(Self { folder, space: Space { free: stats.available_space(), size: stats.total_space() } })
    }

    fn again(&self) -> Option<Self> {
        Self::of(self.folder.clone())
    }

    fn is_nearly_full_now(&self) -> bool {
        self.again().is_some_and(|now| now.space.is_nearly_full())
    }

    fn lacks(&self, wanted: u64) -> GateError {
        GateError::DiskNearlyFull { folder: self.folder.clone(), wanted }
    }
}

/// Those of the slots, of the state and of temporary files, in that order. They are often one disk.
pub fn disks(repo: &Repo) -> Vec<Disk> {
    [slots_dir(repo), repo.state_dir(), std::env::temp_dir()].into_iter().filter_map(Disk::of).collect()
}

/// The bytes that each of the repository's slots takes.
pub fn sizes_of_slots(repo: &Repo) -> Vec<u64> {
    let slots = entries_of(&slots_dir(repo)).into_iter().filter(|slot| work_tree_in(slot).exists());
    slots.map(|slot| size_of(&slot)).collect()
}

fn size_of(folder: &Path) -> u64 {
    let (mut unread, mut size) = (vec![folder.to_owned()], 0);
    while let Some(path) = unread.pop() {
        match path.symlink_metadata() {
            Ok(found) if found.is_dir() => unread.extend(entries_of(&path)),
            Ok(found) => size += os::space_taken_by(&found),
            Err(_) => {}
        }
    }
    size
}

/// A note of the free bytes that the slots' disk needs, beyond the usual.
fn note_of_room_wanted(repo: &Repo) -> PathBuf {
    repo.scratch_dir().join("room-wanted")
}

/// Fails if a disk lacks the room for a gate. It changes nothing.
pub fn check_room(repo: &Repo) -> Result<()> {
    let note = note_of_room_wanted(repo);
    let is_fresh = Timestamp::modified(&note).is_some_and(|written| written.elapsed() < WANT_MORE_FOR);
    let for_slots = fs::read_to_string(&note).ok().filter(|_| is_fresh).and_then(|text| text.parse().ok());
    for disk in disks(repo) {
        let wanted = for_slots.filter(|_| disk.folder == slots_dir(repo)).unwrap_or(disk.space.reserve());
        if disk.space.free < wanted {
            return Err(disk.lacks(wanted).into());
        }
    }
    Ok(())
}

/// Like `check_room`, but first gives up the idle slots' caches if their disk is short of room.
pub(crate) fn make_room(repo: &Repo) -> Result<()> {
    match check_room(repo) {
        Err(crate::Error::Gate(GateError::DiskNearlyFull { folder, .. })) if folder == slots_dir(repo) => {
            empty_idle_slots(repo);
            check_room(repo)
        }
        other => other,
    }
}

/// Runs a job in a slot if there is room. If it is red and a disk ran low meanwhile, this fails instead.
///
/// `run` has to poll the function that it is given, as it would `should_stop`.
pub(super) fn guard(
    repo: &Repo,
    slot: &Slot<'_>,
    should_stop: &dyn Fn() -> bool,
    run: impl FnOnce(&dyn Fn() -> bool) -> Result<Report>,
) -> Result<Report> {
    if make_room(repo).is_err() {
        if Disk::of(slots_dir(repo)).is_some_and(|disk| disk.space.is_nearly_full()) {
            slot.wipe()?;
        }
        check_room(repo)?;
    }
    let watch = RefCell::new(Watch { before: disks(repo), looked: Instant::now(), low: None });
    let mut report = run(&|| {
        watch.borrow_mut().look_if_due();
        should_stop()
    })?;
    let Verdict::Red { cause, .. } = &mut report.verdict else {
        if report.verdict == Verdict::Green {
            let _ = fs::remove_file(note_of_room_wanted(repo));
        }
        return Ok(report);
    };
    let Some(disk) = watch.into_inner().disk_that_ran_low() else { return Ok(report) };

    let was_still_full = disk.is_nearly_full_now();
    if disk.folder == slots_dir(repo) {
        slot.wipe()?;
        empty_idle_slots(repo);
    }
    if let Some(after) = disk.again().filter(|after| !after.space.is_nearly_full()) {
        if disk.space.is_plenty() {
            *cause += ", having filled the disk";
            return Ok(report);
        }
        // The slots were what filled it, so the same room would only be used up again.
        if was_still_full && after.space.free < disk.space.worth_another_try() {
            let (note, wanted) = (note_of_room_wanted(repo), disk.space.worth_another_try());
            fs::write(&note, wanted.to_string()).doing("write", &note)?;
            return Err(disk.lacks(wanted).into());
        }
    }
    Err(disk.lacks(disk.space.reserve()).into())
}

/// Looks at the disks during a run, since a tool that runs out of room often removes what it was writing.
struct Watch {
    before: Vec<Disk>,
    looked: Instant,
    /// The position in `before` of the first one that ran low.
    low: Option<usize>,
}

impl Watch {
    fn look(&mut self) {
        self.looked = Instant::now();
        self.low = self.low.or_else(|| self.before.iter().position(Disk::is_nearly_full_now));
    }

    fn look_if_due(&mut self) {
        if self.looked.elapsed() >= LOOK_EVERY {
            self.look();
        }
    }

    /// As it was before the run.
    fn disk_that_ran_low(mut self) -> Option<Disk> {
        self.look();
        Some(self.before.swap_remove(self.low?))
    }
}
