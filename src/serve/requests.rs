//! What each endpoint takes, and the operation that it becomes. The comments on fields reach the description.

use std::collections::BTreeMap;
use std::time::Duration;

use land_runner::clock::parse_duration;
use land_runner::model::State;
use land_runner::store::views::EntryFilter;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{BadRequest, Error, Result};
use crate::ops::events::Selection;
use crate::ops::status::{history, searches};
use crate::ops::{self, Caller, control, coordination, show};

const USUAL_PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Nothing {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct TargetQuery {
    /// The main branch of one target.
    target: Option<String>,
}

pub(super) fn status(caller: &Caller, query: TargetQuery) -> Result<ops::status::Status> {
    ops::status::status(&caller.naming_target(query.target.as_deref())?, false)
}

pub(super) fn runs(caller: &Caller, query: TargetQuery) -> Result<searches::Runs> {
    searches::runs(&caller.naming_target(query.target.as_deref())?)
}

/// An entry's id, or its branch.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "an entry's id or branch")]
enum Name {
    Id(u64),
    Text(String),
}

fn names(names: Vec<Name>) -> Vec<String> {
    let spell = |name| match name {
        Name::Id(id) => format!("#{id}"),
        Name::Text(text) => text,
    };
    names.into_iter().map(spell).collect()
}

fn at_least_one(field: &str, items: Vec<String>) -> Result<Vec<String>> {
    if items.is_empty() { Err(Error::from(BadRequest::EmptyField { field: field.to_string() })) } else { Ok(items) }
}

fn duration(field: &str, text: Option<String>) -> Result<Option<Duration>> {
    text.map(|text| {
        parse_duration(&text).map_err(|cause| Error::from(BadRequest::BadDuration { field: field.to_string(), cause }))
    })
    .transpose()
}

fn page_size(limit: Option<u32>) -> Result<u32> {
    let limit = limit.unwrap_or(USUAL_PAGE);
    (1..=LARGEST_PAGE).contains(&limit).then_some(limit).ok_or_else(|| Error::from(BadRequest::BadLimit))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EntriesQuery {
    /// Only entries with a lower id.
    before: Option<i64>,
    state: Option<State>,
    agent: Option<String>,
    /// The main branch of one target.
    target: Option<String>,
    /// Only entries that have left the queue, or only those that have not.
    settled: Option<bool>,
    /// Only what is on staging and not on main.
    #[serde(default)]
    ahead: bool,
    /// Words that must all fit: an id, a commit, or a part of the branch, agent, summary, files or failed tests.
    search: Option<String>,
    /// 100 unless given.
    #[schemars(range(min = 1, max = LARGEST_PAGE))]
    limit: Option<u32>,
}

pub(super) fn entries(caller: &Caller, query: EntriesQuery) -> Result<history::History> {
    let EntriesQuery { before, state, agent, target, settled, ahead, search, limit } = query;
    let words = search.unwrap_or_default().split_whitespace().map(str::to_owned).collect();
    let limit = page_size(limit)?;
    let filter = EntryFilter { before, state, agent, is_settled: settled, words, limit, ..EntryFilter::default() };
    history::history(&caller.naming_target(target.as_deref())?, filter, ahead)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StoryQuery {
    /// Include the whole gate log: the red one, or else the latest.
    #[serde(default)]
    log: bool,
}

pub(super) fn story(caller: &Caller, name: &str, StoryQuery { log }: StoryQuery) -> Result<show::Story> {
    show::show(caller, &show::Show { name: name.into(), log, why: false }, &|| false)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct LogQuery {
    /// The byte to start at. A negative one counts back from the end.
    #[serde(default)]
    from: i64,
}

pub(super) fn log(caller: &Caller, run: &str, query: LogQuery) -> Result<show::log::LogPiece> {
    show::log::read(caller, run, query.from)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StatsQuery {
    /// How far back, such as `24h`. Seven days unless given.
    since: Option<String>,
    /// The main branch of a target. The default target's unless given.
    target: Option<String>,
}

pub(super) fn stats(caller: &Caller, query: StatsQuery) -> Result<ops::stats::Stats> {
    let period = duration("since", query.since)?.unwrap_or(ops::stats::USUAL_PERIOD);
    ops::stats::stats(&caller.naming_target(query.target.as_deref())?, period)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EventsQuery {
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

pub(super) fn events(caller: &Caller, query: EventsQuery) -> Result<ops::events::Events> {
    let EventsQuery { after, entry, agent, kind, limit, latest } = query;
    let (after, limit) = (after.try_into().unwrap_or(i64::MAX), page_size(limit)?);
    let filter =
        Selection { after, entry, agent, kinds: kind.into_iter().collect(), limit: Some(limit) }.resolve(caller)?;
    if latest { ops::events::latest(caller, &filter, limit) } else { ops::events::events(caller, &filter) }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EnqueueBody {
    #[schemars(length(min = 1))]
    branches: Vec<String>,
    /// The main branch that they are meant for. Unless given, each branch's own.
    target: Option<String>,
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

pub(super) fn enqueue(caller: &Caller, body: EnqueueBody) -> Result<ops::wait::Entries> {
    let EnqueueBody { branches, target, summary, priority, after, meta, allow_dirty, no_run } = body;
    let (branches, after) = (at_least_one("branches", branches)?, names(after));
    ops::enqueue::enqueue(
        &caller.naming_target(target.as_deref())?,
        &ops::enqueue::Enqueue { branches, allow_dirty, no_run, priority, after, summary, meta },
    )
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CancelBody {
    #[schemars(length(min = 1))]
    entries: Vec<Name>,
}

pub(super) fn cancel(caller: &Caller, body: CancelBody) -> Result<control::Cancelled> {
    control::cancel(caller, &at_least_one("entries", names(body.entries))?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PauseBody {
    /// The main branch of a target. The default target's unless given.
    target: Option<String>,
    reason: Option<String>,
}

pub(super) fn pause(caller: &Caller, body: PauseBody) -> Result<control::Paused> {
    control::pause(&caller.naming_target(body.target.as_deref())?, body.reason.as_deref())
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ResumeBody {
    /// The main branch of a target. The default target's unless given.
    target: Option<String>,
    /// Start no runner.
    #[serde(default)]
    no_run: bool,
}

pub(super) fn resume(caller: &Caller, body: ResumeBody) -> Result<control::Paused> {
    control::resume(&caller.naming_target(body.target.as_deref())?, None, body.no_run)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ClaimBody {
    /// Paths and globs from the worktree's root, and `KIND:NAME=OP`.
    #[schemars(length(min = 1))]
    scopes: Vec<String>,
    intent: String,
    /// Such as `30m`. The policy's unless given.
    ttl: Option<String>,
    /// Take the scopes from their holders, for this reason.
    steal: Option<String>,
}

pub(super) fn claim(caller: &Caller, body: ClaimBody) -> Result<coordination::ClaimReply> {
    let ClaimBody { scopes, intent, ttl, steal } = body;
    let (scopes, ttl) = (at_least_one("scopes", scopes)?, duration("ttl", ttl)?);
    coordination::claim(caller, &coordination::ClaimRequest { scopes, intent, ttl, steal }, None)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReleaseBody {
    /// All of the asker's own, if empty.
    #[serde(default)]
    scopes: Vec<String>,
}

pub(super) fn release(caller: &Caller, body: ReleaseBody) -> Result<coordination::Released> {
    coordination::release(caller, &body.scopes)
}
