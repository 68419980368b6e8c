//! The store and the runner.

use land_runner::error::IoContext;
use land_runner::model::PauseReason;
use land_runner::text::count;
use land_runner::{Project, lease, os};

use super::{Found, failure, warning};
use crate::error::Result;
use crate::ops::events::ChainBreak;

pub fn store(Project { repo, store }: &Project) -> Result<Found> {
    let path = repo.state_file();
    if let Some(kind) = os::network_file_system(&repo.state_dir()) {
        let message = format!("the state is on {kind}, where locks cannot be trusted");
        return failure(message, "clone the repository onto a local disk");
    }
    // SQLite opens a read-only file without a word.
    tempfile::tempfile_in(repo.state_dir())
        .doing("write to", repo.state_dir())
        .map_err(|error| repo.explain_read_only(error))?;
    let problems = store.integrity_problems()?;
    if !problems.is_empty() {
        let fix =
            "move state.sqlite3* away and enqueue again; git for-each-ref refs/land/pins lists every enqueued commit";
        return failure(format!("{} is damaged\n{}", path.display(), problems.join("\n")), fix);
    }
    match store.read(|store| store.verify_events())? {
        (sound, None) => {
            Ok(Found::Fine(format!("sound, with {} in an unbroken chain", count(sound as usize, "event"))))
        }
        (_, Some(broken)) => {
            let broken = ChainBreak::from(broken);
            failure(
                format!("event {} {}, so something other than land has changed the record", broken.id, broken.cause),
                format!(
                    "keep a copy of {} as evidence; once the queue is empty, move it away and run: land init",
                    path.display()
                ),
            )
        }
    }
}

pub fn runner(project: &Project) -> Result<Found> {
    let open = project.store.open_entries()?.len();
    match (project.store.pause()?, lease::live_runner(project)?) {
        (Some(pause), _) if pause.reason == PauseReason::Manual => {
            warning(format!("paused: {}", pause.message), pause.hint)
        }
        (Some(pause), _) => failure(format!("paused: {}", pause.message), pause.hint),
        (None, Some(live)) => match live.stuck() {
            Some(stuck) => Err(stuck.into()),
            None => Ok(Found::Fine(format!("pid {} is at work", live.holder.process.pid))),
        },
        (None, None) if open > 0 && project.store.has_unhandled_work()? => {
            warning(format!("none is alive, with {} open", count(open, "entry")), "land run")
        }
        (None, None) => Ok(Found::Fine("none is needed; land enqueue starts one".into())),
    }
}
