//! From the process's arguments to its exit status.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};
use tracing::level_filters::LevelFilter;

use super::args::Cli;
use super::invocation::Invocation;
use crate::error::UsageError;
use crate::install::clients::Client;
use crate::terminal::{Screen, clean};

pub fn main() -> ExitCode {
    let words: Vec<OsString> = std::env::args_os().collect();
    let here = std::env::current_dir().unwrap_or_else(|_| ".".into());
    // A client runs this before every edit, and building the parser would be a quarter of its work.
    if let [_, command, name] = words.as_slice()
        && command == "hook"
        && let Some(client) = Client::ALL.into_iter().find(|client| name == client.name())
    {
        start_tracing(LevelFilter::OFF);
        return crate::hook::client::run(client, &here, None);
    }
    let parsed = super::views::with_grouped_help(Cli::command()).try_get_matches_from(&words);
    let cli = match parsed.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return super::setup::forgive_hook(&words, &error).unwrap_or_else(|| explain(&error, &words)),
    };
    let is_detached = cli.command.is_detached_runner();
    if is_detached {
        land_runner::os::detach();
    }
    start_tracing(if is_detached { LevelFilter::INFO } else { LevelFilter::OFF });
    let folder = cli.folders.iter().fold(here, |folder, next| folder.join(next));
    cli.command.run(&Invocation { folder, agent: cli.agent, json: cli.json })
}

/// `LAND_LOG` names a level; any other value turns on `debug`.
fn start_tracing(default: LevelFilter) {
    let wanted = std::env::var("LAND_LOG").ok().filter(|level| !level.is_empty());
    let level =
        wanted.map_or(default, |level| level.parse().ok().filter(|_| level != "1").unwrap_or(LevelFilter::DEBUG));
    if level != LevelFilter::OFF {
        let subscriber = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::stderr);
        let _ = subscriber.log_internal_errors(false).try_init();
    }
}

/// Prints help, the version, or a usage error in the form that the caller asked for.
fn explain(error: &clap::Error, words: &[OsString]) -> ExitCode {
    let json = words.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    let text = error.render().to_string();
    match (error.kind(), json) {
        (ErrorKind::DisplayHelp | ErrorKind::DisplayVersion, true) => {
            Screen::out().json(&serde_json::json!({"ok": true, "version": env!("CARGO_PKG_VERSION"), "text": text}));
        }
        (_, true) => {
            let message = match error.kind() {
                ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => "a command is missing",
                _ => text.split("\nUsage:").next().and_then(|text| text.split("\nFor more").next()).unwrap_or_default(),
            };
            let cli = Cli::command();
            let subcommand =
                words.iter().find_map(|word| cli.find_subcommand(word)).map(|found| found.get_name().to_owned());
            let complaint = message.trim_start_matches("error: ").trim().to_owned();
            let error = UsageError::CommandLine { complaint, subcommand }.into();
            return Invocation { folder: ".".into(), agent: None, json }.fail(error);
        }
        // Clap repeats what was typed.
        _ if words.iter().any(|word| clean(&word.to_string_lossy()) != word.to_string_lossy())
            && error.use_stderr() =>
        {
            Screen::err().line(text.trim_end());
        }
        _ => drop(error.print()),
    }
    ExitCode::from(if error.use_stderr() { 2 } else { 0 })
}
