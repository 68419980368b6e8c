//! The live event stream. Each client reads the record at its own pace from its own place in it,
//! so a slow one costs a page of memory and holds no lock.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use land_runner::Result;
use land_runner::process::Stop;
use land_runner::store::{Event, EventFilter};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{Mutex, watch};

use super::api::blocking;
use super::respond::{self, malformed};
use super::server::Shared;
use crate::ops::Caller;
use crate::ops::events::{Selection, events, newest_id};

const POLL: Duration = Duration::from_millis(200);
const PAGE: u32 = 100;

/// One connection to the record for all streams, and one poll that wakes them.
pub(super) struct Feed {
    caller: Arc<Mutex<Caller>>,
    newest: watch::Sender<i64>,
}

impl Feed {
    pub(super) fn new(caller: Caller) -> Self {
        Self { caller: Arc::new(Mutex::new(caller)), newest: watch::Sender::new(0) }
    }

    async fn ask<T: Send + 'static>(&self, look: impl FnOnce(&Caller) -> Result<T> + Send + 'static) -> Result<T> {
        let caller = Arc::clone(&self.caller).lock_owned().await;
        blocking(move || look(&caller)).await
    }

    pub(super) async fn watch_until(&self, stop: &Stop) {
        while !stop.is_requested() {
            if self.newest.receiver_count() > 0
                && let Ok(id) = self.ask(newest_id).await
            {
                self.newest.send_if_modified(|newest| std::mem::replace(newest, id) != id);
            }
            tokio::time::sleep(POLL).await;
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct StreamQuery {
    /// Start with the events after this id. Without it, only new ones come.
    after: Option<u64>,
    /// An id, a branch or a commit.
    entry: Option<String>,
    agent: Option<String>,
    /// One kind, or several with commas between them.
    kind: Option<String>,
}

pub(super) async fn stream(State(shared): State<Arc<Shared>>, headers: HeaderMap, uri: Uri) -> Response {
    let filter = match starting_point(&shared.feed, &headers, &uri).await {
        Ok(filter) => filter,
        Err(error) => return respond::error(error),
    };
    let reader = Reader { newest: shared.feed.newest.subscribe(), shared, filter };
    let pages = stream::unfold(reader, async |mut reader| Some((stream::iter(reader.next_page().await?), reader)));
    let hello = stream::iter([sse::Event::default().comment("connected")]);
    let frames = hello.chain(pages.flatten().map(frame)).map(Ok::<_, Infallible>);
    Sse::new(frames).keep_alive(KeepAlive::default()).into_response()
}

async fn starting_point(feed: &Feed, headers: &HeaderMap, uri: &Uri) -> Result<EventFilter> {
    let StreamQuery { after, entry, agent, kind } = respond::query(uri)?;
    let resumed = headers.get("last-event-id").map(|id| {
        id.to_str().ok().and_then(|id| id.parse().ok()).ok_or_else(|| malformed("Last-Event-ID is not an event's id"))
    });
    let after = resumed.transpose()?.or(after).map(|after: u64| after.try_into().unwrap_or(i64::MAX));
    feed.ask(move |caller| {
        let after = after.map_or_else(|| newest_id(caller), Ok)?;
        Selection { after, entry, agent, kinds: kind.into_iter().collect(), limit: Some(PAGE) }.resolve(caller)
    })
    .await
}

struct Reader {
    shared: Arc<Shared>,
    newest: watch::Receiver<i64>,
    filter: EventFilter,
}

impl Reader {
    /// `None` if the record cannot be read, which ends the stream; its client resumes from the last id.
    async fn next_page(&mut self) -> Option<Vec<Event>> {
        let filter = self.filter.clone();
        self.newest.wait_for(|newest| *newest > filter.after).await.ok().map(drop)?;
        let page = self.shared.feed.ask(move |caller| events(caller, &filter)).await.ok()?;
        self.filter.after = page.resume_after;
        Some(page.events)
    }
}

fn frame(event: Event) -> sse::Event {
    sse::Event::default().id(event.id.to_string()).data(serde_json::to_string(&event).unwrap_or_default())
}
