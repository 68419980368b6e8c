//! The dashboard's files, and how a browser signs in.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::json;

use super::respond;
use super::server::Shared;
use crate::error::{Error, HttpError};

macro_rules! embed {
    ($($name:literal),+ $(,)?) => { &[$((concat!("/", $name), include_str!(concat!("page/", $name)))),+] };
}

const INDEX: &str = include_str!("page/index.html");
const FILES: &[(&str, &str)] = embed![
    "icon.svg",
    "base.css",
    "parts.css",
    "main.js",
    "api.js",
    "dom.js",
    "words.js",
    "train.js",
    "lists.js",
    "searches.js",
    "coordination.js",
    "charts.js",
    "story.js",
    "address.js",
    "banners.js",
    "drawer.js",
    "history.js",
    "log.js",
    "runs.js",
];
/// A sign-in holds one short code, and anyone may send one.
const LARGEST_SIGN_IN: usize = 1024;

pub(super) fn router() -> Router<Arc<Shared>> {
    let router = Router::new().route("/sign-in", post(sign_in));
    FILES.iter().copied().chain([("/", INDEX)]).fold(router, |router, (path, text)| {
        let media_type = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            Some("svg") => "image/svg+xml",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(async move || ([(CONTENT_TYPE, media_type)], text)))
    })
}

#[derive(Deserialize)]
struct SignIn {
    code: String,
}

async fn sign_in(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let body = axum::body::to_bytes(request.into_body(), LARGEST_SIGN_IN).await.unwrap_or_default();
    let offered = serde_json::from_slice::<SignIn>(&body).ok();
    match offered.and_then(|offered| shared.access.redeem(&offered.code)) {
        Some(token) => Json(json!({"ok": true, "token": token})).into_response(),
        None => respond::error(Error::from(HttpError::UsedLink)),
    }
}
