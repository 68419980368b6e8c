//! A client's hook payload, reduced to what `land` cares about.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use crate::install::clients::{CLAUDE_TOOL_PREFIX, Client};
use crate::ops::hooks::Speaker;

const EDIT_TOOLS: [&str; 10] =
    ["Edit", "Write", "MultiEdit", "NotebookEdit", "Delete", "apply_patch", "write_file", "replace", "create", "edit"];
/// Our tools that an agent calls only where it works itself.
const WORK_TOOLS: [&str; 2] = ["claim", "enqueue_land"];
const PATH_KEYS: [&str; 3] = ["file_path", "notebook_path", "path"];
const PATCH_MARKERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

#[derive(Debug, PartialEq, Eq)]
pub enum Moment {
    Start,
    BeforeEdit(Vec<PathBuf>),
    AfterEdit(Vec<PathBuf>),
    /// A call of one of our MCP tools that does not say where it acts, with its arguments.
    BeforeCall(Map<String, Value>),
    /// A claim or an enqueue through MCP, in the worktree that holds this path.
    WorkAt(PathBuf),
    Stop,
    CreateWorktree(String),
    RemoveWorktree(String),
    Other,
}

#[derive(Debug)]
pub struct Event {
    pub client: Client,
    pub folder: PathBuf,
    pub speaker: Speaker,
    pub moment: Moment,
}

impl Event {
    /// `client` and `folder` stand in where the payload does not say.
    pub fn parse(bytes: &[u8], client: Client, folder: &Path) -> Self {
        let payload: Value = serde_json::from_str(&land_runner::text::decode_lossy(bytes)).unwrap_or_default();
        // Cursor also runs Claude Code's hooks.
        let client = if payload.get("cursor_version").is_some() { Client::Cursor } else { client };
        let named = payload["cwd"].as_str().filter(|cwd| !cwd.is_empty()).or(payload["workspace_roots"][0].as_str());
        let folder = folder.join(named.unwrap_or_default());
        let files = || edited_files(&payload).into_iter().map(|file| folder.join(file)).collect();
        let text_of = |key: &str| payload[key].as_str().unwrap_or_default().to_owned();
        // A stop that our own reminder prolonged, or that the user asked for, is final.
        let may_go_on = payload["stop_hook_active"] != true && payload["status"] != "aborted";
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| payload[key].as_str()).map(str::to_owned);
        let session = first_of(&["session_id", "sessionId", "conversation_id"]).unwrap_or_default();
        let subagent = first_of(&["agent_id"]);
        // Copilot names a subagent's session after the subagent, and does not name the event that starts one.
        let session = first_of(&["parent_agent_id"]).unwrap_or(session);
        let is_tool = payload.get("tool_name").or(payload.get("toolName")).is_some();
        let unnamed = if subagent.is_some() && !is_tool { "SubagentStart" } else { "PreToolUse" };
        let moment = match payload["hook_event_name"].as_str().unwrap_or(unnamed) {
            "SessionStart" | "sessionStart" | "SubagentStart" => Moment::Start,
            "PreToolUse" if client == Client::Claude && text_of("tool_name").starts_with(CLAUDE_TOOL_PREFIX) => {
                let is_work =
                    WORK_TOOLS.iter().any(|tool| text_of("tool_name") == format!("{CLAUDE_TOOL_PREFIX}{tool}"));
                match place_of(&payload["tool_input"]) {
                    None => payload["tool_input"].as_object().cloned().map_or(Moment::Other, Moment::BeforeCall),
                    Some(place) if is_work => Moment::WorkAt(folder.join(place)),
                    Some(_) => Moment::Other,
                }
            }
            "PreToolUse" | "preToolUse" | "BeforeTool" => Moment::BeforeEdit(files()),
            "PostToolUse" | "postToolUse" | "AfterTool" => Moment::AfterEdit(files()),
            "Stop" | "stop" | "SubagentStop" | "AfterAgent" if may_go_on => Moment::Stop,
            "WorktreeCreate" => Moment::CreateWorktree(text_of("name")),
            "WorktreeRemove" => Moment::RemoveWorktree(text_of("worktree_path")),
            _ => Moment::Other,
        };
        let speaker = Speaker { session: format!("{} {session}", client.name()), subagent };
        Self { client, folder, speaker, moment }
    }
}

/// The worktree that a call's arguments name, or a path that the server can tell one from.
fn place_of(arguments: &Value) -> Option<&str> {
    let mut scopes = arguments["scopes"].as_array().into_iter().flatten().filter_map(Value::as_str);
    arguments["worktree"].as_str().or_else(|| scopes.find(|scope| Path::new(scope).is_absolute()))
}

fn edited_files(payload: &Value) -> Vec<&str> {
    // The second spelling is that of Copilot's own events.
    let tool = payload["tool_name"].as_str().or(payload["toolName"].as_str()).unwrap_or_default();
    let input = payload.get("tool_input").unwrap_or(&payload["toolArgs"]);
    if !EDIT_TOOLS.contains(&tool) {
        return Vec::new();
    }
    let patch = input["command"].as_str().or(input.as_str()).unwrap_or_default();
    let files = PATH_KEYS.iter().filter_map(|key| input[key].as_str()).chain(files_in_patch(patch));
    files.filter(|file| !file.is_empty()).collect()
}

/// Codex takes a marker with white space around it.
fn files_in_patch(patch: &str) -> impl Iterator<Item = &str> {
    patch
        .lines()
        .filter_map(|line| PATCH_MARKERS.iter().find_map(|marker| line.trim().strip_prefix(marker)))
        .map(str::trim)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn moment_of(bytes: &[u8]) -> Moment {
        Event::parse(bytes, Client::Codex, Path::new("/work")).moment
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_damaged_payload_names_at_most_the_file_that_it_had(cut in 0..90usize, noise in prop::collection::vec(any::<u8>(), 0..6)) {
            let mut bytes = json!({"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "/a"}}).to_string().into_bytes();
            let cut = cut.min(bytes.len());
            bytes.splice(cut..cut, noise);
            prop_assert!(!matches!(moment_of(&bytes), Moment::BeforeEdit(files) if files.len() > 1));
        }

        #[test]
        fn a_patch_names_its_files_whatever_they_hold(files in prop::collection::vec(("[a-zé][a-z ]{0,6}[a-z]", ".{0,30}", 0..4usize), 0..6)) {
            let hunk = |(name, line, marker): &(String, String, usize)| {
                format!(" {} {name} \r\n+{line}\n+*** Add File: decoy\n", PATCH_MARKERS[*marker])
            };
            let payload = json!({"tool_name": "apply_patch", "tool_input": {"command": files.iter().map(hunk).collect::<String>()}});
            let named = files.iter().map(|(name, ..)| Path::new("/work").join(name)).collect();
            prop_assert_eq!(moment_of(payload.to_string().as_bytes()), Moment::BeforeEdit(named));
        }
    }
}
