//! How `land status` reads.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::time::Duration;

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::model::{Reason, State, WaitingFor};
use land_runner::text::{count, some_of};
use schemars::JsonSchema;
use serde::Serialize;

use super::lines::{Line, ago, errand, roughly, screen_size, widest, wrap};
use crate::cli::invocation::Render;
use crate::cli::queue::mark;
use crate::cli::{Screen, Tone};
use crate::json::{Entry, Run};
use crate::ops::Reply;
use crate::ops::coordination::Claim;
use crate::ops::status::Concern;
use crate::ops::status::{Attention, Place, Status, serves_the_queue};

const OPEN_SHOWN: usize = 20;
const RECENT_SHOWN: usize = 8;
const BAR: usize = 16;

#[derive(Serialize, JsonSchema)]
pub struct Board {
    #[serde(flatten)]
    pub status: Status,
    /// No list is cut short.
    #[serde(skip)]
    pub all: bool,
}

impl Reply for Board {}

impl Render for Board {
    fn render(&self, out: &mut Screen) {
        self.lines(screen_size().0, usize::MAX).iter().for_each(|line| line.print(out));
    }
}

impl Board {
    /// Lists are cut shorter until all fits in `height`, if it can.
    pub fn lines(&self, width: usize, height: usize) -> Vec<Line> {
        let mut most = if self.all && height == usize::MAX { usize::MAX } else { OPEN_SHOWN };
        loop {
            let lines = self.layout(width, most);
            if lines.len() <= height || most == 1 {
                return lines;
            }
            most -= 1;
        }
    }

    fn layout(&self, width: usize, most: usize) -> Vec<Line> {
        let status = &self.status;
        let mut settled: Vec<&Entry> = status.entries.iter().filter(|entry| !entry.state.is_open()).collect();
        settled.sort_by_key(|entry| Reverse((entry.settled_at, entry.id)));
        let recent_shown = if self.all { most } else { most.min(RECENT_SHOWN) };
        settled.truncate(recent_shown);
        let open = status.entries.iter().filter(|entry| entry.state.is_open());
        let columns = Columns::fitting(&open.chain(settled.iter().copied()).collect::<Vec<_>>(), width);
        let rows = |places: Vec<&Place>| {
            let row = |place: &&Place| Some(columns.open(status.entry(place.entry)?, place));
            at_most(places.iter().filter_map(row), places.len(), most)
        };

        let queue_of = |target: &Status| {
            let (mut sections, mut drawn) = (Vec::new(), HashSet::new());
            for run in target.runs.iter().map(|live| &live.run) {
                let rides = |place: &&Place| run.entries.contains(&place.entry) && drawn.insert(place.entry);
                let cars = rows(target.queue.iter().filter(rides).collect());
                sections.push([vec![gate(run, target.usual_gate_seconds).fit(width)], cars].concat());
            }
            let waiting: Vec<&Place> = target.queue.iter().filter(|place| !drawn.contains(&place.entry)).collect();
            if !waiting.is_empty() {
                sections.push([vec![heading("Queue", waiting.len())], rows(waiting)].concat());
            }
            sections
        };
        let mut sections = Vec::new();
        for target in [status].into_iter().chain(&status.further) {
            sections.push(headline(target, width));
            sections.extend(alerts(target, width));
            sections.extend(queue_of(target));
        }
        if status.targets.iter().all(|target| target.open == 0) {
            let advice = "  On a branch with commits: land enqueue";
            sections.push(vec![Line::of(Tone::Strong, "The queue is empty.").and(Tone::Quiet, advice).fit(width)]);
        }
        if !settled.is_empty() {
            let title = Line::of(Tone::Strong, if self.all { "Settled" } else { "Recent" });
            sections.push(
                [title]
                    .into_iter()
                    .chain(settled.iter().map(|entry| columns.settled(entry, &status.main.branch)))
                    .collect(),
            );
        }
        sections.extend((status.claim_count > 0).then(|| claims(status, width, recent_shown)));
        sections.join(&Line::default())
    }
}

fn heading(title: &str, size: usize) -> Line {
    Line::of(Tone::Strong, title).and(Tone::Quiet, format!("  {size}"))
}

/// The first `most` of `total` lines, and one that says what is left out.
fn at_most(lines: impl Iterator<Item = Line>, total: usize, most: usize) -> Vec<Line> {
    let mut shown: Vec<Line> = lines.take(if total > most.saturating_add(1) { most } else { total }).collect();
    let more = total - shown.len();
    shown.extend((more > 0).then(|| Line::of(Tone::Quiet, format!("  … and {more} more (land status --all)"))));
    shown
}

