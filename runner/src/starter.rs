//! Which runners cannot gate. A runner has the environment and the sandbox of whoever started it.
//!
//! One that cannot gate leaves a note under its process id, before it asks for the lease. It then gives way to any that
//! can, and replaces none.

use std::fs;
use std::path::PathBuf;

use crate::error::{Error, Result};
use crate::folder::entries_of;
use crate::gate::check_can_gate;
use crate::project::Project;

fn notes(project: &Project) -> PathBuf {
    project.target_dir().join("cannot-gate")
}

fn note_of(project: &Project, pid: u32) -> PathBuf {
    notes(project).join(pid.to_string())
}

/// What keeps this process, and so any runner that it starts, from gating. A broken policy is the same for everyone.
pub fn obstacle(project: &Project) -> Option<Error> {
    let loaded = project.policy().ok()?;
    check_can_gate(&project.repo, &loaded.policy).err().filter(|error| matches!(error, Error::Starter(_)))
}

/// Whether the runner with this process id could gate when it last looked.
pub fn can_gate(project: &Project, pid: u32) -> bool {
    !note_of(project, pid).exists()
}

/// Whether the last runner to hold the lease could not gate, and this process can.
pub fn outdoes_last_runner(project: &Project) -> Result<bool> {
    let could_not = project.store.holder()?.is_some_and(|holder| !can_gate(project, holder.process.pid));
    Ok(could_not && obstacle(project).is_none())
}

/// Like `obstacle`, and tells other processes the answer.
pub(crate) fn note_obstacle(project: &Project) -> Option<Error> {
    let obstacle = obstacle(project);
    let note = note_of(project, std::process::id());
    // Without its note it still gates nothing, and is replaced once it sleeps.
    let _ = match obstacle {
        Some(_) => fs::create_dir_all(notes(project)).and_then(|()| fs::write(note, "")),
        None => fs::remove_file(note),
    };
    obstacle
}

/// For the holder of the lease, to clear up after those before it.
pub(crate) fn remove_notes_of_others(project: &Project) {
    let own = note_of(project, std::process::id());
    for note in entries_of(&notes(project)).into_iter().filter(|note| *note != own) {
        let _ = fs::remove_file(note);
    }
}
