//! The checklist of `land doctor`.

use crate::cli::invocation::Render;
use crate::cli::{Screen, Tone};
use crate::ops::doctor::{Checkup, Status};

impl Render for Checkup {
    fn render(&self, out: &mut Screen) {
        for check in &self.checks {
            let (tone, mark) = match check.status {
                Status::Ok => (Tone::Good, "✓"),
                Status::Warning => (Tone::Warning, "!"),
                Status::Failed => (Tone::Bad, "✗"),
            };
            let (first, evidence) = check.message.split_once('\n').unwrap_or((&check.message, ""));
            out.toned(tone, mark).toned(Tone::Strong, format!(" {:<8}", check.name)).line(first);
            evidence.lines().for_each(|line| out.line(format!("{:12}{line}", "")));
            check.fix.iter().for_each(|fix| out.toned(Tone::Strong, format!("{:10}fix: ", "")).line(fix));
        }
    }

    fn tells_its_problem(&self) -> bool {
        true
    }
}
