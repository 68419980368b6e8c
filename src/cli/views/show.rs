//! `land show`: how a story reads, and a gate as it runs.

use std::process::ExitCode;

use land_runner::clock::{WallClock, brief};
use land_runner::gate::MOST_FAILED_TESTS;
use land_runner::model::{FixResult, Purpose};
use land_runner::text::some_of;
use serde_json::json;

use super::lines::{ago, errand, tone_of};
use crate::cli::invocation::{Invocation, Render};
use crate::cli::progress::while_gating;
use crate::cli::queue::mark;
use crate::cli::{Screen, Tone};
use crate::error::Result;
use crate::json::{FailedTest, FixRun, LostTest, Review, Run};
use crate::ops::show::follow::{News, follow};
use crate::ops::show::{Show, Story, show};
use crate::ops::{Caller, Outcome, find_entry};

#[derive(clap::Args)]
pub struct Flags {
    /// A branch stands for its latest entry
    #[arg(value_name = "ID|BRANCH|COMMIT")]
    entry: String,
    /// Print the whole gate log: the red one, or else the latest
    #[arg(long)]
    log: bool,
    /// Stream each gate that it rides in, until it is settled
    #[arg(short, long, conflicts_with = "why")]
    follow: bool,
    /// Spend gate runs to find what a rejected entry fails together with
    #[arg(long)]
    why: bool,
}

impl Flags {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        let mut request = Show { name: self.entry, log: self.log, why: self.why };
        invocation.perform(|caller| {
            if self.follow {
                request.name = stream(caller, &request.name, invocation.json)?;
            }
            match request.why {
                true => while_gating("searching", |should_stop| show(caller, &request, should_stop)),
                false => show(caller, &request, &|| false),
            }
        })
    }
}

/// Gives the id of the entry that was followed, since its branch may have a newer one by the end.
fn stream(caller: &Caller, name: &str, json: bool) -> Result<String> {
    let id = find_entry(caller, name)?.id;
    let mut is_mid_line = false;
    follow(caller, id, &mut |news| {
        let mut out = Screen::out();
        match news {
            News::Started(run) | News::Ended(run) if json => out.json(&json!({"ok": true, "run": run})),
            News::Output(piece) if json => {
                out.json(&json!({"ok": true, "output": {"run": piece.run, "text": piece.text}}))
            }
            News::Standstill(attention) if json => out.json(&json!({"ok": true, "attention": attention})),
            News::Output(piece) => {
                is_mid_line = !piece.text.ends_with('\n');
                out.text(&piece.text);
            }
            News::Started(run) => {
                Screen::err().toned(Tone::Active, "● ").line(format!("run {}: {}", run.id, errand(run)))
            }
            News::Ended(run) => {
                if std::mem::take(&mut is_mid_line) {
                    Screen::out().end();
                }
                let mut err = Screen::err();
                err.toned(tone_of(run.result), format!("run {}: {}", run.id, run.result)).end();
                err.end();
            }
            News::Standstill(attention) => {
                let mut err = Screen::err();
                err.toned(Tone::Warning, "… ").line(&attention.message);
                err.next_step(&attention.hint);
            }
        }
        out.flush()
    })?;
    if is_mid_line {
        Screen::out().end();
    }
    Ok(format!("#{id}"))
}

