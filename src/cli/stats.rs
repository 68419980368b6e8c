//! `land stats`.

use std::process::ExitCode;
use std::time::Duration;

use clap::Subcommand;
use land_runner::clock::{WallClock, brief, parse_duration};

use super::invocation::{Invocation, Render};
use super::target::WholeTarget;
use super::{Screen, Tone};
use crate::ops::stats::{Hints, Stats, USUAL_PERIOD, stats};

const MOST_FLAKY_TESTS: usize = 10;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Show throughput, waits, gate runs and flaky tests
    #[command(after_help = "Examples:\n  land stats\n  land stats --since 2h --json")]
    Stats {
        /// How far back to look [default: 7d]
        #[arg(long, value_name = "DURATION", value_parser = parse_duration)]
        since: Option<Duration>,
        #[command(flatten)]
        target: WholeTarget,
    },
}

impl Command {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        let Self::Stats { since, target } = self;
        invocation.perform_at(target.target.as_deref(), |caller| stats(caller, since.unwrap_or(USUAL_PERIOD)))
    }
}

impl Render for Stats {
    fn render(&self, out: &mut Screen) {
        let period = brief(self.since.elapsed());
        if self.landed + self.rejected == 0 && self.gate_runs == 0 {
            out.line(format!("nothing has landed or been rejected in the last {period}"));
            return;
        }
        out.toned(Tone::Strong, format!("The last {period}")).end();
        let mut row = |name: &str, text: String| out.toned(Tone::Quiet, format!("  {name:<14}")).line(text);
        row("landed", format!("{}, {:.1} an hour", self.landed, self.landings_per_hour));
        if let Some((p50, p95)) = self.wait_p50_seconds.zip(self.wait_p95_seconds) {
            let [p50, p95] = [p50, p95].map(|seconds| brief(Duration::from_secs_f64(seconds)));
            row("wait to land", format!("p50 {p50}, p95 {p95}"));
        }
        row("rejected", format!("{}{}", self.rejected, breakdown(&self.rejections)));
        let per_entry = self.gate_runs_per_entry.map(|runs| format!(", {runs:.2} an entry")).unwrap_or_default();
        row("gate runs", format!("{}{per_entry}{}", self.gate_runs, breakdown(&self.gate_runs_by_purpose)));
        if self.probes > 0 {
            row("probes", self.probes.to_string());
        }
        let flakes = self.flaky_checks.iter().map(|flaky| (&flaky.check, flaky.flakes));
        row("flakes", format!("{}{}", flakes.clone().map(|(_, flakes)| flakes).sum::<u32>(), breakdown(flakes)));
        for (index, test) in self.flaky_tests.iter().take(MOST_FLAKY_TESTS).enumerate() {
            let (rate, cost) = (test.rate * 100.0, brief(Duration::from_secs_f64(test.cost_seconds)));
            let origin = test.entry.map(|entry| format!(", added by #{entry}")).unwrap_or_default();
            let text = format!("{}: fails about {rate:.0}% of runs, has cost {cost}{origin}", test.name);
            row(if index == 0 { "flaky tests" } else { "" }, text);
        }
        if self.flaky_tests.len() > MOST_FLAKY_TESTS {
            row("", format!("and {} more: land stats --json", self.flaky_tests.len() - MOST_FLAKY_TESTS));
        }
        let Hints { right, wrong, hit_rate } = self.hints;
        let hits = hit_rate.map(|rate| format!("{right} of {} right ({:.0}%)", right + wrong, rate * 100.0));
        row("log hints", hits.unwrap_or("none".into()));
    }
}

/// ` (conflict 2, gate 5)`, or nothing.
fn breakdown(parts: impl IntoIterator<Item = (impl ToString, impl ToString)>) -> String {
    let parts: Vec<String> = parts.into_iter().map(|(name, n)| [name.to_string(), n.to_string()].join(" ")).collect();
    if parts.is_empty() { String::new() } else { format!(" ({})", parts.join(", ")) }
}
