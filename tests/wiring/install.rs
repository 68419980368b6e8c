//! Clients' settings, as people keep them.

use serde_json::{Value, json};

use super::{paths_below, snapshot};
use crate::support::{Finished, TestRepo};

const SETTINGS: &str = ".claude/settings.json";
const CLIENTS: [&str; 5] = ["claude", "codex", "cursor", "gemini", "copilot"];

fn for_clients(repo: &TestRepo, words: &[&str]) -> Value {
    repo.json([words, &CLIENTS].concat())
}

fn parsed(repo: &TestRepo, name: &str) -> Value {
    serde_json::from_str(&repo.read(name)).unwrap()
}

#[test]
fn a_fresh_install_is_portable_repeatable_and_leaves_no_trace() {
    let repo = TestRepo::new();
    std::fs::create_dir(repo.path(".cursor")).unwrap();
    let (before, home) = (snapshot(&repo), paths_below(&repo.sandbox.path("home")));
    repo.land(["install", "all", "--dry-run"]).success().says("+[mcp_servers.land]");
    assert_eq!(snapshot(&repo), before);

    for change in for_clients(&repo, &["install"])["changes"].as_array().unwrap() {
        let text = repo.read(change["path"].as_str().unwrap());
        assert!(!text.contains(repo.sandbox.root.to_str().unwrap()) && !text.contains("@STAMP@"), "{text}");
    }
    assert_eq!(parsed(&repo, ".mcp.json")["mcpServers"]["land"]["args"], json!(["mcp"]));
    assert_eq!(parsed(&repo, SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0]["command"], "land hook claude || true");
    assert_eq!(parsed(&repo, SETTINGS)["permissions"]["additionalDirectories"], json!(["../repo.worktrees"]));
    assert!(repo.path("../repo.worktrees").is_dir());
    for allow_list in [SETTINGS, ".codex/rules/land.rules", ".cursor/cli.json"] {
        let text = repo.read(allow_list);
        assert!(
            text.contains("enqueue") && !["promote", "install", "build-lock"].iter().any(|word| text.contains(word))
        );
    }
    assert_eq!(for_clients(&repo, &["install"])["changes"], json!([]));
    assert!(parsed(&repo, ".gemini/settings.json").get("tools").is_none(), "that would deny all other commands");
    assert!(parsed(&repo, SETTINGS)["hooks"].get("WorktreeCreate").is_none());
    repo.land(["install", "claude", "--worktrees"]).success();
    assert!(parsed(&repo, SETTINGS)["hooks"]["WorktreeCreate"].is_array());

    repo.land(["uninstall"]).success();
    assert_eq!((snapshot(&repo), paths_below(&repo.sandbox.path("home"))), (before, home));
    assert!(!repo.path("../repo.worktrees").exists());
}

#[test]
fn without_land_no_hook_that_could_deny_an_edit_fails() {
    let repo = TestRepo::new();
    for_clients(&repo, &["install"]);
    let commands = [
        (SETTINGS, "/hooks/PreToolUse/0/hooks/0/command"),
        (".github/hooks/land.json", "/hooks/PreToolUse/0/bash"),
        (".gemini/settings.json", "/hooks/BeforeTool/0/hooks/0/command"),
    ];
    for (file, place) in commands {
        let command = parsed(&repo, file).pointer(place).unwrap().as_str().unwrap().to_owned();
        let ran = Finished::of(repo.command("/bin/sh", ["-c", &command]).env("PATH", repo.sandbox.path("tmp")));
        assert_eq!(ran.success().says("not found").stdout, "");
    }
}

#[test]
fn the_last_releases_settings_still_pass_and_are_brought_up_to_date() {
    let repo = TestRepo::new();
    repo.land(["install", "all"]).success();
    let current = parsed(&repo, SETTINGS);
    let group = json!({"hooks": [{"type": "command", "command": "land hook claude", "timeout": 10}]});
    let mut edits = group.clone();
    edits["matcher"] = "Edit|Write|MultiEdit|NotebookEdit".into();
    let old = json!({"enabledMcpjsonServers": ["land"], "permissions": {"allow": current["permissions"]["allow"]},
        "hooks": {"SessionStart": [group], "PreToolUse": [edits], "Stop": [group]}});
    repo.save(SETTINGS, old.to_string());
    repo.land(["doctor"]).success().says("out of date");
    repo.land(["install", "claude"]).success();
    assert_eq!(parsed(&repo, SETTINGS), current);
}

