//! Every endpoint, and the operation behind it.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use land_runner::clock::parse_duration;
use land_runner::store::Event;
use land_runner::{Error, Result};
use schemars::JsonSchema;
use serde::Deserialize;

use super::api::{Api, blocking};
use super::openapi::{Description, Endpoint};
use super::respond::{self, malformed};
use super::server::Shared;
use super::stream::{StreamQuery, stream};
use crate::ops::events::Selection;
use crate::ops::{self, Answer, Caller};

const USUAL_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

/// The OpenAPI description.
pub fn description() -> serde_json::Value {
    api().into_description()
}

pub(super) fn api() -> Api {
    let at = |id, path, summary| Endpoint { id, path, summary };
    let probe = Description::add_get::<Nothing, ()>;
    Api::default()
        .special(
            at("health", "/healthz", "The server is up"),
            probe,
            get(async || respond::answer(Answer::new(&Ok(()), &[]))),
        )
        .special(at("ready", "/readyz", "The state can be read, and the policy has a gate"), probe, get(ready))
        .get(at("status", "/v1/status", "What `land status --json` prints"), |caller, Nothing {}| {
            ops::status::status(caller, false)
        })
        .get(at("entries", "/v1/entries", "Every entry, newest first, a page at a time"), entries)
        .get_named(
            at("entry", "/v1/entries/{entry}", "One entry's story, by id, branch or commit"),
            |caller, name, query| {
                let StoryQuery { log } = query;
                ops::show::show(caller, &ops::show::Show { name: name.into(), log, why: false }, &|| false)
            },
        )
        .get(at("runs", "/v1/runs", "The latest gate runs, and the searches among them"), |caller, Nothing {}| {
            ops::status::searches::runs(caller)
        })
        .get_named(at("log", "/v1/runs/{run}/log", "A piece of a run's log"), |caller, run, LogQuery { from }| {
            ops::show::log::read(caller, run, from)
        })
        .get(at("stats", "/v1/stats", "Throughput, waits, gate runs and flakes"), |caller, StatsQuery { since }| {
            ops::stats::stats(caller, duration("since", since)?.unwrap_or(ops::stats::USUAL_PERIOD))
        })
        .get(at("events", "/v1/events", "The record, oldest first, a page at a time"), events)
        .special(
            at("stream", "/v1/events/stream", "The record, live, as server-sent events"),
            Description::add_stream::<StreamQuery, Event>,
            get(stream),
        )
        .post(at("enqueue", "/v1/enqueue", "Enqueue branches: all of them or none"), enqueue)
        .post(at("cancel", "/v1/cancel", "Cancel entries: all of them or none"), |caller, CancelBody { entries }| {
            ops::control::cancel(caller, &at_least_one("entries", names(entries))?)
        })
        .post(at("pause", "/v1/pause", "Stop landing"), |caller, PauseBody { reason }| {
            ops::control::pause(caller, reason.as_deref())
        })
        .post(at("resume", "/v1/resume", "End a pause of any kind"), |caller, ResumeBody { no_run }| {
            ops::control::resume(caller, no_run)
        })
}

/// Anyone may ask, so the answer names no path and quotes no policy.
async fn ready(State(shared): State<Arc<Shared>>) -> axum::response::Response {
    let check = move || Caller::open(&shared.folder, Some(&shared.agent))?.policy()?.with_gate().map(drop);
    match blocking(check).await {
        Ok(()) => respond::answer(Answer::new(&Ok(()), &[])),
        Err(cause) => {
            let error = Error::pending("not_ready", format!("nothing can land here ({})", cause.code), "land status");
            respond::failure(StatusCode::SERVICE_UNAVAILABLE, error)
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

/// An entry's id, or its branch.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an entry's id or branch")]
enum Name {
    Id(u64),
    Text(String),
}

fn names(names: Vec<Name>) -> Vec<String> {
    let spell = |name| match name {
        Name::Id(id) => id.to_string(),
        Name::Text(text) => text,
    };
    names.into_iter().map(spell).collect()
}

fn at_least_one(field: &str, items: Vec<String>) -> Result<Vec<String>> {
    if items.is_empty() { Err(malformed(format!("`{field}` is empty"))) } else { Ok(items) }
}

pub(super) fn duration(field: &str, text: Option<String>) -> Result<Option<std::time::Duration>> {
    text.map(|text| parse_duration(&text).map_err(|cause| malformed(format!("`{field}`: {cause}")))).transpose()
}

fn page_size(limit: Option<u32>) -> Result<u32> {
    let limit = limit.unwrap_or(USUAL_PAGE);
    (1..=LARGEST_PAGE).contains(&limit).then_some(limit).ok_or_else(|| malformed("`limit` is 1 to 1000"))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EntriesQuery {
    /// Only entries with a lower id.
    before: Option<i64>,
    state: Option<land_runner::model::State>,
    agent: Option<String>,
    /// 100 unless given.
    #[schemars(range(min = 1, max = LARGEST_PAGE))]
    limit: Option<u32>,
}

fn entries(caller: &Caller, query: EntriesQuery) -> Result<ops::status::history::History> {
    let EntriesQuery { before, state, agent, limit } = query;
    ops::status::history::history(
        caller,
        &land_runner::store::views::EntryFilter { before, state, agent, limit: page_size(limit)? },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StoryQuery {
    /// Include the whole gate log: the red one, or else the latest.
    #[serde(default)]
    log: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LogQuery {
    /// The byte to start at. A negative one counts back from the end.
    #[serde(default)]
    from: i64,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StatsQuery {
    /// How far back, such as `24h`. Seven days unless given.
    since: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EventsQuery {
    /// Only events with a higher id.
    #[serde(default)]
    after: u64,
    /// An id, a branch or a commit.
    entry: Option<String>,
    agent: Option<String>,
    /// One kind, or several with commas between them.
    kind: Option<String>,
    /// 100 unless given.
    #[schemars(range(min = 1, max = LARGEST_PAGE))]
    limit: Option<u32>,
    /// The newest events, instead of the oldest.
    #[serde(default)]
    latest: bool,
}

fn events(caller: &Caller, query: EventsQuery) -> Result<ops::events::Events> {
    let EventsQuery { after, entry, agent, kind, limit, latest } = query;
    let (after, limit) = (after.try_into().unwrap_or(i64::MAX), page_size(limit)?);
    let filter =
        Selection { after, entry, agent, kinds: kind.into_iter().collect(), limit: Some(limit) }.resolve(caller)?;
    if latest { ops::events::latest(caller, &filter, limit) } else { ops::events::events(caller, &filter) }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EnqueueBody {
    #[schemars(length(min = 1))]
    branches: Vec<String>,
    summary: Option<String>,
    priority: Option<i64>,
    /// Entries to ride behind.
    #[serde(default)]
    after: Vec<Name>,
    #[serde(default)]
    meta: BTreeMap<String, String>,
    #[serde(default)]
    allow_dirty: bool,
    /// Start no runner.
    #[serde(default)]
    no_run: bool,
}

fn enqueue(caller: &Caller, body: EnqueueBody) -> Result<ops::wait::Entries> {
    let EnqueueBody { branches, summary, priority, after, meta, allow_dirty, no_run } = body;
    let (branches, after) = (at_least_one("branches", branches)?, names(after));
    ops::enqueue::enqueue(
        caller,
        &ops::enqueue::Enqueue { branches, allow_dirty, no_run, priority, after, summary, meta },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct CancelBody {
    #[schemars(length(min = 1))]
    entries: Vec<Name>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PauseBody {
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ResumeBody {
    /// Start no runner.
    #[serde(default)]
    no_run: bool,
}
