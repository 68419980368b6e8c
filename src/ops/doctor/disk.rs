//! What the slots take, and whether a gate has room.

use bytesize::ByteSize;
use land_runner::gate;
use land_runner::git::Repo;
use land_runner::text::count;

use super::{Found, failure, warning};
use crate::error::Result;

pub fn check(repo: &Repo) -> Result<Found> {
    let (slots, disks) = (gate::sizes_of_slots(repo), gate::disks(repo));
    let Some(disk) = disks.first() else { return Ok(Found::Fine("the system does not say how much is free".into())) };
    let message = format!(
        "{} in {}, under {}; {} of {} free",
        ByteSize(slots.iter().sum()),
        count(slots.len(), "slot"),
        disk.folder.display(),
        ByteSize(disk.space.free),
        ByteSize(disk.space.size)
    );
    let fix = "free some disk space, or point LAND_CACHE_DIR at a larger disk";
    // A promote builds in a slot of its own.
    let for_one_more = slots.iter().max().unwrap_or(&0) + disk.space.reserve();
    match gate::check_room(repo) {
        Err(error) => failure(format!("{error}\n{message}"), fix),
        Ok(()) if disk.space.free < for_one_more => warning(format!("{message}, too little for one more slot"), fix),
        Ok(()) => Ok(Found::Fine(message)),
    }
}
