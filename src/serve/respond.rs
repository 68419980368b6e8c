//! From a request's bytes to a typed request, and from an answer to a response.

use axum::Json;
use axum::body::Body;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use land_runner::{Error, ErrorKind, Result};
use serde::de::DeserializeOwned;

use crate::ops::{Answer, LARGEST_MESSAGE};

/// A client that is still sending when the connection closes never reads the refusal, so this much is thrown away first.
const LARGEST_DRAINED: usize = 4 * LARGEST_MESSAGE;
const SEE_DESCRIPTION: &str = "GET /openapi.json describes every request";

pub(super) fn status_of(error: &Error) -> StatusCode {
    match (error.kind, error.code) {
        (ErrorKind::Usage, "too_large") => StatusCode::PAYLOAD_TOO_LARGE,
        (ErrorKind::Usage, "unauthorized") => StatusCode::UNAUTHORIZED,
        (ErrorKind::Usage, code) if code.starts_with("unknown_") => StatusCode::NOT_FOUND,
        (ErrorKind::Usage, _) => StatusCode::BAD_REQUEST,
        (ErrorKind::Refused, _) => StatusCode::CONFLICT,
        (ErrorKind::Pending, _) => StatusCode::SERVICE_UNAVAILABLE,
        (ErrorKind::Internal, _) => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

pub(super) fn answer(answer: Answer) -> Response {
    (answer.problem.as_ref().map_or(StatusCode::OK, status_of), Json(answer.json)).into_response()
}

pub(super) fn error(error: Error) -> Response {
    failure(status_of(&error), error)
}

pub(super) fn failure(status: StatusCode, error: Error) -> Response {
    (status, Json(Answer::failure(error).json)).into_response()
}

pub(super) fn refuse(status: StatusCode, code: &'static str, message: &str) -> Response {
    failure(status, Error::usage(code, message, SEE_DESCRIPTION))
}

pub(super) fn malformed(message: impl Into<String>) -> Error {
    Error::usage("bad_request", land_runner::text::shorten(&message.into(), 500), SEE_DESCRIPTION)
}

pub(super) fn query<Q: DeserializeOwned>(uri: &Uri) -> Result<Q> {
    Query::try_from_uri(uri).map(|Query(query)| query).map_err(|rejection| malformed(rejection.body_text()))
}

/// No body counts as `{}`.
pub(super) async fn json_body<B: DeserializeOwned>(headers: &HeaderMap, body: Body) -> Result<B> {
    let too_large = || Error::usage("too_large", "the request is over the limit of 16 MiB", "send a smaller request");
    let declared = headers.get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse::<usize>().ok());
    if declared.is_some_and(|length| length > LARGEST_MESSAGE) && headers.contains_key(header::EXPECT) {
        return Err(too_large());
    }
    let (mut chunks, mut bytes, mut size) = (body.into_data_stream(), Vec::new(), 0);
    let is_too_large = |size: usize| size.max(declared.unwrap_or_default()) > LARGEST_MESSAGE;
    while size <= LARGEST_DRAINED {
        let patience = if is_too_large(size) { 1 } else { 30 };
        let chunk = match tokio::time::timeout(std::time::Duration::from_secs(patience), chunks.next()).await {
            Ok(Some(Ok(chunk))) => chunk,
            Ok(None) => break,
            _ if is_too_large(size) => break,
            _ => return Err(malformed("the request's body was cut off")),
        };
        size += chunk.len();
        if !is_too_large(size) {
            bytes.extend_from_slice(&chunk);
        }
    }
    if is_too_large(size) {
        return Err(too_large());
    }
    match bytes.trim_ascii() {
        [] => serde_json::from_str("{}"),
        object @ [b'{', ..] => serde_json::from_slice(object),
        _ => return Err(malformed("the body is not a JSON object")),
    }
    .map_err(|cause| malformed(format!("the body is not what this path takes: {cause}")))
}
