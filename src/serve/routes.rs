//! Every endpoint.

use std::sync::Arc;

use axum::extract::State;
use axum::response::Response;
use axum::routing::get;
use land_runner::store::Event;

use super::api::{Api, blocking};
use super::openapi::{Description, Endpoint};
use super::requests::{self, Nothing};
use super::respond;
use super::server::Shared;
use super::stream::{StreamQuery, stream};
use crate::error::{Error, HttpError};
use crate::ops::{self, Answer, Caller};
use crate::problem::Problem;

/// The OpenAPI description.
pub fn description() -> serde_json::Value {
    api().into_description()
}

pub(super) fn api() -> Api {
    let at = |id, path, summary| Endpoint { id, path, summary };
    let (probe, live) = (Description::add_get::<Nothing, ()>, Description::add_stream::<StreamQuery, Event>);
    Api::default()
        .special(at("health", "/healthz", "The server is up"), probe, get(async || fine()))
        .special(at("ready", "/readyz", "The state can be read, and the policy has a gate"), probe, get(ready))
        .get(at("status", "/v1/status", "What `land status --json` prints"), requests::status)
        .get(at("entries", "/v1/entries", "Every entry, newest first, a page at a time"), requests::entries)
        .get_named(at("entry", "/v1/entries/{entry}", "One entry's story, by id, branch or commit"), requests::story)
        .get(at("runs", "/v1/runs", "The latest gate runs, and the searches among them"), requests::runs)
        .get_named(
            at("run", "/v1/runs/{run}", "One run, its entries and its failed tests"),
            |caller, run, Nothing {}| ops::show::run::story(caller, run),
        )
        .get_named(at("log", "/v1/runs/{run}/log", "A piece of a run's log"), requests::log)
        .get(at("claims", "/v1/claims", "Every live claim, and the open findings"), |caller, Nothing {}| {
            ops::coordination::list(&caller.project, None)
        })
        .get(at("radar", "/v1/radar", "Which worktrees would conflict"), |caller, Nothing {}| {
            ops::coordination::radar(caller)
        })
        .get(at("stats", "/v1/stats", "Throughput, waits, gate runs and flakes"), requests::stats)
        .get(at("events", "/v1/events", "The record, oldest first, a page at a time"), requests::events)
        .special(at("stream", "/v1/events/stream", "The record, live, as server-sent events"), live, get(stream))
        .post(at("enqueue", "/v1/enqueue", "Enqueue branches: all of them or none"), requests::enqueue)
        .post(at("cancel", "/v1/cancel", "Cancel entries: all of them or none"), requests::cancel)
        .post(at("pause", "/v1/pause", "Stop landing"), requests::pause)
        .post(at("resume", "/v1/resume", "End a pause of any kind"), requests::resume)
        .post(at("claim", "/v1/claim", "Claim scopes: all of them or none"), requests::claim)
        .post(at("release", "/v1/release", "End the asker's claims"), requests::release)
}

fn fine() -> Response {
    respond::answer(Answer::new(&Ok(()), &[]))
}

/// Anyone may ask, so the answer names no path and quotes no policy.
async fn ready(State(shared): State<Arc<Shared>>) -> Response {
    let check = move || Ok(Caller::open(&shared.folder, Some(&shared.agent))?.policy()?.with_gate().map(drop)?);
    let not_ready = |cause: Error| Error::from(HttpError::NotReady { code: Problem::from(&cause).code });
    blocking(check).await.map_or_else(|cause| respond::error(not_ready(cause)), |()| fine())
}
