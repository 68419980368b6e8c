//! From a request's bytes to a typed request, and from an answer to a response.

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;

use crate::error::{BadRequest, Error, HttpError, Result};
use crate::ops::{Answer, LARGEST_MESSAGE};
use crate::problem::Problem;

/// A client that is still sending when the connection closes never reads the refusal, so this much is thrown away first.
const LARGEST_DRAINED: usize = 4 * LARGEST_MESSAGE;

fn status_of(error: &Error) -> StatusCode {
    StatusCode::from_u16(Problem::from(error).http_status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub(super) fn answer(answer: Answer) -> Response {
    (answer.problem.as_ref().map_or(StatusCode::OK, status_of), Json(answer.json)).into_response()
}

pub(super) fn error(error: Error) -> Response {
    answer(Answer::failure(error))
}

pub(super) fn query<Q: DeserializeOwned>(uri: &Uri) -> Result<Q> {
    Query::try_from_uri(uri)
        .map(|Query(query)| query)
        .map_err(|rejection| Error::from(BadRequest::Rejected { complaint: rejection.body_text() }))
}

/// No body counts as `{}`.
pub(super) async fn json_body<B: DeserializeOwned>(headers: &HeaderMap, body: Body) -> Result<B> {
    let too_large = || Error::from(HttpError::TooLarge);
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
            _ => return Err(BadRequest::BodyCutOff.into()),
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
        _ => return Err(BadRequest::BodyNotAnObject.into()),
    }
    .map_err(|cause| Error::from(BadRequest::WrongBody { cause: Arc::new(cause) }))
}
