//! Declares an endpoint once, for both the router and the OpenAPI description.

use std::sync::Arc;

use axum::Router;
use axum::extract::{FromRequestParts, RawPathParams, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, get, post};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::openapi::{Description, Endpoint};
use super::respond::{self};
use super::server::Shared;
use crate::error::{BadRequest, Error, HttpError, Result};
use crate::ops::{Answer, Caller, Reply};

/// Says who is asking, like `--agent`.
pub(super) const AGENT_HEADER: &str = "Land-Agent";

pub(super) trait Input: DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Input for T {}

#[derive(Default)]
pub(super) struct Api {
    router: Router<Arc<Shared>>,
    description: Description,
}

impl Api {
    /// A `GET` whose request is its query.
    pub(super) fn get<Q: Input, R: Reply + 'static>(
        self,
        endpoint: Endpoint,
        look: fn(&Caller, Q) -> Result<R>,
    ) -> Self {
        self.get_named(endpoint, move |caller, _, query| look(caller, query))
    }

    /// Like `get`, for a path that has one `{name}` in it.
    pub(super) fn get_named<Q: Input, R: Reply + 'static>(
        mut self,
        endpoint: Endpoint,
        look: impl Fn(&Caller, &str, Q) -> Result<R> + Copy + Send + Sync + 'static,
    ) -> Self {
        self.description.add_get::<Q, R>(endpoint);
        let handler = async move |State(shared): State<Arc<Shared>>, request: Request| {
            let (mut parts, _) = request.into_parts();
            let name = match RawPathParams::from_request_parts(&mut parts, &()).await {
                Ok(names) => names.iter().next().map(|(_, name)| name.to_owned()).unwrap_or_default(),
                Err(rejection) => {
                    return respond::error(Error::from(BadRequest::Rejected { complaint: rejection.body_text() }));
                }
            };
            match respond::query(&parts.uri) {
                Ok(query) => {
                    perform(&shared, &parts.headers, Verb::Look, move |caller| look(caller, &name, query)).await
                }
                Err(error) => respond::error(error),
            }
        };
        self.route(endpoint.path, get(handler))
    }

    /// A `POST` whose request is its body.
    pub(super) fn post<B: Input, R: Reply + 'static>(
        mut self,
        endpoint: Endpoint,
        act: fn(&Caller, B) -> Result<R>,
    ) -> Self {
        self.description.add_post::<B, R>(endpoint);
        let handler = async move |State(shared): State<Arc<Shared>>, request: Request| {
            let (parts, body) = request.into_parts();
            match respond::json_body(&parts.headers, body).await {
                Ok(body) => perform(&shared, &parts.headers, Verb::Act, move |caller| act(caller, body)).await,
                Err(error) => respond::error(error),
            }
        };
        self.route(endpoint.path, post(handler))
    }

    /// An endpoint that is no operation, and so brings its own handler and its own description.
    pub(super) fn special(
        mut self,
        endpoint: Endpoint,
        describe: fn(&mut Description, Endpoint),
        handler: MethodRouter<Arc<Shared>>,
    ) -> Self {
        describe(&mut self.description, endpoint);
        self.route(endpoint.path, handler)
    }

    fn route(self, path: &str, handler: MethodRouter<Arc<Shared>>) -> Self {
        Self { router: self.router.route(path, handler), ..self }
    }

    pub(super) fn into_description(self) -> Value {
        self.description.finish()
    }

    pub(super) fn into_router(self) -> Router<Arc<Shared>> {
        let description = Arc::new(self.description.finish());
        self.router.route("/openapi.json", get(async move || axum::Json(&*description).into_response()))
    }
}

#[derive(PartialEq)]
enum Verb {
    Look,
    Act,
}

/// Each request opens the repository anew, as a command does, and keeps nothing open while its client reads.
async fn perform<R: Reply>(
    shared: &Shared,
    headers: &HeaderMap,
    verb: Verb,
    operation: impl FnOnce(&Caller) -> Result<R> + Send + 'static,
) -> Response {
    let agent = match headers.get(AGENT_HEADER).map(|name| str::from_utf8(name.as_bytes())) {
        Some(Err(_)) => return respond::error(Error::from(BadRequest::HeaderNotText { header: AGENT_HEADER })),
        named => named.and_then(Result::ok).unwrap_or(&shared.agent).to_owned(),
    };
    let folder = shared.folder.clone();
    let work = move || {
        let caller = Caller::open(&folder, Some(&agent))?;
        let result = operation(&caller);
        let mut response = respond::answer(Answer::new(&result, &caller.take_warnings()));
        // Bad news, such as the radar's conflicts, is still a good answer to a question.
        if verb == Verb::Look && result.is_ok() {
            *response.status_mut() = StatusCode::OK;
        }
        Ok(response)
    };
    blocking(work).await.unwrap_or_else(respond::error)
}

/// Git and SQLite block, so they get a thread of their own.
pub(super) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let ended = tokio::task::spawn_blocking(work).await;
    ended.map_err(|cause| Error::from(HttpError::Unfinished { cause: Arc::new(cause) }))?
}
