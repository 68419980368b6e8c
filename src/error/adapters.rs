//! Failures of the hooks, of MCP and of HTTP.

use std::io;
use std::sync::Arc;

use land_runner::model::{BranchName, Target};
use tokio::task::JoinError;

/// A git hook of `land` says no.
#[derive(Debug, Clone, thiserror::Error)]
pub enum HookError {
    #[error("land refuses this push: it would {updates}, past the gate")]
    PushRefused { updates: String, guarded: GuardedPush, has_remote: bool },
}

/// An MCP client sent something that cannot be used, or the session broke.
#[derive(Debug, Clone, thiserror::Error)]
pub enum McpError {
    #[error("the MCP handshake failed: {cause}")]
    Handshake {
        #[source]
        cause: Arc<rmcp::service::ServerInitializeError>,
    },
    #[error("{cause}")]
    SessionFailed {
        #[source]
        cause: Arc<JoinError>,
    },
    #[error("{cause}")]
    BadArguments {
        tool: &'static str,
        #[source]
        cause: Arc<serde_json::Error>,
    },
    #[error("`scopes` lie in several worktrees, so it is not clear who is asking: {}", .roots.join(", "))]
    SeveralWorktrees { roots: Vec<String> },
    #[error("`scopes` is empty")]
    NoScopes,
    #[error("{cause}")]
    BadTtl { cause: String },
    #[error("{cause}")]
    NoRepository {
        #[source]
        cause: Box<land_runner::Error>,
    },
}

/// The HTTP server cannot start, or turns a request away.
#[derive(Debug, Clone, thiserror::Error)]
pub enum HttpError {
    #[error("port {port} is in use, perhaps by another land serve")]
    PortInUse { port: u16 },
    #[error("cannot listen on port {port}: {cause}")]
    PortRefused {
        port: u16,
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("cannot serve: {cause}")]
    CannotServe {
        #[source]
        cause: Arc<io::Error>,
    },
    #[error("cannot get random bytes: {cause}")]
    NoRandomBytes { cause: getrandom::Error },
    #[error("the request was not finished: {cause}")]
    Unfinished {
        #[source]
        cause: Arc<JoinError>,
    },
    #[error("the Host header does not name this machine's loopback")]
    ForeignHost,
    #[error("pages from elsewhere may not call this server")]
    ForeignOrigin,
    #[error("the bearer token is missing or wrong")]
    BadToken,
    #[error("this link has been used, or is too old")]
    UsedLink,
    #[error("nothing is at this path")]
    NoSuchPath,
    #[error("this path does not take that method")]
    WrongMethod,
    #[error("the request is over the limit of 16 MiB")]
    TooLarge,
    #[error("nothing can land here ({code})")]
    NotReady { code: &'static str },
}

/// An HTTP request is not well formed.
#[derive(Debug, Clone, thiserror::Error)]
pub enum BadRequest {
    #[error("{complaint}")]
    Rejected { complaint: String },
    #[error("the {header} header is not UTF-8")]
    HeaderNotText { header: &'static str },
    #[error("`{field}` is empty")]
    EmptyField { field: String },
    #[error("`{field}`: {cause}")]
    BadDuration { field: String, cause: String },
    #[error("`limit` is 1 to 1000")]
    BadLimit,
    #[error("Last-Event-ID is not an event's id")]
    BadLastEventId,
    #[error("the request's body was cut off")]
    BodyCutOff,
    #[error("the body is not a JSON object")]
    BodyNotAnObject,
    #[error("the body is not what this path takes: {cause}")]
    WrongBody {
        #[source]
        cause: Arc<serde_json::Error>,
    },
}

/// What a push would do to a branch that only `land` may move.
#[derive(Debug, Clone)]
pub enum GuardedPush {
    Deletes(BranchName),
    /// These two have the target if the policy has several.
    MovesStaging(Option<Target>),
    MovesMain(Option<Target>),
    MovesProtected(BranchName),
}
