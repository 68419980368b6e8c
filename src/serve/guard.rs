//! What every request passes first: its host, its origin and its token.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName, HeaderValue};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::Response;

use super::respond;
use super::server::Shared;
use crate::error::HttpError;

/// The paths that need the token.
pub(super) const GUARDED: &str = "/v1/";
const LOOPBACK_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// Trusted types make the browser itself refuse to turn a string into markup.
const CONTENT_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
                              connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                              require-trusted-types-for 'script'";
const ON_EVERY_RESPONSE: [(HeaderName, &str); 4] = [
    (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::CACHE_CONTROL, "no-store"),
];

pub(super) async fn guard(State(shared): State<Arc<Shared>>, request: Request, next: Next) -> Response {
    let (method, path) = (request.method().clone(), request.uri().path().to_owned());
    let mut response = match objection(&shared, request.headers(), &path) {
        Some(objection) => respond::error(objection.into()),
        None => next.run(request).await,
    };
    // Neither headers nor the query, where a client may have put the token.
    tracing::debug!(%method, path, status = response.status().as_u16(), "served");
    if response.status() == StatusCode::UNAUTHORIZED {
        response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    }
    response.headers_mut().extend(ON_EVERY_RESPONSE.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn objection(shared: &Shared, headers: &HeaderMap, path: &str) -> Option<HttpError> {
    let text = |name| headers.get(name).map(|value| value.to_str().unwrap_or_default());

    // Any port, since `ssh -L` may have changed it. A rebound name is what must not pass.
    let Some(port) = text(header::HOST).and_then(loopback_port) else {
        return Some(HttpError::ForeignHost);
    };
    if text(header::ORIGIN).is_some_and(|origin| origin.strip_prefix("http://").and_then(loopback_port) != Some(port)) {
        return Some(HttpError::ForeignOrigin);
    }
    let token = text(header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let is_admitted = token
        .is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("bearer") && shared.access.admits(token.trim()));
    if path.starts_with(GUARDED) && !is_admitted {
        return Some(HttpError::BadToken);
    }
    None
}

/// The port of `NAME[:PORT]`, if the name is loopback's.
fn loopback_port(authority: &str) -> Option<u16> {
    let authority = authority.to_ascii_lowercase();
    match LOOPBACK_NAMES.iter().find_map(|name| authority.strip_prefix(name))? {
        "" => Some(80),
        rest => rest.strip_prefix(':').filter(|port| !port.starts_with('+'))?.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn only_a_whole_loopback_name_passes(
            before in "[a-z.]{0,2}",
            name in prop::sample::select(LOOPBACK_NAMES.to_vec()),
            after in "[a-z0-9.@é]{0,2}",
            port: u16,
        ) {
            let expected = (before.is_empty() && after.is_empty()).then_some(port);
            prop_assert_eq!(loopback_port(&format!("{before}{name}{after}:{port}")), expected);
        }
    }
}
