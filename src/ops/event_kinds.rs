//! The kinds of event that the record can hold, against which `notify.on` is checked.

use land_runner::config::Notify;
use land_runner::model::QueueEvent;
use strum::VariantNames;

use super::hooks::HookEvent;
use crate::coordination::event::CoordinationEvent;

/// The word in `notify.on` for all that needs a person. The others are kinds of event.
pub const ATTENTION: &str = "attention";

/// A warning if `notify.on` has a word that matches nothing. It is no error, since that would stop the queue.
pub fn check_notify_on(notify: &Notify) -> Option<String> {
    let kinds = [QueueEvent::VARIANTS, CoordinationEvent::VARIANTS, HookEvent::VARIANTS].concat();
    let unknown = notify.on.iter().find(|word| *word != ATTENTION && !kinds.contains(&word.as_str()))?;
    Some(format!(
        "notify.on has {unknown:?}, which never happens; it takes {ATTENTION:?} and these events: {}",
        kinds.join(", ")
    ))
}