fn claims(status: &Status, width: usize, most: usize) -> Vec<Line> {
    let shown = || status.claims.iter().take(most.saturating_add(1));
    let scope = widest(shown().map(|claim| claim.scope.as_str()), width * 35 / 100);
    let agent = widest(shown().map(|claim| claim.agent.as_str()), width / 5);
    let row = |claim: &Claim| {
        Line::of(Tone::Plain, "  ")
            .column(Tone::Plain, &claim.scope, scope)
            .column(Tone::Quiet, &claim.agent, agent)
            .column(Tone::Quiet, format!("{} left", roughly(claim.expires_at.since(Timestamp::now()))), 8)
            .and(Tone::Plain, &claim.intent)
            .fit(width)
    };
    let total = status.claim_count as usize;
    let mut title = heading("Claims", total);
    if !status.findings.is_empty() {
        title = title.and(Tone::Warning, format!("  {}: land claims", count(status.findings.len(), "open finding")));
    }
    [vec![title.fit(width)], at_most(shown().map(row), total, most)].concat()
}

fn headline(status: &Status, width: usize) -> Vec<Line> {
    let Status { staging, main, ahead, .. } = status;
    let name = Line::of(Tone::Strong, &staging.branch);
    let mut next_step = None;
    let standing = match &staging.commit {
        None => name.and(Tone::Plain, " does not exist yet"),
        Some(commit) => {
            let name = name.and(Tone::Quiet, format!(" {} ", commit.short()));
            let commits = count(ahead.commits, "commit");
            let lead = match ahead.entries as usize {
                0 => commits,
                entries => format!("{} ({commits})", count(entries, "entry")),
            };
            match ahead.commits {
                0 if staging.commit == main.commit => name.and(Tone::Plain, format!("is level with {}", main.branch)),
                0 => name.and(Tone::Plain, format!("has nothing that {} lacks", main.branch)),
                _ if status.pull_request.is_some()
                    || status.attention.as_ref().is_some_and(|attention| attention.code == Concern::PromoteFailed) =>
                {
                    name.and(Tone::Plain, format!("is {lead} ahead of {}", main.branch))
                }
                // With `--target` the command would be cut off.
                _ if status.promote_command.contains("--target") => {
                    next_step = Some(Line::of(Tone::Strong, "  next: ").and(Tone::Plain, &status.promote_command));
                    name.and(Tone::Plain, format!("is {lead} ahead of {}", main.branch))
                }
                _ => name
                    .and(Tone::Plain, format!("is {lead} ahead of {}: ", main.branch))
                    .and(Tone::Strong, &status.promote_command),
            }
        }
    };
    let runner = status.runner.as_ref().map(|runner| {
        let doing = match runner.wakes_at {
            Some(time) => format!("asleep for another {}, started", brief(time.since(Timestamp::now()))),
            None => format!("started {}", ago(runner.since)),
        };
        Line::of(Tone::Quiet, format!("runner: pid {}, {doing} by {}", runner.pid, runner.agent))
    });
    let in_review = status.pull_request.iter().flat_map(|open| {
        let load =
            format!(": {} on {}, proposed {}", count(open.entries.len(), "entry"), open.branch, ago(open.opened_at));
        let url = open.url.iter().map(|url| Line::of(Tone::Plain, format!("  {url}")));
        [Line::of(Tone::Strong, "In review").and(Tone::Plain, load)].into_iter().chain(url)
    });
    [standing].into_iter().chain(next_step).chain(in_review).chain(runner).map(|line| line.fit(width)).collect()
}

/// What needs a person in one target. A rejection that nobody takes up is told even beside something more pressing.
fn alerts(target: &Status, width: usize) -> Vec<Vec<Line>> {
    let mut unanswered = target.unanswered.clone();
    unanswered.retain(|id| !target.further.iter().any(|other| other.unanswered.contains(id)));
    let is_told = target.attention.as_ref().is_some_and(|attention| attention.code == Concern::Unanswered);
    let unanswered = Attention::of_unanswered(&unanswered).filter(|_| !is_told);
    target.attention.iter().chain(&unanswered).map(|attention| alert(attention, width)).collect()
}

fn alert(attention: &Attention, width: usize) -> Vec<Line> {
    let tone = if attention.stops_the_queue { Tone::Bad } else { Tone::Warning };
    let message = wrap(&attention.message, width - 2).into_iter().enumerate();
    let hint = wrap(&attention.hint, width - 8).into_iter().enumerate();
    let message = message.map(|(n, text)| Line::of(tone, if n == 0 { "! " } else { "  " }).and(tone, text));
    let hint = hint
        .map(|(n, text)| Line::of(Tone::Strong, if n == 0 { "  next: " } else { "        " }).and(Tone::Plain, text));
    message.chain(hint).collect()
}