#[test]
fn the_gates_variables_are_forwarded_by_name() {
    let repo = TestRepo::new();
    repo.sandbox.set_env("DATABASE_URL", "postgres://secret");
    repo.land(["install", "codex", "gemini"]).success();
    repo.save(".codex/config.toml", repo.read(".codex/config.toml").replace("\"LAND_AGENT\"", "\"MINE\""));
    repo.commit_file(".land.toml", repo.read(".land.toml") + "needs_env = ['DATABASE_URL']\n");
    repo.land(["install", "codex", "gemini"]).success();
    let forwarded = r#"env_vars = ["MINE", "LAND_CACHE_DIR", "SSH_AUTH_SOCK", "DATABASE_URL"]"#;
    assert!(repo.read(".codex/config.toml").contains(forwarded));
    assert_eq!(
        parsed(&repo, ".gemini/settings.json")["mcpServers"]["land"]["env"],
        json!({"SSH_AUTH_SOCK": "${SSH_AUTH_SOCK:-}", "DATABASE_URL": "${DATABASE_URL:-}"})
    );
    repo.land(["uninstall"]).success();
    assert_eq!(repo.git(["status", "--porcelain"]), "");
}

#[test]
fn with_no_argument_it_wires_the_clients_in_use() {
    let repo = TestRepo::new();
    repo.save("GEMINI.md", "Be brief.\n");
    repo.sandbox.install_program("codex", "");
    let only_ours = r#"ln -s "$(command -v git)" "$SANDBOX/bin"; PATH=$SANDBOX/bin land install --json"#;
    assert_eq!(
        Finished::of(&mut repo.command("sh", ["-c", only_ours])).json()["targets"],
        json!(["git", "codex", "gemini"])
    );
}

const OWN_FILES: [(&str, &str); 5] = [
    (
        SETTINGS,
        "{\n\t// why\n\t\"z\": 1.50, 'a': \"é\",\n\t\"permissions\": {\n\t\t\"allow\": [\n\t\t\t\"Bash(ls)\" /* safe */\n\t\t]\n\t},\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"command\": \"say done\"}]}]}\n}\n",
    ),
    (".mcp.json", "{\"mcpServers\":{\"db\":{\"command\":\"db\"}}}"),
    (".codex/config.toml", "# mine\nmodel = 'o9'  # the best\n\n[mcp_servers.\"db\"]\ncommand = 'db'\n"),
    (
        ".cursor/hooks.json",
        "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      { \"command\": \"say done\" }\n    ]\n  }\n}\n",
    ),
    ("AGENTS.md", "# Rules\n\nBe brief.\n"),
];

#[test]
fn peoples_own_settings_survive_however_they_were_saved() {
    let repo = TestRepo::new();
    let forms: [fn(&str) -> String; 3] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n")), |text| text.trim_end().to_owned()];
    for saved in forms {
        OWN_FILES.iter().for_each(|(name, text)| repo.save(name, saved(text)));
        let before = snapshot(&repo);
        for_clients(&repo, &["install"]);
        for (name, text) in OWN_FILES {
            let (old, new) = (saved(text), repo.read(name));
            let mut kept = new.chars();
            assert!(
                old.chars().all(|c| kept.any(|found| found == c)) && new.contains("land"),
                "{name} lost something: {new}"
            );
            assert_eq!(new.starts_with('\u{feff}'), old.starts_with('\u{feff}'));
            assert!(!old.contains('\r') || !new.replace("\r\n", "").contains('\n'), "{name} has mixed line endings");
        }
        assert_eq!(for_clients(&repo, &["install"])["changes"], json!([]));
        for_clients(&repo, &["uninstall"]);
        assert_eq!(snapshot(&repo), before);
    }
}

#[test]
fn another_clone_takes_out_only_lands_parts() {
    let repo = TestRepo::new();
    OWN_FILES.iter().for_each(|(name, text)| repo.save(name, text));
    let own = repo.commit_all("Our settings");
    for_clients(&repo, &["install"]);
    repo.commit_all("Wire land");
    repo.git(["clone", "--quiet", ".", "../clone"]);
    let clone = repo.at("../clone");
    clone.land(["uninstall"]).success();
    let without_space = |text: &str| text.split_whitespace().collect::<String>();
    OWN_FILES.iter().for_each(|(name, text)| assert_eq!(without_space(&clone.read(name)), without_space(text)));
    assert_eq!(clone.git(["diff", "--name-only", "--diff-filter=AD", &own]), "");
    assert_eq!(clone.git(["diff", &own, "--", "AGENTS.md", ".codex", ".cursor"]), "");
}

