//! The arguments and the reply of `land install` and `uninstall`.

use clap::{Args, ValueEnum};

use crate::cli::invocation::Render;
use crate::cli::{Screen, Tone};
use crate::install::clients::Client;
use crate::ops::install::{Wired, Wiring};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    Claude,
    Codex,
    Cursor,
    Gemini,
    Copilot,
    Git,
    All,
}

#[derive(Args)]
pub struct Targets {
    #[arg(value_name = "TARGET")]
    targets: Vec<Target>,
    /// Show the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Also overwrite what has been edited or cannot be parsed, keeping a copy
    #[arg(long)]
    force: bool,
}

impl From<Targets> for Wiring {
    fn from(Targets { targets, dry_run, force }: Targets) -> Self {
        let is_named = |target| targets.contains(&target) || targets.contains(&Target::All);
        let clients = [
            (Target::Claude, Client::Claude),
            (Target::Codex, Client::Codex),
            (Target::Cursor, Client::Cursor),
            (Target::Gemini, Client::Gemini),
            (Target::Copilot, Client::Copilot),
        ];
        let clients = clients.into_iter().filter(|(target, _)| is_named(*target)).map(|(_, client)| client).collect();
        Self { git: is_named(Target::Git), clients, dry_run, force, worktrees: false }
    }
}

impl Render for Wired {
    fn render(&self, out: &mut Screen) {
        for change in &self.changes {
            out.toned(Tone::Strong, format!("{:<7}", change.action)).text(change.path.to_string_lossy());
            match change.action {
                "move" | "save" => out.line(format!(", {}", change.diff)),
                _ if self.dry_run => render_diff(out, &change.diff),
                _ => out.end(),
            }
        }
        let targets = self.targets.join(", ");
        match self.changes.is_empty() {
            _ if !self.left_alone.is_empty() => {}
            true => out.toned(Tone::Good, "✓ ").line(format!("nothing to {} for {targets}", self.command)),
            false if self.dry_run => out.line("this was a dry run; nothing has changed"),
            false => out.toned(Tone::Good, "✓ ").line(format!("{}ed for {targets}", self.command)),
        }
        self.next.iter().for_each(|step| out.next_step(step));
    }
}

fn render_diff(out: &mut Screen, diff: &str) {
    out.end();
    for line in diff.lines() {
        let tone = match line.bytes().next() {
            Some(b'+') => Tone::Good,
            Some(b'-') => Tone::Bad,
            _ => Tone::Quiet,
        };
        out.toned(tone, format!("    {line}")).end();
    }
}
