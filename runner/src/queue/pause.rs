//! Beginning and ending a pause.

use crate::error::Result;
use crate::model::{Pause, QueueEvent};
use crate::store::Tx;

/// Pauses the queue, unless the pause in force does not give way to this one. `by` is `None` for the runner.
pub fn set_pause(tx: &Tx<'_>, pause: &Pause, by: Option<&str>) -> Result<()> {
    let mut pause = Pause { hint: tx.hint_for_target(&pause.hint), ..pause.clone() };
    if let Some(main) = tx.target_in_events()? {
        pause.message = format!("for {main}: {}", pause.message);
    }
    let pause = &pause;
    if tx.pause()?.is_some_and(|old| !old.gives_way_to(pause)) {
        return Ok(());
    }
    tx.forget_tries()?;
    tx.replace_pause(pause)?;
    tx.record(None, by, &QueueEvent::Paused { reason: pause.reason, detail: pause.message.clone() })
}

/// Ends the pause and gives it. `by` is `None` for the runner, which cannot end a pause that needs a person.
pub fn end_pause(tx: &Tx<'_>, by: Option<&str>) -> Result<Option<Pause>> {
    let Some(pause) = tx.pause()? else { return Ok(None) };
    if by.is_none() && pause.reason.needs_a_person() {
        return Ok(None);
    }
    tx.delete_pause()?;
    tx.forget_tries()?;
    tx.record(None, by, &QueueEvent::Resumed { reason: pause.reason })?;
    Ok(Some(pause))
}
