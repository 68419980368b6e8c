//! `land --help`, grouped by task, and completion scripts.

use std::fmt::Write;

use clap::CommandFactory;
use clap::builder::StyledStr;
use clap_complete::Shell;
use schemars::JsonSchema;
use serde::Serialize;

use crate::cli::Screen;
use crate::cli::args::Cli;
use crate::cli::invocation::Render;
use crate::ops::Reply;

const GROUPS: [(&str, &[&str]); 6] = [
    ("Get started", &["init", "demo", "install", "uninstall", "doctor", "completions"]),
    ("Land work", &["enqueue", "wait", "try", "sync", "cancel", "review", "revert", "backport"]),
    ("See what is happening", &["status", "show", "events", "stats", "serve"]),
    ("Run the queue", &["promote", "run", "pause", "resume"]),
    (
        "Work side by side",
        &["worktree", "claim", "check", "claims", "release", "extend", "resolve", "radar", "notices", "build-lock"],
    ),
    ("Called by other programs", &["mcp", "hook", "gate-worker"]),
];
/// For a command that no group names, so that none goes missing.
const OTHERS: &str = "Other commands";

const TEMPLATE: &str = "{about}\n\n{usage-heading} {usage}\n\n";
const EXAMPLES: &str = "Examples:
  land init --gate 'cargo test'   once, in the repository
  land enqueue --wait             on a branch: test it and land it on staging
  land status --watch             see the train
  land promote                    move main up to staging

`land COMMAND --help` has each command's flags and examples.
Exit status: 0 done, 1 internal error, 2 wrong usage, 3 refused, 4 still pending.";

/// Lists the commands by task in `land --help`.
pub fn with_grouped_help(command: clap::Command) -> clap::Command {
    let (heading, literal) = (command.get_styles().get_header(), command.get_styles().get_literal());
    let mut unlisted: Vec<&clap::Command> = command.get_subcommands().filter(|one| !one.is_hide_set()).collect();
    let width = unlisted.iter().map(|one| one.get_name().len()).max().unwrap_or_default();
    let mut groups = Vec::new();
    for (title, names) in GROUPS {
        let mut take = |name: &&str| Some(unlisted.remove(unlisted.iter().position(|one| one.get_name() == *name)?));
        groups.push((title, names.iter().filter_map(&mut take).collect()));
    }
    groups.push((OTHERS, unlisted));

    let mut template = StyledStr::from(TEMPLATE);
    for (title, members) in groups.iter().filter(|(_, members)| !members.is_empty()) {
        let _ = writeln!(template, "{heading}{title}:{heading:#}");
        for member in members {
            let about = member.get_about().map(ToString::to_string).unwrap_or_default();
            let _ = writeln!(template, "  {literal}{:width$}{literal:#}  {about}", member.get_name());
        }
        let _ = writeln!(template);
    }
    let _ = write!(template, "{heading}Options, before or after the command:{heading:#}\n{{options}}{{after-help}}");
    command.help_template(template).after_help(EXAMPLES)
}

#[derive(Serialize, JsonSchema)]
pub struct Completions {
    script: String,
}

impl Reply for Completions {}

impl Render for Completions {
    fn render(&self, out: &mut Screen) {
        out.text(&self.script);
    }
}

pub fn completions(shell: Shell) -> Completions {
    // The generator would offer hidden commands too, so it is given a parser without them.
    let full = Cli::command();
    let mut visible = clap::Command::new("land")
        .version(env!("CARGO_PKG_VERSION"))
        .args(full.get_arguments().cloned())
        .subcommands(full.get_subcommands().filter(|command| !command.is_hide_set()).cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut visible, "land", &mut script);
    Completions { script: String::from_utf8_lossy(&script).into_owned() }
}