fn gate(run: &Run, usual_seconds: Option<f64>) -> Line {
    let elapsed = run.started_at.elapsed();
    let host = run.host.as_ref().map(|host| format!(" on {host}")).unwrap_or_default();
    let line = Line::of(Tone::Strong, "Testing ").and(Tone::Plain, format!("{}{host}  ", errand(run)));
    let Some(usual) = usual_seconds.filter(|usual| *usual >= 1.0 && serves_the_queue(run)) else {
        return line.and(Tone::Quiet, brief(elapsed));
    };
    let done = ((elapsed.as_secs_f64() / usual).min(1.0) * BAR as f64) as usize;
    let (tone, joint) = if done < BAR { (Tone::Active, " of about") } else { (Tone::Warning, ", usually") };
    line.and(tone, "━".repeat(done))
        .and(Tone::Quiet, "─".repeat(BAR - done))
        .and(Tone::Plain, format!("  {}{joint} {}", brief(elapsed), brief(Duration::from_secs_f64(usual))))
}

/// One set of widths for every list, so that they line up.
struct Columns {
    id: usize,
    branch: usize,
    /// Zero when every agent is named like its branch.
    agent: usize,
    line: usize,
}

impl Columns {
    const TIME: usize = 7;

    fn fitting(entries: &[&Entry], line: usize) -> Self {
        let agents = entries.iter().filter(|entry| entry.agent != entry.branch).map(|entry| entry.agent.as_str());
        Self {
            id: entries.iter().map(|entry| entry.id.to_string().len() + 1).max().unwrap_or_default(),
            branch: widest(entries.iter().map(|entry| entry.branch.as_str()), line * 3 / 10),
            agent: widest(agents, line / 8),
            line,
        }
    }

    fn row(&self, entry: &Entry, time: &str, tone: Tone, note: &str) -> Line {
        let (mark_tone, mark) = mark(entry.state);
        let mut line = Line::of(mark_tone, format!("  {mark} "))
            .and(Tone::Quiet, format!("{:>1$} ", format!("#{}", entry.id), self.id))
            .column(Tone::Plain, &entry.branch, self.branch);
        if self.agent > 0 {
            line = line.column(Tone::Quiet, if entry.agent == entry.branch { "" } else { &entry.agent }, self.agent);
        }
        line.column(Tone::Quiet, time, Self::TIME).and(tone, note).fit(self.line)
    }

    fn open(&self, entry: &Entry, place: &Place) -> Line {
        let wait = match place.expected_wait_seconds {
            Some(seconds) if seconds < 1.0 => "soon".into(),
            Some(seconds) => format!("in ~{}", roughly(Duration::from_secs_f64(seconds))),
            None => entry.state.to_string(),
        };
        match place.waiting_for {
            Some(WaitingFor::Review) => self.row(entry, "held", Tone::Warning, "needs a review"),
            Some(WaitingFor::Dependency) => self.row(entry, "held", Tone::Warning, "waits for its dependency"),
            Some(WaitingFor::Conflict) => self.row(entry, "held", Tone::Warning, "conflicts with one ahead"),
            None => self.row(entry, &wait, Tone::Plain, entry.summary.as_deref().unwrap_or_default()),
        }
    }

    fn settled(&self, entry: &Entry, main: &str) -> Line {
        let with = some_of(&entry.with.iter().map(|id| format!("#{id}")).collect::<Vec<_>>());
        let with = if with.is_empty() { with } else { format!(" with {with}") };
        let (tone, note) = match (entry.state, entry.reason) {
            (State::Landed, _) => {
                let commit = entry.landed_commit.as_ref().map(|commit| format!(" as {}", commit.short()));
                let beyond = entry.beyond_staging().map(|word| format!(", {word}")).unwrap_or_default();
                let tone = if entry.taken_out { Tone::Warning } else { Tone::Plain };
                (tone, format!("landed{}{beyond}", commit.unwrap_or_default()))
            }
            (_, Some(Reason::Conflict)) => (Tone::Bad, format!("rejected: conflict{with}")),
            (_, Some(Reason::Gate)) => (Tone::Bad, format!("rejected: red gate{with}")),
            (_, Some(Reason::Dependency)) => (Tone::Bad, format!("rejected{with}, its dependency")),
            (_, Some(_)) => (Tone::Bad, format!("rejected: {}", entry.detail.as_deref().unwrap_or_default())),
            (state, None) => (Tone::Quiet, entry.detail.clone().unwrap_or(state.to_string())),
        };
        let note = if entry.target == main { note } else { format!("for {}: {note}", entry.target) };
        self.row(entry, &entry.settled_at.map(ago).unwrap_or_default(), tone, &note)
    }
}
