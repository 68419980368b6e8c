//! A real call to `land mcp`, started as a client would start it.

use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use land_runner::error::IoContext;
use land_runner::process;
use land_runner::text::{count, shorten};
use serde_json::{Value, json};

use super::{Found, failure};
use crate::error::Result;
use crate::program::own_program;

const PATIENCE: Duration = Duration::from_secs(30);

/// Clients look `land` up on the `PATH`, so with `as_client` that is the one to try.
pub fn call(folder: &Path, as_client: bool) -> Result<Found> {
    let own = own_program()?;
    let fix = format!("put {} first on the PATH", own.parent().unwrap_or(&own).display());
    let mut stderr = tempfile::tempfile().doing("create", "a temporary file")?;
    let mut command = Command::new(if as_client { Path::new("land") } else { &own });
    // Under a name of its own, since a reply takes the caller's notices along.
    command.arg("mcp").current_dir(folder).env("LAND_AGENT", "land doctor");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(stderr.try_clone().doing("open", "a temporary file")?);
    let mut server = match process::spawn(&mut command) {
        Ok(server) => server,
        Err(cause) => return failure(format!("clients cannot start land: {cause}"), fix),
    };
    let tools = converse(&mut server);
    let _ = server.kill();
    let _ = server.wait();
    tools.map(|tools| Found::Fine(format!("land mcp offers {} and answers a call", count(tools, "tool")))).or_else(
        |cause| {
            let mut said = String::new();
            let _ = stderr.rewind().and_then(|()| stderr.read_to_string(&mut said));
            failure(shorten(format!("land mcp {cause}\n{said}").trim_end(), 1000), fix)
        },
    )
}

/// The number of tools.
fn converse(server: &mut Child) -> Result<usize, String> {
    let (mut stdin, stdout) = server.stdin.take().zip(server.stdout.take()).ok_or("has no pipes")?;
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(stdout).lines().map_while(|line| line.ok()).try_for_each(|line| sender.send(line))
    });
    let mut send = |id: Option<u32>, method: &str, params: Value| {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.into_iter().for_each(|id| message["id"] = id.into());
        let silent = || format!("did not answer {method}");
        writeln!(stdin, "{message}").map_err(|_| silent())?;
        let Some(id) = id else { return Ok(Value::Null) };
        loop {
            let line = lines.recv_timeout(PATIENCE).map_err(|_| silent())?;
            let reply: Value = serde_json::from_str(&line).map_err(|_| format!("printed what is not JSON: {line}"))?;
            match &reply["result"] {
                _ if reply["id"] != id => {}
                result if result.is_object() && result["isError"] != true => return Ok(result.clone()),
                _ => return Err(format!("refused {method}: {reply}")),
            }
        }
    };
    let client = json!({"name": "land doctor", "version": env!("CARGO_PKG_VERSION")});
    send(Some(1), "initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))?;
    send(None, "notifications/initialized", json!({}))?;
    let tools = send(Some(2), "tools/list", json!({}))?["tools"].as_array().map_or(0, Vec::len);
    send(Some(3), "tools/call", json!({"name": "status", "arguments": {}}))?;
    Ok(tools)
}
