//! Telling authors what became of their entries after landing: reviewers' changes, and tests that flake.

use land_runner::Result;
use land_runner::model::QueueEvent;
use land_runner::store::Tx;
use land_runner::train::how_to_bring_back;

use super::tables;

pub(super) const READER: &str = "after_landing";

pub(super) fn tell_authors(tx: &Tx<'_>) -> Result<()> {
    for event in tables::events_after_landing_unseen_by(tx, READER)? {
        if let Some(entry) = event.entry.map(|id| tx.entry(id)).transpose()? {
            let (story, hint) = match event.read() {
                Some(QueueEvent::TakenOut { detail, .. }) => (
                    format!("{detail}, so it leaves staging too"),
                    format!("to offer it again: {}", how_to_bring_back(&entry)),
                ),
                Some(QueueEvent::Edited { detail, .. }) => (detail, "land sync, to build on their version".to_owned()),
                Some(QueueEvent::FlakyTest { detail, hint, .. }) => (detail, hint),
                _ => continue,
            };
            let message = format!("{}: {story}", entry.label());
            tables::notify_of_entry(tx, &entry.agent, &event.kind, entry.id, &message, &hint)?;
        }
        tables::move_cursor(tx, READER, event.id)?;
    }
    Ok(())
}
