//! Each client's way to be told something. All of them go with exit status 0.

use serde_json::{Map, Value, json};

use crate::install::clients::Client::{self, Claude, Codex, Copilot, Cursor, Gemini};

pub enum Response {
    /// No opinion, so the client asks its user whatever it would have asked.
    Pass,
    Deny(String),
    Brief(String),
    BriefSubagent(String),
    /// The arguments to call the tool with instead. It grants no permission.
    CallWith(Map<String, Value>),
    NewsBeforeEdit(String),
    NewsAfterEdit(String),
    GoOn(String),
}

impl Response {
    /// `None` is silence.
    pub fn spoken_to(self, client: Client) -> Option<Value> {
        let context = |event, text| json!({"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}});
        Some(match (self, client) {
            // Cursor has been seen to take silence for a denial, and has no word for "no opinion".
            (Self::Pass, Cursor) => json!({"permission": "allow"}),
            (Self::Pass, _) => return None,
            (Self::Deny(reason), Claude | Codex) => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason,
            }}),
            (Self::CallWith(arguments), _) => {
                json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": arguments}})
            }
            (Self::Deny(reason), Copilot) => json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
            (Self::Deny(reason), Cursor) => {
                json!({"permission": "deny", "user_message": reason, "agent_message": reason})
            }
            (Self::Deny(reason) | Self::GoOn(reason), Gemini) => json!({"decision": "deny", "reason": reason}),
            (Self::GoOn(reason), Claude | Codex | Copilot) => json!({"decision": "block", "reason": reason}),
            (Self::GoOn(reason), Cursor) => json!({"followup_message": reason}),
            (
                Self::Brief(text) | Self::BriefSubagent(text) | Self::NewsBeforeEdit(text) | Self::NewsAfterEdit(text),
                Cursor | Copilot,
            ) => json!({if client == Cursor { "additional_context" } else { "additionalContext" }: text}),
            (Self::BriefSubagent(text), _) => context("SubagentStart", text),
            (Self::Brief(text), _) => context("SessionStart", text),
            (Self::NewsBeforeEdit(text), _) => context("PreToolUse", text),
            (Self::NewsAfterEdit(text), Gemini) => context("AfterTool", text),
            (Self::NewsAfterEdit(text), _) => context("PostToolUse", text),
        })
    }
}
