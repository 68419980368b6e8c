//! The clients, and what each of their files gets.

use std::path::Path;

use serde_json::{Value, json};

use super::json::{Kind, Part};
use super::{Content, Setup, guide};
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

/// How Claude Code's names for our MCP tools begin.
pub const CLAUDE_TOOL_PREFIX: &str = "mcp__land__";
const CLAUDE_EDIT_TOOLS: &str = "Edit|Write|MultiEdit|NotebookEdit";

const HOOK_SECONDS: u32 = 10;
/// A new worktree's set-up may install packages.
const WORKTREE_SECONDS: u32 = 1800;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Client {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Copilot,
}

impl Client {
    pub const ALL: [Self; 5] = [Self::Claude, Self::Codex, Self::Cursor, Self::Gemini, Self::Copilot];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
        }
    }

    pub fn has_files_in(self, root: &Path) -> bool {
        let signs: &[&str] = match self {
            Self::Claude => &[".claude", "CLAUDE.md", ".mcp.json"],
            Self::Codex => &[".codex"],
            Self::Cursor => &[".cursor", ".cursorrules"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::Copilot => {
                &[".github/copilot-instructions.md", ".github/copilot", ".github/hooks", ".github/mcp.json"]
            }
        };
        signs.iter().any(|sign| root.join(sign).exists())
    }

    pub fn is_on_path(self) -> bool {
        is_on_path(self.name()) || (self == Self::Cursor && is_on_path("cursor-agent"))
    }

    /// Whether any of its settings here names land's hook or server.
    pub fn is_wired_in(self, root: &Path) -> bool {
        self.files(&Setup::default()).iter().any(|(name, content)| {
            let text = text_of(&root.join(name));
            matches!(content, Content::Json(_) | Content::CodexServer(_))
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
            Self::Copilot => "trust the folder when Copilot CLI asks",
        }
    }

    pub(super) fn files(self, setup: &Setup) -> Vec<(&'static str, Content)> {
        match self {
            Self::Claude => claude(setup),
            Self::Codex => codex(setup),
            Self::Cursor => cursor(),
            Self::Gemini => gemini(setup),
            Self::Copilot => copilot(),
        }
    }
}

fn is_on_path(program: &str) -> bool {
    std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).any(|folder| folder.join(program).is_file())
}

fn server(value: Value) -> Part {
    Part::new(Kind::Server, &["mcpServers", "land"], value)
}

fn permissions(keys: &[&str], rules: impl IntoIterator<Item = String>) -> Vec<Part> {
    rules.into_iter().map(|rule| Part::new(Kind::Permission, keys, rule.into())).collect()
}

fn hook(event: &'static str, matcher: Option<&str>, mut value: Value) -> Part {
    if let (Some(matcher), Some(keys)) = (matcher, value.as_object_mut()) {
        keys.shift_insert(0, "matcher".into(), matcher.into());
    }
    Part::new(Kind::Hook, &["hooks", event], value)
}

fn group(command: &str, timeout: u32) -> Value {
    json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]})
}

/// The events that Claude Code and Codex both have.
fn session_hooks(command: &str, edit_tools: &str) -> Vec<Part> {
    let events = [("SessionStart", None), ("PreToolUse", Some(edit_tools)), ("Stop", None)];
    events.map(|(event, matcher)| hook(event, matcher, group(command, HOOK_SECONDS))).into()
}

fn claude(setup: &Setup) -> Vec<(&'static str, Content)> {
    // Copilot runs these hooks too, and takes "command not found" for a denial.
    let command = "land hook claude || true";
    let rules = EVERYDAY.map(|command| format!("Bash(land {command}:*)"));
    let mut settings = permissions(&["enabledMcpjsonServers"], ["land".into()]);
    settings
        .extend(permissions(&["permissions", "allow"], rules.into_iter().chain([format!("{CLAUDE_TOOL_PREFIX}*")])));
    settings.extend(session_hooks(command, CLAUDE_EDIT_TOOLS));

    let folder = setup.worktrees_folder.clone().unwrap_or_default();
    let mut extras = vec![Part::new(Kind::WorktreesFolder, &["permissions", "additionalDirectories"], folder.into())];
    // The sandbox keeps the cache read-only, and ends whatever a command leaves running.
    extras.extend(permissions(&["sandbox", "excludedCommands"], EVERYDAY.map(|command| format!("land {command}:*"))));
    extras.extend(["SubagentStart", "SubagentStop"].map(|event| hook(event, None, group(command, HOOK_SECONDS))));
    let calls = hook("PreToolUse", Some(&format!("{CLAUDE_TOOL_PREFIX}.*")), group(command, HOOK_SECONDS));
    extras.push(Part { kind: Kind::SecondHook, ..calls });
    settings.extend(extras.into_iter().map(Part::extra));
    for event in ["WorktreeCreate", "WorktreeRemove"].into_iter().filter(|_| setup.makes_worktrees) {
        settings.push(hook(event, None, group("land hook claude", WORKTREE_SECONDS)));
    }
    vec![
        (".mcp.json", Content::Json(vec![server(json!({"type": "stdio", "command": "land", "args": ["mcp"]}))])),
        (".claude/settings.json", Content::Json(settings)),
        (".claude/skills/land/SKILL.md", Content::Document(guide::with_front_matter("name: land"))),
    ]
}

