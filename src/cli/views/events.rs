//! `land events`.

use std::process::ExitCode;
use std::time::Duration;

use land_runner::process::{Stop, wait_until};
use land_runner::store::{Event, EventFilter};
use land_runner::text::count;
use serde::Serialize;
use serde_json::Value;

use super::lines::Line;
use crate::cli::invocation::{Invocation, Render};
use crate::cli::{Screen, Tone};
use crate::error::Result;
use crate::ops::Caller;
use crate::ops::events::{Events, Selection, Verified, events, latest, verify};

const PAGE: u32 = 1000;
const POLL: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Flags {
    /// Only those of one entry
    #[arg(long, value_name = "ID|BRANCH")]
    entry: Option<String>,
    /// Only those of one agent (--agent does the same here)
    #[arg(long, value_name = "AGENT")]
    by: Option<String>,
    /// Only these kinds, such as landed,rejected
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    kind: Vec<String>,
    /// Only those with a higher id
    #[arg(long, visible_alias = "since", value_name = "ID", default_value_t = 0, hide_default_value = true)]
    #[arg(value_parser = clap::value_parser!(i64).range(0..))]
    after: i64,
    /// Only the first N
    #[arg(long, value_name = "N", conflicts_with_all = ["last", "follow"])]
    limit: Option<u32>,
    /// Only the last N
    #[arg(short = 'n', long, value_name = "N")]
    last: Option<u32>,
    /// Then print new ones as they come, until Ctrl-C
    #[arg(short, long)]
    follow: bool,
    /// Check the hash chain, and name the first broken link
    #[arg(long, conflicts_with_all = ["entry", "by", "kind", "after", "limit", "last", "follow"])]
    verify: bool,
}

impl Flags {
    pub fn run(self, invocation: &Invocation) -> ExitCode {
        let Self { entry, by, kind: kinds, after, limit, last, .. } = self;
        let selection = Selection { after, entry, agent: by.or(invocation.agent.clone()), kinds, limit };
        let list = |caller: &Caller, filter: &EventFilter| match last {
            Some(how_many) => latest(caller, filter, how_many),
            None => events(caller, filter),
        };
        if self.verify {
            invocation.perform(verify)
        } else if self.follow {
            invocation.stream(|caller| {
                let filter = EventFilter { limit: Some(PAGE), ..selection.resolve(caller)? };
                follow(caller, list(caller, &filter)?, filter, invocation.json)
            })
        } else {
            invocation.perform(|caller| {
                selection.warn_of_unknown_kinds(caller)?;
                list(caller, &selection.resolve(caller)?)
            })
        }
    }
}

#[derive(Serialize)]
struct Followed<'a> {
    ok: bool,
    #[serde(flatten)]
    event: &'a Event,
}

fn follow(caller: &Caller, mut page: Events, mut filter: EventFilter, json: bool) -> Result<()> {
    let (stop, mut out) = (Stop::on_signals(), Screen::out());
    loop {
        match json {
            true => page.events.iter().for_each(|event| out.json(&Followed { ok: true, event })),
            false => page.render(&mut out),
        }
        let rest = if page.more { Duration::ZERO } else { POLL };
        if !out.flush() || wait_until(rest, || stop.is_requested()) {
            return Ok(());
        }
        filter.after = page.resume_after;
        page = events(caller, &filter)?;
    }
}

impl Render for Events {
    fn render(&self, out: &mut Screen) {
        self.events.iter().for_each(|event| line(event).fit(usize::MAX).print(out));
    }
}

fn line(event: &Event) -> Line {
    let tone = match (event.kind.as_str(), event.data["result"].as_str()) {
        ("landed" | "promoted", _) | (_, Some("green")) => Tone::Good,
        ("rejected" | "promote_failed", _) | (_, Some("red")) => Tone::Bad,
        ("paused" | "override", _) => Tone::Warning,
        _ => Tone::Plain,
    };
    let time = event.at.to_string();
    let mut words: Vec<String> = event.entry.map(|id| format!("#{id}")).into_iter().collect();
    words.extend(event.data["branch"].as_str().map(str::to_owned));
    words.extend(
        event.agent.iter().filter(|agent| event.data["branch"] != **agent).map(|agent| format!("agent={agent}")),
    );
    let fields = event.data.as_object().into_iter().flatten().filter(|(key, _)| *key != "branch" && *key != "detail");
    words.extend(fields.filter_map(|(key, value)| Some(format!("{key}={}", spell(value)?))));
    words.extend(event.data["detail"].as_str().map(|detail| format!("({detail})")));
    Line::of(Tone::Quiet, format!("{:>5}  {}Z  ", event.id, time.split('.').next().unwrap_or_default()))
        .and(tone, format!("{:<15} ", event.kind))
        .and(Tone::Plain, words.join(" "))
}

/// `None` for a value that says nothing.
fn spell(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(match land_runner::model::CommitId::parse(text) {
            Some(commit) => commit.short().to_owned(),
            None if text.contains(char::is_whitespace) => format!("{text:?}"),
            None => text.clone(),
        }),
        Value::Array(items) => {
            (!items.is_empty()).then(|| items.iter().filter_map(spell).collect::<Vec<_>>().join(","))
        }
        other => Some(other.to_string()),
    }
}

impl Render for Verified {
    fn render(&self, out: &mut Screen) {
        if self.broken.is_none() {
            let events = count(self.verified.try_into().unwrap_or_default(), "event");
            out.toned(Tone::Good, "✓ ").line(format!("the chain of {events} is unbroken"));
            self.hash.iter().for_each(|hash| out.line(format!("  last hash: {hash}")));
        }
    }
}
