//! `land hook`.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::ValueEnum;

use crate::cli::Screen;
use crate::cli::invocation::Invocation;
use crate::hook::{client, git};
use crate::install::clients::Client;

#[derive(Clone, Copy, ValueEnum)]
pub enum Hook {
    PrePush,
    PreCommit,
    PostCheckout,
    Claude,
    Codex,
    Cursor,
    Gemini,
    Copilot,
}

impl Hook {
    pub fn run(self, Invocation { folder, agent, .. }: &Invocation) -> ExitCode {
        let agent = agent.as_deref();
        match self {
            Self::PrePush => git::pre_push(folder),
            Self::PreCommit => git::pre_commit(folder, agent),
            Self::PostCheckout => git::post_checkout(folder),
            Self::Claude => client::run(Client::Claude, folder, agent),
            Self::Codex => client::run(Client::Codex, folder, agent),
            Self::Cursor => client::run(Client::Cursor, folder, agent),
            Self::Copilot => client::run(Client::Copilot, folder, agent),
            Self::Gemini => client::run(Client::Gemini, folder, agent),
        }
    }
}

/// The exit status for a client hook's wrong arguments, where the usual 2 would mean "deny".
pub fn forgive_hook(words: &[OsString], error: &clap::Error) -> Option<ExitCode> {
    let takes_a_value = |flag: &OsString| flag == "-C" || flag == "--agent";
    let is_operand = |pair: &&[OsString]| !takes_a_value(&pair[0]) && !pair[1].as_encoded_bytes().starts_with(b"-");
    let mut operands = words.windows(2).filter(is_operand).map(|pair| &pair[1]);
    if !error.use_stderr() || operands.next()? != "hook" {
        return None;
    }
    let name = operands.next()?;
    if name == "pre-push" || name == "pre-commit" {
        return None;
    }
    let known = Client::ALL.into_iter().find(|client| name == client.name());
    if known.is_none() && words.iter().any(|word| word == "--json") {
        return None;
    }
    Screen::err().line(error.render().to_string().trim_end());
    // Status 1 blocks nothing either, and tells a person who mistyped the name.
    Some(known.map_or(ExitCode::FAILURE, client::pass))
}