fn codex(setup: &Setup) -> Vec<(&'static str, Content)> {
    let rule = |command: &str| {
        format!("prefix_rule(pattern=[\"land\", \"{}\"], decision=\"allow\")\n", command.replace(' ', "\", \""))
    };
    let rules = format!("# land's everyday commands, which write to .git. @STAMP@\n{}", EVERYDAY.map(rule).concat());
    vec![
        (".codex/config.toml", Content::CodexServer(setup.variables.clone())),
        (".codex/hooks.json", Content::Json(session_hooks("land hook codex", "apply_patch"))),
        (".codex/rules/land.rules", Content::Document(rules)),
        ("AGENTS.md", Content::Block),
    ]
}

fn cursor() -> Vec<(&'static str, Content)> {
    let edits = Some("Write|Delete");
    let events = [("sessionStart", None), ("preToolUse", edits), ("postToolUse", edits), ("stop", None)];
    let mut hooks = vec![Part::new(Kind::Required, &["version"], json!(1))];
    let command = json!({"command": "land hook cursor", "timeout": HOOK_SECONDS});
    hooks.extend(events.map(|(event, matcher)| hook(event, matcher, command.clone())));
    let rules = EVERYDAY.map(|command| format!("Shell(land:{command}*)")).into_iter().chain(["Mcp(land:*)".into()]);
    let mut allowed = permissions(&["permissions", "allow"], rules);
    allowed.push(Part::new(Kind::Required, &["permissions", "deny"], json!([])));
    // Cursor may start a server outside the workspace.
    let land = json!({"type": "stdio", "command": "land", "args": ["-C", "${workspaceFolder}", "mcp"]});
    vec![
        (".cursor/mcp.json", Content::Json(vec![server(land)])),
        (".cursor/hooks.json", Content::Json(hooks)),
        (".cursor/cli.json", Content::Json(allowed)),
        (".cursor/rules/land.mdc", Content::Document(guide::with_front_matter("alwaysApply: true"))),
    ]
}

fn gemini(setup: &Setup) -> Vec<(&'static str, Content)> {
    let edits = Some("^(write_file|replace)$");
    let events = [("SessionStart", None), ("BeforeTool", edits), ("AfterTool", edits), ("AfterAgent", None)];
    // Gemini takes "command not found" for a denial, which would stop every edit where land is not installed.
    let command = group("land hook gemini || true", HOOK_SECONDS * 1000);
    // Only the server is allowed: a command in `tools.allowed` makes Gemini deny every other shell command.
    let mut settings = vec![server(json!({"command": "land", "args": ["mcp"], "trust": true}))];
    // Without the `:-`, a variable that is not set would arrive as its own name.
    settings.extend(setup.variables.iter().map(|name| {
        Part::new(Kind::InServer, &["mcpServers", "land", "env", name], format!("${{{name}:-}}").into()).extra()
    }));
    settings.extend(events.map(|(event, matcher)| hook(event, matcher, command.clone())));
    vec![(".gemini/settings.json", Content::Json(settings)), ("GEMINI.md", Content::Block)]
}

/// Under Claude Code's names for the events, Copilot sends Claude Code's payloads. Its `Stop` comes for subagents too.
fn copilot() -> Vec<(&'static str, Content)> {
    let events =
        [("SessionStart", None), ("SubagentStart", None), ("PreToolUse", Some(CLAUDE_EDIT_TOOLS)), ("Stop", None)];
    let command = json!({"type": "command", "bash": "land hook copilot || true", "timeoutSec": HOOK_SECONDS});
    let mut hooks = vec![Part::new(Kind::Required, &["version"], json!(1))];
    hooks.extend(events.map(|(event, matcher)| hook(event, matcher, command.clone())));
    let land = json!({"type": "stdio", "command": "land", "args": ["mcp"], "tools": ["*"]});
    vec![
        (".github/mcp.json", Content::Json(vec![server(land)])),
        (".github/hooks/land.json", Content::Json(hooks)),
        (".github/skills/land/SKILL.md", Content::Document(guide::with_front_matter("name: land"))),
    ]
}
