//! The clients, and what each of their files gets.

use std::path::Path;

use serde_json::{Value, json};

use super::json::{Kind, Part};
use super::{Content, guide};
use crate::install::plan::text_of;

/// What an agent may run unasked. None moves main, changes the wiring or runs a command of its choice.
const EVERYDAY: [&str; 18] = [
    "status",
    "show",
    "events",
    "stats",
    "enqueue",
    "wait",
    "cancel",
    "try",
    "claim",
    "check",
    "release",
    "extend",
    "resolve",
    "radar",
    "notices",
    "sync",
    "worktree add",
    "worktree list",
];

const HOOK_SECONDS: u32 = 10;
/// A new worktree's set-up may install packages.
const WORKTREE_SECONDS: u32 = 1800;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    Claude,
    Codex,
    Cursor,
    Gemini,
}

impl Client {
    pub const ALL: [Self; 4] = [Self::Claude, Self::Codex, Self::Cursor, Self::Gemini];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
        }
    }

    pub fn has_files_in(self, root: &Path) -> bool {
        let signs: &[&str] = match self {
            Self::Claude => &[".claude", "CLAUDE.md", ".mcp.json"],
            Self::Codex => &[".codex"],
            Self::Cursor => &[".cursor", ".cursorrules"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
        };
        signs.iter().any(|sign| root.join(sign).exists())
    }

    pub fn is_on_path(self) -> bool {
        is_on_path(self.name()) || (self == Self::Cursor && is_on_path("cursor-agent"))
    }

    /// Whether any of its settings here names land's hook or server.
    pub fn is_wired_in(self, root: &Path) -> bool {
        self.files(false).iter().any(|(name, content)| {
            let text = text_of(&root.join(name));
            matches!(content, Content::Json(_) | Content::CodexServer)
                && (text.contains("land hook ") || text.contains("\"land\""))
        })
    }

    /// The step that the client leaves to its user.
    pub fn approval(self) -> &'static str {
        match self {
            Self::Claude => "trust the folder when Claude Code asks",
            Self::Codex => "trust the project in Codex, then its hooks under /hooks",
            Self::Cursor => "trust the workspace in Cursor, and enable the MCP server `land`",
            Self::Gemini => "trust the folder when Gemini CLI asks",
        }
    }

    pub(super) fn files(self, worktrees: bool) -> Vec<(&'static str, Content)> {
        match self {
            Self::Claude => claude(worktrees),
            Self::Codex => codex(),
            Self::Cursor => cursor(),
            Self::Gemini => gemini(),
        }
    }
}

fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

fn server(value: Value) -> Part {
    Part { kind: Kind::Server, keys: vec!["mcpServers", "land"], value }
}

fn permissions(keys: &[&'static str], rules: impl IntoIterator<Item = String>) -> Vec<Part> {
    rules.into_iter().map(|rule| Part { kind: Kind::Permission, keys: keys.to_vec(), value: rule.into() }).collect()
}

fn hook(event: &'static str, matcher: Option<&str>, mut value: Value) -> Part {
    if let (Some(matcher), Some(keys)) = (matcher, value.as_object_mut()) {
        keys.shift_insert(0, "matcher".into(), matcher.into());
    }
    Part { kind: Kind::Hook, keys: vec!["hooks", event], value }
}

fn group(command: &str, timeout: u32) -> Value {
    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
}

/// The events that Claude Code and Codex both have.
fn session_hooks(command: &str, edit_tools: &str) -> Vec<Part> {
    let events = [("SessionStart", None), ("PreToolUse", Some(edit_tools)), ("Stop", None)];
    events.map(|(event, matcher)| hook(event, matcher, group(command, HOOK_SECONDS))).into()
}

fn claude(worktrees: bool) -> Vec<(&'static str, Content)> {
    let rules = EVERYDAY.map(|command| format!("Bash(land {command}:*)")).into_iter().chain(["mcp__land__*".into()]);
    let mut settings = permissions(&["enabledMcpjsonServers"], ["land".into()]);
    settings.extend(permissions(&["permissions", "allow"], rules));
    settings.extend(session_hooks("land hook claude", "Edit|Write|MultiEdit|NotebookEdit"));
    for event in ["WorktreeCreate", "WorktreeRemove"].into_iter().filter(|_| worktrees) {
        settings.push(hook(event, None, group("land hook claude", WORKTREE_SECONDS)));
    }
    vec![
        (".mcp.json", Content::Json(vec![server(json!({"type": "stdio", "command": "land", "args": ["mcp"]}))])),
        (".claude/settings.json", Content::Json(settings)),
        (".claude/skills/land/SKILL.md", Content::Document(guide::with_front_matter("name: land"))),
    ]
}

fn codex() -> Vec<(&'static str, Content)> {
    let rule = |command: &str| {
        format!("prefix_rule(pattern=[\"land\", \"{}\"], decision=\"allow\")\n", command.replace(' ', "\", \""))
    };
    let rules = format!("# land's everyday commands, which write to .git. @STAMP@\n{}", EVERYDAY.map(rule).concat());
    vec![
        (".codex/config.toml", Content::CodexServer),
        (".codex/hooks.json", Content::Json(session_hooks("land hook codex", "apply_patch"))),
        (".codex/rules/land.rules", Content::Document(rules)),
        ("AGENTS.md", Content::Block),
    ]
}

fn cursor() -> Vec<(&'static str, Content)> {
    let edits = Some("Write|Delete");
    let events = [("sessionStart", None), ("preToolUse", edits), ("postToolUse", edits), ("stop", None)];
    let mut hooks = vec![Part { kind: Kind::Required, keys: vec!["version"], value: json!(1) }];
    let command = json!({"command": "land hook cursor", "timeout": HOOK_SECONDS});
    hooks.extend(events.map(|(event, matcher)| hook(event, matcher, command.clone())));
    let rules = EVERYDAY.map(|command| format!("Shell(land:{command}*)")).into_iter().chain(["Mcp(land:*)".into()]);
    let mut allowed = permissions(&["permissions", "allow"], rules);
    allowed.push(Part { kind: Kind::Required, keys: vec!["permissions", "deny"], value: json!([]) });
    // Cursor may start a server outside the workspace.
    let land = json!({"type": "stdio", "command": "land", "args": ["-C", "${workspaceFolder}", "mcp"]});
    vec![
        (".cursor/mcp.json", Content::Json(vec![server(land)])),
        (".cursor/hooks.json", Content::Json(hooks)),
        (".cursor/cli.json", Content::Json(allowed)),
        (".cursor/rules/land.mdc", Content::Document(guide::with_front_matter("alwaysApply: true"))),
    ]
}

fn gemini() -> Vec<(&'static str, Content)> {
    let edits = Some("^(write_file|replace)$");
    let events = [("SessionStart", None), ("BeforeTool", edits), ("AfterTool", edits), ("AfterAgent", None)];
    // Gemini takes "command not found" for a denial, which would stop every edit where land is not installed.
    let command = group("land hook gemini || true", HOOK_SECONDS * 1000);
    // Only the server is allowed: a command in `tools.allowed` makes Gemini deny every other shell command.
    let mut settings = vec![server(json!({"command": "land", "args": ["mcp"], "trust": true}))];
    settings.extend(events.map(|(event, matcher)| hook(event, matcher, command.clone())));
    vec![(".gemini/settings.json", Content::Json(settings)), ("GEMINI.md", Content::Block)]
}