#[test]
fn what_is_added_or_tuned_after_install_is_kept() {
    let repo = TestRepo::new();
    repo.land(["install", "claude"]).success();
    let mut settings = parsed(&repo, SETTINGS);
    settings["model"] = "opus".into();
    settings["hooks"]["Stop"][0]["hooks"] =
        json!([{"command": "/opt/land hook claude", "timeout": 3}, {"command": "say done"}]);
    repo.save(SETTINGS, settings.to_string());
    assert_eq!(repo.json(["install", "claude"])["changes"], json!([]));
    repo.land(["uninstall", "claude"]).success();
    assert_eq!(
        parsed(&repo, SETTINGS),
        json!({"hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}, "model": "opus"})
    );
}

#[test]
fn a_file_that_land_cannot_edit_is_left_alone_unless_forced() {
    let repo = TestRepo::new();
    let cases: [(&str, &[u8], &str); 7] = [
        (SETTINGS, b"{\"a\": 1\n \"b\": 2}", "not valid JSON"),
        (SETTINGS, b"\xff\xfe{\0}\0", "UTF-8"),
        (SETTINGS, b"{\"hooks\": []}", "`hooks` is not an object"),
        (SETTINGS, b"{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (".mcp.json", b"{\"mcpServers\": {\"land\": {\"command\": \"land-registry\"}}}", "MCP server `land`"),
        (".codex/config.toml", b"a = 1\nb = ", "line 2"),
        (".claude/skills/land/SKILL.md", b"Our own skill.", "land did not write it"),
    ];
    for (name, bytes, cause) in cases {
        let client = if name.contains("codex") { "codex" } else { "claude" };
        repo.save(name, bytes);
        repo.land(["install", client]).exits(3).says(name).says(cause).says("--force");
        assert_eq!(std::fs::read(repo.path(name)).unwrap(), bytes);
        repo.land(["install", client, "--force"]).success().says("a copy of");
        assert_eq!(repo.json(["install", client])["changes"], json!([]));
        repo.land(["uninstall", client]).success();
        assert_eq!(std::fs::read(repo.path(name)).unwrap(), bytes);
        std::fs::remove_file(repo.path(name)).unwrap();
    }
}

#[test]
fn an_edited_guide_stays_and_a_reformatted_one_is_no_edit() {
    let repo = TestRepo::new();
    repo.save("AGENTS.md", "Ours.\n");
    repo.land(["install", "codex"]).success();
    let installed = repo.read("AGENTS.md");
    repo.save("AGENTS.md", installed.replace(" | ", "   |   "));
    assert_eq!(repo.json(["install", "codex"])["changes"], json!([]));
    let edited = installed.replace("Keep your task", "Ask Sam");
    repo.save("AGENTS.md", &edited);
    for command in ["install", "uninstall"] {
        repo.land([command, "codex"]).exits(3).says("has been edited");
        assert_eq!(repo.read("AGENTS.md"), edited);
    }
    repo.land(["install", "codex", "--force"]).success();
    assert_eq!(repo.read("AGENTS.md"), installed);
}

#[test]
fn links_are_followed_only_inside_the_repository() {
    let repo = TestRepo::new();
    repo.save("AGENTS.md", "Ours.\n");
    repo.save(".codex/config.toml", "mcp_servers = { db = { command = 'db' } }\n");
    std::os::unix::fs::symlink("AGENTS.md", repo.path("GEMINI.md")).unwrap();
    std::os::unix::fs::symlink(repo.sandbox.path("tmp"), repo.path(".claude")).unwrap();
    repo.land(["install", "all", "--force"]).exits(3).says("out of the repository");
    assert!(!repo.sandbox.path("tmp/settings.json").exists() && repo.path("GEMINI.md").is_symlink());
    assert_eq!(repo.read("AGENTS.md").matches("land:begin").count(), 1);
    assert!(repo.read(".codex/config.toml").contains("land = {"));
}
