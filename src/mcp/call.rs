//! What every tool has in common: its caller going in, and its answer and notices coming out.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use land_runner::text::count;
use rmcp::model::{CallToolResult, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{budget, place, schema};
use crate::error::{Error, McpError, Result, UsageError};
use crate::ops::wait::Patience;
use crate::ops::{Answer, Caller, Reply, coordination, runner};
use crate::problem::{Kind, Problem};

/// Some clients give up on a call after 60 seconds.
const LONGEST_WAIT: Duration = Duration::from_secs(45);
const NOTICES_AT_ONCE: usize = 8;

/// What a tool may do, as its annotations tell the client.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    Reads,
    /// Adds to the shared state, or ends something of the caller's own there.
    Records,
    /// May rewrite the caller's branch, or take something from another agent.
    Rewrites,
}

/// A tool, as the type of its arguments.
pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const TITLE: &str;
    /// Tells a model when to call it.
    const DESCRIPTION: &str;
    const EFFECT: Effect;
    type Reply: Reply;

    fn run(self, caller: &Caller, call: &Call<'_>) -> Result<Self::Reply>;
}

pub struct Call<'a> {
    pub folder: &'a Path,
    pub agent: Option<&'a str>,
    pub on_progress: &'a dyn Fn(&str),
    pub is_cancelled: &'a dyn Fn() -> bool,
}

impl Call<'_> {
    pub fn patience(&self, seconds: Option<u64>) -> Patience<'_> {
        let timeout = Some(seconds.map_or(LONGEST_WAIT, Duration::from_secs).min(LONGEST_WAIT));
        Patience { timeout, run: true, on_progress: self.on_progress, should_stop: self.is_cancelled }
    }
}

pub struct Registered {
    pub name: &'static str,
    pub describe: fn() -> rmcp::model::Tool,
    pub perform: fn(&Call<'_>, JsonObject) -> CallToolResult,
}

impl Registered {
    pub fn of<T: Tool>() -> Self {
        Self { name: T::NAME, describe: describe::<T>, perform: perform::<T> }
    }
}

fn describe<T: Tool>() -> rmcp::model::Tool {
    let annotations = ToolAnnotations::with_title(T::TITLE)
        .read_only(T::EFFECT == Effect::Reads)
        .destructive(T::EFFECT == Effect::Rewrites)
        .open_world(false);
    rmcp::model::Tool::new(T::NAME, T::DESCRIPTION, schema::input::<T>())
        .with_title(T::TITLE)
        .with_raw_output_schema(Arc::new(schema::output::<T::Reply>()))
        .with_annotations(annotations)
}

/// How a call came to act in its worktree.
#[derive(PartialEq, Eq)]
enum Placed {
    ByArgument,
    ByItsPaths,
    WhereTheServerStarted,
}

fn perform<T: Tool>(call: &Call<'_>, arguments: JsonObject) -> CallToolResult {
    let (caller, placed, arguments) = match open::<T>(call, arguments) {
        Ok(opened) => opened,
        Err(error) => return result(T::NAME, Answer::failure(error), json!([])),
    };
    let reply = arguments.run(&caller, call);
    let folder = caller.folder.display();
    if placed == Placed::ByItsPaths {
        caller.warn(format!("this call acted in {folder}; give that as `worktree` to the calls that have no path"));
    } else if placed == Placed::WhereTheServerStarted
        && matches!(reply, Err(Error::Usage(UsageError::NotATopicBranch { .. })))
    {
        caller.warn(format!("this call acted in {folder}; if you work elsewhere, call again with `worktree`"));
    }
    // A sandbox may have ended the runner that a shell command started.
    if T::EFFECT != Effect::Reads
        && let Err(error) = runner::revive(&caller, &[])
    {
        caller.warn(format!("no runner could be started: {error}"));
    }
    // The answer to a cancelled call is never read, so its notices would be lost.
    let is_read = !(call.is_cancelled)();
    // Anyone may look at a file of another's worktree, and must not take its notices by that.
    let is_onlooker = placed == Placed::ByItsPaths && T::EFFECT == Effect::Reads;
    let notices = if is_read && !is_onlooker { take_notices(&caller) } else { json!([]) };
    // Only now, since released clients may read a verdict from this very reply's notices.
    if let Some(reply) = reply.as_ref().ok().filter(|_| is_read) {
        crate::coordination::note_shown(&caller, &reply.verdicts());
    }
    result(T::NAME, Answer::new(&reply, &caller.take_warnings()), notices)
}

fn open<T: Tool>(call: &Call<'_>, mut arguments: JsonObject) -> Result<(Caller, Placed, T)> {
    let bad = |cause: serde_json::Error| Error::from(McpError::BadArguments { tool: T::NAME, cause: Arc::new(cause) });
    // Models often spell out `null` for what they mean to leave out.
    arguments.retain(|_, value| !value.is_null());
    let worktree: Option<PathBuf> =
        arguments.remove("worktree").map(serde_json::from_value).transpose().map_err(bad)?;
    let (worktree, placed) = match worktree {
        Some(worktree) => (worktree, Placed::ByArgument),
        None => match place::worktree_of_scopes(call.folder, &mut arguments)? {
            Some(worktree) => (worktree, Placed::ByItsPaths),
            None => (PathBuf::new(), Placed::WhereTheServerStarted),
        },
    };
    let arguments = serde_json::from_value(Value::Object(arguments)).map_err(bad)?;
    let folder = call.folder.join(worktree);
    let caller = Caller::open(&folder, call.agent).map_err(|error| match error {
        Error::Runner(cause) if cause.is_no_repository() => McpError::NoRepository { cause: Box::new(cause) }.into(),
        other => other,
    })?;
    Ok((caller, placed, arguments))
}

fn take_notices(caller: &Caller) -> Value {
    match coordination::oldest_notices(caller, NOTICES_AT_ONCE) {
        Ok((notices, still_waiting)) => {
            if still_waiting > 0 {
                caller.warn(format!("the next call brings more: {} waiting", count(still_waiting, "notice")));
            }
            budget::fit_whole_list(json!(notices), budget::NOTICES)
        }
        Err(error) => {
            caller.warn(format!("the notices could not be read: {error}"));
            json!([])
        }
    }
}

/// A refusal or a wait is an ordinary result: the call worked, and the answer is "no" or "not yet".
fn result(tool: &str, Answer { problem, mut json }: Answer, notices: Value) -> CallToolResult {
    if matches!(problem, Some(Error::Timeout(_))) {
        json["error"]["hint"] = json!(crate::problem::call_again(tool));
    }
    let mut json = budget::fit(json, budget::ANSWER);
    json.insert("notices".into(), notices);
    match problem.map(|error| Problem::from(&error).kind) {
        Some(Kind::Internal | Kind::Usage) => CallToolResult::structured_error(json.into()),
        None | Some(Kind::Refused | Kind::Pending) => CallToolResult::structured(json.into()),
    }
}
