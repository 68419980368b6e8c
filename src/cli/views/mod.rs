//! The commands that only look.

use std::process::ExitCode;

use clap::Subcommand;
use land_runner::store::EventFilter;

use super::Screen;
use super::invocation::{Invocation, Render};
use super::progress::while_gating;
use super::queue::{mark, outcome};
use crate::ops::{events, show, status};

#[derive(Subcommand)]
pub enum Command {
    /// Show the queue
    Status {
        /// Every entry, not only open and recent ones
        #[arg(long)]
        all: bool,
    },
    /// Show one entry's story and evidence
    Show {
        #[arg(value_name = "ID|BRANCH|COMMIT")]
        entry: String,
        /// Print the whole gate log
        #[arg(long)]
        log: bool,
        /// Spend gate runs to find what a rejected entry fails together with
        #[arg(long)]
        why: bool,
    },
    /// List the record
    Events,
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        match self {
            Self::Status { all } => invocation.perform(|caller| status::status(caller, all)),
            Self::Show { entry, log, why } => invocation.perform(|caller| {
                while_gating("searching", |should_stop| {
                    show::show(caller, &show::Show { name: entry, log, why }, should_stop)
                })
            }),
            Self::Events => invocation.perform(|caller| events::events(caller, &EventFilter::default())),
        }
    }
}

/// Lists the commands by task in `land --help`.
pub fn with_grouped_help(command: clap::Command) -> clap::Command {
    command
}

impl Render for status::Status {
    fn render(&self, out: &mut Screen) {
        for entry in &self.entries {
            let (tone, mark) = mark(entry.state);
            out.toned(tone, mark).line(format!(" {} {}", entry.label(), entry.state));
        }
        self.paused.iter().for_each(|pause| out.line(format!("paused: {}", pause.message)));
    }
}

impl Render for show::Story {
    fn render(&self, out: &mut Screen) {
        outcome(out, &self.entry);
        self.why.iter().for_each(|why| out.line(format!("  why:  {why}")));
        self.log_text.iter().for_each(|log| out.line(anstream::adapter::strip_str(log).to_string()));
    }
}

impl Render for events::Events {
    fn render(&self, out: &mut Screen) {
        self.events
            .iter()
            .for_each(|event| out.line(format!("{} {} {} {}", event.id, event.at, event.kind, event.data)));
    }
}
