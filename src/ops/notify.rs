//! Telling a person, through `notify.command`.
//!
//! What there is to tell is read afresh from the queue each time, so nothing is sent that has mended itself meanwhile.
//! A message is noted as told after the command has taken it. A crash in between repeats it, and none loses it.

use std::collections::HashMap;
use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock};
use land_runner::config::{CommandLine, Loaded, Notify};
use land_runner::error::IoContext;
use land_runner::gate::isolated_command;
use land_runner::model::EntryId;
use land_runner::process::{Ending, Group, Watch};
use land_runner::store::{Event, EventFilter, Queries};
use land_runner::text::shorten;
use land_runner::train::{Duty, OnDuty};
use land_runner::{Error, Project, Result};
use serde::Serialize;
use serde_json::{Value, json};

use super::event_kinds::ATTENTION;
use super::notifications::{self, Tried};
use super::status::needs::{Need, needs};

pub const DUTY: Duty = Duty { name: "notify", due, perform };

const TIMEOUT: Duration = Duration::from_secs(30);
/// A message is dropped once it has been due for this long, so a command that never works keeps no runner for ever.
const OLDEST_MESSAGE: Duration = Duration::from_secs(3 * 24 * 3600);
/// Events from before `notify.on` named their kind are no news, unless they are this recent and of the same runner.
const RECENT: Duration = Duration::from_secs(60);
/// Once this many events of no interest have come, that is noted, so that they are not read again and again.
const MOST_EVENTS_TO_REREAD: i64 = 1000;
const EVENTS_AT_ONCE: u32 = 100;
/// In characters, of a message or hint, and in bytes, of a failing command's output.
const LONGEST_TEXT: usize = 2000;

/// What the command reads.
#[derive(Serialize)]
struct Message {
    kind: Value,
    message: String,
    hint: String,
    entry: Option<EntryId>,
}

struct Pending {
    key: String,
    due: Timestamp,
    message: Message,
}

/// All that has yet to be told.
struct Outbox {
    pending: Vec<Pending>,
    tried: HashMap<String, Tried>,
    /// The event up to which all have been told, and whether the store should be brought up to that.
    last_event_told: i64,
    is_note_outdated: bool,
}

fn due(project: &Project) -> Result<Option<Timestamp>> {
    let loaded = project.policy()?;
    if loaded.policy.notify.command.is_none() {
        return Ok(None);
    }
    let outbox = Outbox::read(project, &loaded)?;
    Ok(outbox.pending.iter().map(|pending| pending.due).chain(outbox.is_note_outdated.then(Timestamp::now)).min())
}

/// It ends at the first failure, after which the runner waits ever longer before it calls this again.
fn perform(on_duty: &OnDuty<'_>) -> Result<()> {
    let OnDuty { project, lease, .. } = on_duty;
    loop {
        let loaded = project.policy()?;
        let Some(command) = &loaded.policy.notify.command else { return Ok(()) };
        let Outbox { pending, tried, last_event_told, .. } = Outbox::read(project, &loaded)?;
        lease.write(&project.store, |tx| {
            notifications::forget_before(tx, Timestamp::now().minus(OLDEST_MESSAGE))?;
            notifications::set_last_event_told(tx, &kinds_of_event(&loaded.policy.notify), last_event_told)
        })?;
        // One that has failed goes last, so that it cannot keep the others back.
        let ready = pending.iter().filter(|pending| pending.due <= Timestamp::now());
        let Some(next) = ready.min_by_key(|pending| (tried.get(&pending.key).map(|tried| tried.at), pending.due))
        else {
            return Ok(());
        };
        let failure = send(on_duty, &loaded, command, &next.message)?;
        lease.write(&project.store, |tx| notifications::note_try(tx, &next.key, failure.as_deref()))?;
        if let Some(failure) = failure {
            return Err(std::io::Error::other(failure)).doing("run", "notify.command");
        }
    }
}

