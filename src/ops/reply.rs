//! The one JSON shape that the command line, MCP and HTTP share.

use std::sync::Arc;

use land_runner::model::{EntryId, State};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::caller::Caller;
use crate::error::{Error, Result};
use crate::problem::Problem;

/// What an operation found or did.
pub trait Reply: Serialize + JsonSchema {
    /// A refusal or a wait that still comes with the reply's fields.
    fn problem(&self) -> Option<Error> {
        None
    }

    /// The entries whose whole outcome it tells, so that no notice needs to.
    fn verdicts(&self) -> Vec<(EntryId, State)> {
        Vec::new()
    }
}

impl Reply for () {}

/// An operation's result, ready for any adapter.
pub struct Answer {
    pub problem: Option<Error>,
    /// `{"ok": true, …}` or `{"ok": false, "error": {…}, …}`.
    pub json: Map<String, Value>,
}

impl Answer {
    pub fn new<R: Reply>(result: &Result<R>, warnings: &[String]) -> Self {
        let problem = result.as_ref().map_or_else(|error| Some(error.clone()), Reply::problem);
        let mut json = Map::from_iter([("ok".to_owned(), json!(problem.is_none()))]);
        if let Some(Problem { code, message, hint, .. }) = problem.as_ref().map(Problem::from) {
            json.insert("error".into(), json!({"code": code, "message": message, "hint": hint}));
        }
        match result.as_ref().map(serde_json::to_value) {
            Ok(Ok(Value::Object(fields))) => json.extend(fields),
            Ok(Err(cause)) => return Self::failure(Error::Json { cause: Arc::new(cause) }),
            _ => {}
        }
        if !warnings.is_empty() {
            json.insert("warnings".into(), json!(warnings));
        }
        Self { problem, json }
    }

    /// Hints are written for the default target. This makes them true for the caller's.
    pub fn name_target_in_hints(&mut self, caller: &Caller) {
        let name_it = |hint: Option<&mut Value>| {
            if let Some(Value::String(hint)) = hint {
                *hint = caller.project.store.hint_for_target(hint);
            }
        };
        name_it(self.json.get_mut("hint"));
        name_it(self.json.get_mut("error").and_then(|error| error.get_mut("hint")));
    }

    pub fn failure(error: Error) -> Self {
        Self::new::<()>(&Err(error), &[])
    }

    pub fn exit_status(&self) -> u8 {
        self.problem.as_ref().map_or(0, |error| Problem::from(error).exit_status())
    }
}
