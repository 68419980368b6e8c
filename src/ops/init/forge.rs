//! The set-up for a main that takes only pull requests, which `land init` offers.

use toml_edit::Value;

/// A forge's own program, and how it opens a pull request.
pub(super) struct Tool {
    name: &'static str,
    /// A remote whose address has one of these words is that forge.
    hosts: &'static [&'static str],
    open: &'static str,
}

const TOOLS: [Tool; 3] = [
    Tool {
        name: "gh",
        hosts: &["github"],
        open: r#"gh pr create --head "$LAND_BRANCH" --base "$LAND_TARGET" --title "$LAND_TITLE" --body-file "$LAND_BODY""#,
    },
    Tool {
        name: "glab",
        hosts: &["gitlab"],
        open: r#"glab mr create --yes --source-branch "$LAND_BRANCH" --target-branch "$LAND_TARGET" --title "$LAND_TITLE" --description "$(cat "$LAND_BODY")""#,
    },
    Tool {
        name: "tea",
        hosts: &["gitea", "forgejo", "codeberg"],
        open: r#"tea pulls create --head "$LAND_BRANCH" --base "$LAND_TARGET" --title "$LAND_TITLE" --description "$(cat "$LAND_BODY")""#,
    },
];

/// The tool of the forge that the address names; else those that are installed; else all of them.
fn tools_for(address: &str) -> Vec<&'static Tool> {
    let after_scheme = address.split_once("://").map_or(address, |(_, rest)| rest);
    let host = after_scheme.split(['/', ':']).next().unwrap_or_default().to_lowercase();
    let folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()));
    let named = Vec::from_iter(TOOLS.iter().filter(|tool| tool.hosts.iter().any(|word| host.contains(word))));
    let installed =
        Vec::from_iter(TOOLS.iter().filter(|tool| folders.iter().any(|folder| folder.join(tool.name).is_file())));
    [named, installed].into_iter().find(|tools| !tools.is_empty()).unwrap_or_else(|| TOOLS.iter().collect())
}

/// Lines for the end of the policy, as comments, since only the forge knows whether main is protected.
pub(super) fn offer(address: &str) -> String {
    let tools = tools_for(address);
    let which = if tools.len() > 1 { "`[promote]`, `branch` and your forge's `open`" } else { "these lines" };
    let mut text =
        format!("\n# If main takes only pull requests, uncomment {which}.\n# [promote]\n# branch = \"land/batch\"\n");
    for tool in tools {
        text += &format!("# open = {}\n", Value::from(tool.open));
    }
    text
}