impl Render for Story {
    fn render(&self, out: &mut Screen) {
        let Outcome { entry, message, hint, excerpt } = &self.entry;
        let (tone, mark) = mark(entry.state);
        out.toned(tone, mark).text(" ").line(message);
        out.end();

        fact(out, "summary", &entry.summary);
        fact(out, "agent", [&entry.agent]);
        fact(out, "intent", &entry.intents);
        fact(out, "meta", entry.meta.iter().map(|(key, value)| format!("{key}={value}")));
        fact(out, "head", [entry.head.short()]);
        fact(out, "priority", (entry.priority != 0).then(|| entry.priority.to_string()));
        fact(out, "reverts", entry.reverts.map(|id| format!("#{id}")));
        fact(out, "reverted", self.reverted_by.map(|id| format!("by #{id}")));
        fact(out, "enqueued", [format!("{} ({})", ago(entry.enqueued_at), entry.enqueued_at)]);
        let waited =
            |at: land_runner::clock::Timestamp| format!("{}, after {}", ago(at), brief(at.since(entry.enqueued_at)));
        fact(out, "settled", entry.settled_at.map(waited));
        fact(out, "behind", self.behind.iter().map(|other| &other.message));
        let rivals = self.rivals.iter();
        fact(
            out,
            "ahead",
            rivals.map(|one| format!("{} (#{}) also changes {}", one.branch, one.entry, some_of(&one.files))),
        );
        fact(out, "with", self.related.iter().map(|other| &other.message));
        fact(out, "files", &entry.files);
        fact(out, "resolved", &entry.resolved);
        let may_be_more = (entry.failed_tests.len() == MOST_FAILED_TESTS)
            .then(|| format!("only the first {MOST_FAILED_TESTS} are listed; the log has any others"));
        fact(out, "failed", entry.failed_tests.iter().map(FailedTest::in_brief).chain(may_be_more));
        fact(out, "flaky", entry.flaky_tests.iter().map(FailedTest::in_brief));
        let lost = |test: &LostTest| format!("{} ({})", test.name, if test.skipped { "skipped" } else { "gone" });
        fact(out, "lost", entry.lost_tests.iter().map(lost));
        fact(out, "why", &self.why);
        fact(out, "checks", (!entry.checks.is_empty()).then(|| format!("{} passed", entry.checks.join(", "))));
        fact(out, "reviews", self.reviews.iter().map(verdict));
        // Of the many probes, only the one that a rejection rests on is worth a line.
        let is_worth_a_line = |run: &&Run| run.purpose != Purpose::Probe || entry.log.as_ref() == Some(&run.log);
        for (index, run) in self.runs.iter().filter(is_worth_a_line).enumerate() {
            ride(label(out, if index == 0 { "runs" } else { "" }), run);
        }
        let probes = self.runs.iter().filter(|run| run.purpose == Purpose::Probe).count();
        fact(out, "probes", (probes > 0).then(|| probes.to_string()));
        fact(out, "fixer", self.fix_runs.iter().map(repair));
        fact(out, "log", entry.log.as_ref().map(|log| format!("land show {} --log ({})", entry.id, log.display())));

        if let Some(patch) = &self.joined {
            out.text("\n").indented(patch);
        }
        match (&self.log_text, excerpt) {
            (Some(log), _) => out.text("\n").line(log.trim_end()),
            (None, Some(excerpt)) => out.text("\n").indented(excerpt),
            (None, None) => {}
        }
        if let Some(log) = &self.fix_log {
            out.text("\n").toned(Tone::Quiet, "the fixer's log:").end();
            out.indented(log);
        }
        hint.iter().for_each(|hint| out.text("\n").next_step(hint));
    }
}

fn label<'a>(out: &'a mut Screen, name: &str) -> &'a mut Screen {
    out.toned(Tone::Quiet, format!("  {name:<10}"))
}

/// One line for each value, and none if there is none.
fn fact<T: AsRef<str>>(out: &mut Screen, mut name: &str, values: impl IntoIterator<Item = T>) {
    for value in values {
        value.as_ref().lines().for_each(|line| label(out, std::mem::take(&mut name)).line(line));
    }
}

fn verdict(review: &Review) -> String {
    let note = review.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
    format!("{} by {}{note}", if review.approved { "approved" } else { "turned down" }, review.reviewer)
}

fn repair(run: &FixRun) -> String {
    let time = brief(run.ended_at.map_or(run.started_at.elapsed(), |end| end.since(run.started_at)));
    let entry = run.entry;
    let what = match run.result {
        FixResult::Running => format!("at work on #{entry} for {time}"),
        FixResult::Repaired => format!("repaired #{entry} in {time}"),
        FixResult::NotRun => format!("did not run for #{entry}"),
        FixResult::Failed | FixResult::Abandoned => format!("gave no repair of #{entry} in {time}"),
    };
    let detail = run.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
    let patch = run.patch.as_ref().map(|patch| format!("\n  its changes: {}", patch.display())).unwrap_or_default();
    format!("{what}{detail}\n  its log: {}{patch}", run.log.display())
}

fn ride(out: &mut Screen, run: &Run) {
    let time = brief(run.ended_at.map_or(run.started_at.elapsed(), |end| end.since(run.started_at)));
    let host = run.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
    out.toned(tone_of(run.result), format!("{:<6}", run.result.as_str()));
    out.text(format!(" {} in {time}{host}", errand(run)));
    if run.entries.len() > 1 {
        let cars: Vec<String> = run.entries.iter().map(|id| format!("#{id}")).collect();
        out.toned(Tone::Quiet, format!(" ({})", some_of(&cars)));
    }
    out.end();
    if let Some(cause) = &run.cause {
        let check = run.failed_check.as_ref().map(|check| format!("{check} ")).unwrap_or_default();
        label(out, "").toned(Tone::Quiet, format!("       {check}{cause}")).end();
    }
}
