//! The protocol's side: the handshakes, the list of tools, progress and cancellation.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use land_runner::error::IoContext;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, Implementation, ListToolsResult, PaginatedRequestParams,
    ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::sync::watch;

use super::call::{Call, Registered};
use super::tools;
use crate::error::{Error, McpError, Result};
use crate::ops::LARGEST_MESSAGE;

const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);

const INSTRUCTIONS: &str = "land is this repository's merge queue. Work on your own branch in your own worktree, and \
    never merge or push to main or staging. Call claim before you edit, commit, call enqueue_land, then call \
    land_status with wait until it has landed; call sync to catch up. A result with ok: false says in error.hint what \
    to do next. Hints name shell commands: `land enqueue` is enqueue_land, `land wait` is land_status, and the other \
    tools have their commands' names. If you work in another worktree than your client started in, give its path as \
    `worktree` in every call. Read the notices in every result: each is delivered only once.";

struct Server {
    folder: PathBuf,
    agent: Option<String>,
    tools: Vec<Registered>,
}

/// Serves until the client closes stdin. `folder` is where a call without `worktree` acts.
pub fn serve(folder: PathBuf, agent: Option<String>) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().doing("start", "the server")?;
    let served = runtime.block_on(async {
        let (input, output) = rmcp::transport::stdio();
        let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(LARGEST_MESSAGE);
        match (Server { folder, agent, tools: tools::all() }).serve(transport).await {
            Ok(service) => service
                .waiting()
                .await
                .map(drop)
                .map_err(|cause| Error::from(McpError::SessionFailed { cause: Arc::new(cause) })),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(McpError::Handshake { cause: Arc::new(cause) }.into()),
        }
    });
    // A read of stdin that is still pending would hold up an ordinary shutdown for ever.
    runtime.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("land", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.iter().map(|tool| (tool.describe)()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(&Registered { perform, .. }) = self.tools.iter().find(|tool| tool.name == request.name) else {
            let names: Vec<&str> = self.tools.iter().map(|tool| tool.name).collect();
            return Err(ErrorData::invalid_params(format!("no such tool; land has {}", names.join(", ")), None));
        };
        let (folder, agent, cancellation) = (self.folder.clone(), self.agent.clone(), context.ct.clone());
        let (standing, latest) = watch::channel(None);
        let work = tokio::task::spawn_blocking(move || {
            let call = Call {
                folder: &folder,
                agent: agent.as_deref(),
                on_progress: &|line| drop(standing.send_replace(Some(line.to_owned()))),
                is_cancelled: &|| cancellation.is_cancelled(),
            };
            perform(&call, request.arguments.unwrap_or_default())
        });
        let result: CallToolResult = tokio::select! {
            done = work => done.map_err(|cause| ErrorData::internal_error(cause.to_string(), None))?,
            never = report_progress(&context, latest) => match never {},
        };
        Ok(result.into())
    }
}

async fn report_progress(
    context: &RequestContext<RoleServer>,
    latest: watch::Receiver<Option<String>>,
) -> std::convert::Infallible {
    let mut ticks = 0.0;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        ticks += 1.0;
        let line = latest.borrow().clone();
        if let Some((token, line)) = context.meta.get_progress_token().zip(line) {
            let _ = context.peer.notify_progress(ProgressNotificationParam::new(token, ticks).with_message(line)).await;
        }
    }
}
