//! Listening, and what every request shares.

use std::io::ErrorKind;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use axum::serve::ListenerExt;
use land_runner::process::Stop;

use super::access::Access;
use super::respond;
use super::stream::Feed;
use super::{guard, page, routes};
use crate::error::{Error, HttpError, Result};
use crate::ops::Caller;

/// L-A-N-D on a telephone's keys.
pub const USUAL_PORT: u16 = 5263;
/// Operations at work side by side. Each holds a database connection.
const WORKERS: usize = 8;

pub(super) struct Shared {
    /// Where operations run: the root of the worktree.
    pub folder: PathBuf,
    /// Who asks, unless a request says otherwise.
    pub agent: String,
    pub access: Access,
    pub feed: Feed,
}

pub struct Server {
    listener: TcpListener,
    port: u16,
    shared: Arc<Shared>,
}

impl Server {
    /// Port 0 picks a free one.
    pub fn bind(caller: Caller, port: u16) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|cause| match cause.kind() {
            ErrorKind::AddrInUse => Error::from(HttpError::PortInUse { port }),
            _ => Error::from(HttpError::PortRefused { port, cause: Arc::new(cause) }),
        })?;
        let port = listener.local_addr().map_err(failed)?.port();
        let access = Access::load(&caller.project.repo.state_dir())?;
        let (folder, agent) =
            (caller.project.repo.work_tree().unwrap_or(&caller.folder).to_owned(), caller.agent.to_string());
        Ok(Self { listener, port, shared: Arc::new(Shared { folder, agent, access, feed: Feed::new(&caller) }) })
    }

    pub fn url(&self) -> String {
        format!("http://{}:{}", Ipv4Addr::LOCALHOST, self.port)
    }

    pub fn token_file(&self) -> &Path {
        self.shared.access.token_file()
    }

    /// A link that signs one browser in. It does not hold the token, since others can read a command line.
    pub fn invitation(&self) -> Result<String> {
        Ok(format!("{}/#code={}", self.url(), self.shared.access.invite()?))
    }

    /// Serves until `stop`. Operations under way are finished first.
    pub fn run(self, stop: &Stop) -> Result<()> {
        let Self { listener, shared, .. } = self;
        let app = routes::api()
            .into_router()
            .merge(page::router())
            .fallback(async || respond::error(HttpError::NoSuchPath.into()))
            .method_not_allowed_fallback(async || respond::error(HttpError::WrongMethod.into()))
            .layer(axum::middleware::from_fn_with_state(Arc::clone(&shared), guard::guard))
            .with_state(Arc::clone(&shared));
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().max_blocking_threads(WORKERS).build().map_err(failed)?.block_on(async {
            listener.set_nonblocking(true).map_err(failed)?;
            let listener = tokio::net::TcpListener::from_std(listener).map_err(failed)?;
            let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
            tokio::select! {
                ended = axum::serve(listener, app).into_future() => ended.map_err(failed),
                () = shared.feed.watch_until(stop) => Ok(()),
            }
        })
    }
}

fn failed(cause: std::io::Error) -> Error {
    HttpError::CannotServe { cause: Arc::new(cause) }.into()
}
