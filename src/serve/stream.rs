//! The live event stream. Each client reads the record at its own pace from its own place in it,
//! so a slow one costs a page of memory and holds no lock.

use std::convert::Infallible;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::http::{HeaderMap, Uri, header};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use land_runner::process::Stop;
use land_runner::store::{Event, EventFilter};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::sync::{Mutex, oneshot, watch};

use super::respond::{self};
use super::server::Shared;
use crate::error::{BadRequest, Error, HttpError, Result};
use crate::ops::Caller;
use crate::ops::events::{Events, Selection, events, newest_id};

const POLL: Duration = Duration::from_millis(200);
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const PAGE: u32 = 100;

type Question = Box<dyn FnOnce(&Result<Caller>) + Send>;

/// One connection to the record for all streams, and one poll that wakes them.
pub(super) struct Feed {
    /// To the thread that has the connection, which cannot move between threads.
    questions: mpsc::Sender<Question>,
    newest: watch::Sender<i64>,
    /// Streams that keep up all ask for the same page, so it is read and spelled once.
    last_page: Mutex<Option<(EventFilter, Page)>>,
}

#[derive(Clone)]
struct Page {
    messages: Bytes,
    resume_after: i64,
}

impl Feed {
    pub(super) fn new(caller: &Caller) -> Self {
        let (repo, folder, agent) = (caller.project.repo.clone(), caller.folder.clone(), caller.agent.clone());
        let (questions, asked) = mpsc::channel::<Question>();
        std::thread::spawn(move || {
            let open = || Caller::in_repo(repo.clone(), &folder, Some(&agent));
            let mut caller = open();
            for question in asked {
                caller = caller.or_else(|_| open());
                question(&caller);
            }
        });
        Self { questions, newest: watch::Sender::new(0), last_page: Mutex::default() }
    }

    async fn ask<T: Send + 'static>(&self, look: impl FnOnce(&Caller) -> Result<T> + Send + 'static) -> Result<T> {
        let (reply, answer) = oneshot::channel();
        let question =
            move |caller: &Result<Caller>| drop(reply.send(caller.as_ref().map_err(Clone::clone).and_then(look)));
        let _ = self.questions.send(Box::new(question));
        let ended = |cause| Error::from(HttpError::CannotServe { cause: Arc::new(std::io::Error::other(cause)) });
        answer.await.map_err(ended)?
    }

    async fn page(&self, filter: &EventFilter) -> Result<Page> {
        let mut last_page = self.last_page.lock().await;
        if let Some((_, page)) = last_page.as_ref().filter(|(asked, _)| asked == filter) {
            return Ok(page.clone());
        }
        let asked = filter.clone();
        let read = move |caller: &Caller| {
            let Events { events, resume_after, .. } = events(caller, &asked)?;
            Ok(Page { messages: events.iter().map(message).collect::<String>().into(), resume_after })
        };
        let page = self.ask(read).await?;
        *last_page = Some((filter.clone(), page.clone()));
        Ok(page)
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
    let pieces = stream::unfold(reader, async |mut reader| Some((reader.next_piece().await?, reader)));
    let body = stream::iter([Bytes::from(": connected\n\n")]).chain(pieces).map(Ok::<_, Infallible>);
    ([(header::CONTENT_TYPE, "text/event-stream")], Body::from_stream(body)).into_response()
}

async fn starting_point(feed: &Feed, headers: &HeaderMap, uri: &Uri) -> Result<EventFilter> {
    let StreamQuery { after, entry, agent, kind } = respond::query(uri)?;
    let resumed = headers.get("last-event-id").map(|id| {
        id.to_str().ok().and_then(|id| id.parse().ok()).ok_or_else(|| Error::from(BadRequest::BadLastEventId))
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
    async fn next_piece(&mut self) -> Option<Bytes> {
        // Also how a vanished client is noticed, so events that its filter drops do not put it off.
        let deadline = tokio::time::Instant::now() + KEEP_ALIVE;
        loop {
            let after = self.filter.after;
            let news = async { self.newest.wait_for(|newest| *newest > after).await.map(drop) };
            match tokio::time::timeout_at(deadline, news).await {
                Ok(news) => news.ok()?,
                Err(_) => return Some(Bytes::from(":\n\n")),
            }
            let Page { messages, resume_after } = self.shared.feed.page(&self.filter).await.ok()?;
            // No progress means that the record was replaced by a shorter one.
            self.filter.after = Some(resume_after).filter(|reached| *reached > after)?;
            if !messages.is_empty() {
                return Some(messages);
            }
        }
    }
}

/// Compact JSON has no line break, so one `data` line holds it.
fn message(event: &Event) -> String {
    format!("id: {}\ndata: {}\n\n", event.id, serde_json::to_string(event).unwrap_or_default())
}