/// Gives how the command failed, if it did.
fn send(on_duty: &OnDuty<'_>, loaded: &Loaded, command: &CommandLine, message: &Message) -> Result<Option<String>> {
    let repo = &on_duty.project.repo;
    let folder = repo.policy_worktree(&loaded.policy.target.main)?.unwrap_or_else(|| repo.common_dir().to_owned());
    let feed = ["/bin/sh", "-c", r#"printf '%s\n' "$0" 2>&- | "$@""#, &json!(message).to_string()].map(str::to_owned);
    let line = CommandLine::Argv(feed.into_iter().chain(command.argv()).collect());
    let mut said = Vec::new();
    let mut output = |bytes: &[u8]| {
        said.extend_from_slice(bytes);
        said.drain(..said.len().saturating_sub(LONGEST_TEXT));
        Ok(())
    };
    let watch = Watch {
        timeout: Some(TIMEOUT),
        clock_paused: &|| false,
        should_stop: on_duty.should_stop,
        output: &mut output,
    };
    let ending = Group::start(None)?.run(isolated_command(repo, &line, &folder), watch)?;
    if matches!(ending, Ending::Stopped) {
        return Err(Error::Interrupted);
    }
    let said = String::from_utf8_lossy(&said);
    let last_words =
        said.lines().rfind(|line| !line.trim().is_empty()).map(|line| format!(": {}", shorten(line.trim(), 200)));
    Ok(ending.failure().map(|failure| failure + &last_words.unwrap_or_default()))
}

/// With commas between them.
fn kinds_of_event(notify: &Notify) -> String {
    notify.on.iter().map(String::as_str).filter(|kind| *kind != ATTENTION).collect::<Vec<_>>().join(",")
}

impl Outbox {
    fn read(project: &Project, loaded: &Loaded) -> Result<Self> {
        let (notify, oldest) = (&loaded.policy.notify, Timestamp::now().minus(OLDEST_MESSAGE));
        project.store.read(|store| {
            let tried = notifications::tried(store)?;
            let mut outbox = Self { pending: Vec::new(), tried, last_event_told: 0, is_note_outdated: false };
            if notify.on.iter().any(|kind| kind == ATTENTION) {
                let needs = needs(project, loaded, oldest, &|key| outbox.is_told(key))?;
                outbox.pending.extend(needs.into_iter().map(|need| Pending::of_need(store, need)));
            }
            let kinds = kinds_of_event(notify);
            if !kinds.is_empty() {
                outbox.add_events(store, kinds, oldest)?;
            }
            Ok(outbox)
        })
    }

    fn is_told(&self, key: &str) -> bool {
        self.tried.get(key).is_some_and(|tried| tried.is_delivered)
    }

    fn add_events(&mut self, store: &Queries, kinds: String, oldest: Timestamp) -> Result<()> {
        let noted = notifications::last_event_told(store, &kinds)?;
        let after = noted.map_or_else(|| last_event_that_is_no_news(store), Ok)?;
        let filter = EventFilter { after, kind: Some(kinds), limit: Some(EVENTS_AT_ONCE), ..EventFilter::default() };
        let events = store.events(&filter)?;
        let is_all = events.len() < EVENTS_AT_ONCE as usize;
        self.last_event_told = events.last().filter(|_| !is_all).map_or(store.last_event_id()?, |last| last.id);
        let target = json!(store.target_in_events()?);
        for event in events.into_iter().filter(|event| event.at >= oldest && event.data["target"] == target) {
            let key = format!("event {}", event.id);
            if !self.is_told(&key) {
                self.last_event_told = self.last_event_told.min(event.id - 1);
                self.pending.push(Pending { key, due: event.at, message: event.into() });
            }
        }
        let passed = self.last_event_told - after;
        self.is_note_outdated = noted.is_none() || passed >= MOST_EVENTS_TO_REREAD || (!is_all && passed > 0);
        Ok(())
    }
}

fn last_event_that_is_no_news(store: &Queries) -> Result<i64> {
    let runner_began = store.holder()?.filter(|holder| holder.epoch > 1).map(|holder| holder.since);
    notifications::last_event_before(store, runner_began.unwrap_or_default().max(Timestamp::now().minus(RECENT)))
}

impl Pending {
    fn of_need(store: &Queries, Need { key, due, entry, attention }: Need) -> Self {
        let [message, hint] =
            [attention.message, store.hint_for_target(&attention.hint)].map(|text| shorten(&text, LONGEST_TEXT));
        Self { key, due, message: Message { kind: json!(attention.code), message, hint, entry } }
    }
}

impl From<Event> for Message {
    fn from(Event { id, kind, entry, data, .. }: Event) -> Self {
        let words = [
            data["branch"].as_str().map(str::to_owned),
            entry.map(|id| format!("(#{id})")),
            Some(kind.replace('_', " ")),
        ];
        let detail = data["detail"].as_str().map(|detail| format!(": {detail}")).unwrap_or_default();
        let message = words.into_iter().flatten().collect::<Vec<_>>().join(" ") + &detail;
        let hint = match (data["hint"].as_str(), entry) {
            (Some(hint), _) => shorten(hint, LONGEST_TEXT),
            (None, Some(entry)) => format!("land show {entry}"),
            (None, None) => format!("land events --after {} --limit 1", id - 1),
        };
        Self { kind: kind.into(), message: shorten(&message, LONGEST_TEXT), hint, entry }
    }
}
