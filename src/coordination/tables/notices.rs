//! Messages that wait for one agent each.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use land_runner::Result;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::model::{CommitId, Entry, EntryId};
use land_runner::store::{Queries, Tx};

use crate::coordination::event::CoordinationEvent;

/// An agent that has not looked for this long is gone.
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Notice {
    pub id: i64,
    pub agent: String,
    /// A snake_case word, such as `landed` or `claim_freed`.
    pub kind: String,
    pub message: String,
    /// What to run next.
    pub hint: String,
    pub at: Timestamp,
    /// The entry that it tells of.
    #[serde(skip)]
    pub entry: Option<EntryId>,
    #[serde(skip)]
    pub subject: Option<Subject>,
    /// A reply has told the agent the same, so it is not delivered.
    #[serde(skip)]
    pub was_shown: bool,
}

/// What a notice is about, if not an entry. It shows whether events have overtaken the notice.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    /// The claims on these scopes.
    Claims(Vec<String>),
    Finding(i64),
    /// The tip of staging that the agent should catch up with.
    Staging(CommitId),
}

#[derive(Debug, Clone, Copy)]
pub struct Recipient<'a> {
    pub agent: &'a str,
    /// Also every agent that last worked in this worktree.
    pub worktree: Option<&'a str>,
}

/// Oldest first.
pub fn notices_for(store: &Queries, recipient: Recipient<'_>) -> Result<Vec<Notice>> {
    // The first test spares a hook the list of agents when nothing waits for anyone.
    let sql = "SELECT * FROM notices WHERE EXISTS (SELECT 1 FROM notices)
               AND agent IN (SELECT ?1 UNION ALL SELECT agent FROM agents WHERE worktree = ?2) ORDER BY id";
    store.all(sql, (recipient.agent, recipient.worktree), |row| {
        Ok(Notice {
            id: row.get("id")?,
            agent: row.get("agent")?,
            kind: row.get("kind")?,
            message: row.get("message")?,
            hint: row.get("hint")?,
            at: row.get("at")?,
            entry: row.get("entry")?,
            subject: row.get::<Option<String>>("subject")?.and_then(|json| serde_json::from_str(&json).ok()),
            was_shown: row.get("shown")?,
        })
    })
}

pub fn worktree_of_agent(store: &Queries, agent: &str) -> Result<Option<String>> {
    store.first("SELECT worktree FROM agents WHERE agent = ?", [agent], |row| row.get(0))
}

/// Tells an agent how an entry has ended. The notice's kind is the entry's state.
pub fn notify_of_verdict(tx: &Tx<'_>, agent: &str, entry: &Entry, message: &str, hint: &str) -> Result<()> {
    notify_of_entry(tx, agent, entry.state.word().as_str(), entry.id, message, hint)
}

pub fn notify_of_entry(tx: &Tx<'_>, agent: &str, kind: &str, entry: EntryId, message: &str, hint: &str) -> Result<()> {
    notify(tx, agent, kind, message, hint)?;
    tx.execute("UPDATE notices SET entry = ? WHERE id = last_insert_rowid()", [entry]).map(drop)
}

pub fn notify_about(tx: &Tx<'_>, agent: &str, kind: &str, subject: &Subject, message: &str, hint: &str) -> Result<()> {
    notify(tx, agent, kind, message, hint)?;
    let subject = serde_json::to_string(subject).ok();
    tx.execute("UPDATE notices SET subject = ? WHERE id = last_insert_rowid()", [subject]).map(drop)
}

pub fn mark_shown(tx: &Tx<'_>, notice: i64) -> Result<()> {
    tx.execute("UPDATE notices SET shown = 1 WHERE id = ?", [notice]).map(drop)
}

/// Whether it was still there.
pub fn delete_notice(tx: &Tx<'_>, notice: i64) -> Result<bool> {
    Ok(tx.execute("DELETE FROM notices WHERE id = ?", [notice])? > 0)
}

/// A notice follows from an event, and has none of its own.
pub fn notify(tx: &Tx<'_>, agent: &str, kind: &str, message: &str, hint: &str) -> Result<()> {
    let now = Timestamp::now();
    tx.execute("DELETE FROM notices WHERE at < ?", [now.minus(KEPT_FOR)])?;
    tx.execute(
        "INSERT INTO notices (agent, kind, message, hint, at) VALUES (?, ?, ?, ?, ?)",
        (agent, kind, message, hint, now),
    )
    .map(drop)
}

/// Takes back what has not been delivered and is no longer true.
pub fn withdraw_notices(tx: &Tx<'_>, agent: &str, kind: &str) -> Result<()> {
    tx.execute("DELETE FROM notices WHERE agent = ? AND kind = ?", (agent, kind)).map(drop)
}

/// Gives those of the notices that nobody else has taken meanwhile.
pub fn take_notices(tx: &Tx<'_>, agent: &str, wanted: Vec<Notice>) -> Result<Vec<Notice>> {
    let mut notices = Vec::new();
    for notice in wanted {
        if delete_notice(tx, notice.id)? {
            notices.push(notice);
        }
    }
    if !notices.is_empty() {
        let kinds = Vec::from_iter(notices.iter().map(|notice| notice.kind.clone()));
        tx.record(None, Some(agent), &CoordinationEvent::NoticesRead { kinds })?;
    }
    Ok(notices)
}

pub fn place_agent(tx: &Tx<'_>, agent: &str, worktree: &str) -> Result<()> {
    tx.execute("REPLACE INTO agents VALUES (?, ?)", (agent, worktree)).map(drop)
}
