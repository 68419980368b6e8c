//! How their replies read.

use land_runner::model::State;
use land_runner::text::{count, quote, some_tests};

use crate::cli::invocation::Render;
use crate::cli::{Screen, Tone};
use crate::json::FailedTest;
use crate::ops::control::{Cancelled, Paused};
use crate::ops::demo::Demo;
use crate::ops::init::Initialised;
use crate::ops::run::Ran;
use crate::ops::trial::Trial;
use crate::ops::wait::Entries;
use crate::ops::{Outcome, Reply};
use crate::problem::PROPOSE_THE_POLICY;
use crate::problem::{Kind, Problem};

const FILES_SHOWN: usize = 20;
const TESTS_SHOWN: usize = 5;

pub fn mark(state: State) -> (Tone, &'static str) {
    match state {
        State::Queued => (Tone::Quiet, "○"),
        State::Testing => (Tone::Active, "●"),
        State::Landed => (Tone::Good, "✓"),
        State::Rejected => (Tone::Bad, "✗"),
        State::Cancelled | State::Superseded => (Tone::Quiet, "–"),
    }
}

/// What happened to an entry, the evidence, and the next step.
pub(super) fn outcome(out: &mut Screen, Outcome { entry, message, hint, excerpt }: &Outcome) {
    let (tone, mark) = mark(entry.state);
    out.toned(tone, mark).text(" ").line(message);
    evidence(out, &entry.files, excerpt.as_deref(), &entry.failed_tests);
    if !entry.flaky_tests.is_empty() {
        out.line(format!("  flaky: {}", some_tests(entry.flaky_tests.iter().map(|test| &test.name))));
    }
    if entry.log.is_some() {
        out.line(format!("  log:  land show {} --log", entry.id));
    }
    hint.iter().for_each(|hint| out.next_step(hint));
}

fn evidence(out: &mut Screen, files: &[String], excerpt: Option<&str>, tests: &[FailedTest]) {
    files.iter().take(FILES_SHOWN).for_each(|file| out.indented(file));
    if files.len() > FILES_SHOWN {
        out.indented(format!("and {} more", files.len() - FILES_SHOWN));
    }
    out.indented(excerpt.unwrap_or_default());
    if !tests.is_empty() {
        out.line("  failed tests:");
    }
    tests.iter().take(TESTS_SHOWN).for_each(|test| out.indented(test.in_brief()));
    if tests.len() > TESTS_SHOWN {
        out.indented(format!("and {}", some_tests(tests[TESTS_SHOWN..].iter().map(|test| &test.name))));
    }
}

/// Those still open share one next step.
fn outcomes(out: &mut Screen, all: &[Outcome]) {
    let is_plainly_open = |one: &Outcome| {
        one.entry.state.is_open() && one.entry.waiting_for != Some(land_runner::model::WaitingFor::Review)
    };
    for one in all {
        outcome(out, &Outcome { hint: one.hint.clone().filter(|_| !is_plainly_open(one)), ..one.clone() });
    }
}

impl Render for Entries {
    fn render(&self, out: &mut Screen) {
        outcomes(out, &self.entries);
        let open: Vec<String> =
            self.entries.iter().filter(|one| one.entry.state.is_open()).map(|one| one.entry.id.to_string()).collect();
        if self.entries.is_empty() {
            out.line("nothing is in the queue");
        } else if !open.is_empty() && self.problem().is_none() {
            out.flush();
            Screen::err().next_step(format!("land wait {}", open.join(" ")));
        }
    }

    fn tells_its_problem(&self) -> bool {
        self.problem().is_some_and(|problem| Problem::from(&problem).kind == Kind::Refused)
    }
}

impl Render for Ran {
    fn render(&self, out: &mut Screen) {
        outcomes(out, &self.entries);
        if self.entries.is_empty() && self.paused.is_none() {
            out.line("nothing is in the queue");
        }
    }
}

impl Render for Cancelled {
    fn render(&self, out: &mut Screen) {
        outcomes(out, &self.entries);
    }
}

impl Render for Paused {
    fn render(&self, out: &mut Screen) {
        if let Some(rebuilt) = &self.rebuilt {
            out.line(format!("staging starts again from {}, and the queue goes on", rebuilt.start.short()));
            outcomes(out, &rebuilt.entries);
            out.line(format!("its old tip, with the dropped commits, is kept as {}", rebuilt.old_tip_ref));
            return out
                .next_step(format!("land wait; once you need it no more: git update-ref -d {}", rebuilt.old_tip_ref));
        }
        match (&self.paused, &self.ended) {
            (Some(pause), _) => {
                out.line("the queue is paused; entries are still accepted");
                out.next_step(&pause.hint);
            }
            (None, Some(ended)) => out.line(format!("the queue is resumed (it was paused: {})", ended.reason)),
            (None, None) => out.line("the queue was not paused"),
        }
        if self.fixer_resumed {
            out.line("the fixer had stopped, and goes on");
        }
    }
}

impl Render for Trial {
    fn render(&self, out: &mut Screen) {
        let Some(problem) = self.problem().as_ref().map(Problem::from) else {
            let cached = if self.cached { " (this tree has passed before)" } else { "" };
            out.toned(Tone::Good, "✓ ").line(format!("{} is green on top of staging{cached}", self.branch));
            let target =
                if self.has_named_target { format!(" --target {}", quote(&self.target)) } else { String::new() };
            return out.next_step(format!("land enqueue {}{target}", quote(&self.branch)));
        };
        out.toned(Tone::Bad, "✗ ").line(&problem.message);
        evidence(out, &self.files, self.excerpt.as_deref(), &self.failed_tests);
        self.log.iter().for_each(|log| out.line(format!("  log:  {}", log.display())));
        out.next_step(&problem.hint);
    }

    fn tells_its_problem(&self) -> bool {
        true
    }
}

impl Render for Initialised {
    fn render(&self, out: &mut Screen) {
        let promoting = if self.pull_request_branch.is_some() { "proposes them for" } else { "moves" };
        out.toned(Tone::Good, "✓ ")
            .line(format!("branches land on {}, and land promote {promoting} {}", self.staging, self.main));
        self.wrote.iter().for_each(|path| out.line(format!("  wrote:  {}", path.display())));
        self.setup.iter().for_each(|setup| out.line(format!("  setup:  {setup}")));
        self.gate.iter().for_each(|command| out.line(format!("  gate:   {command}")));
        self.remote.iter().for_each(|remote| out.line(format!("  remote: {remote}")));
        if !self.hooks.is_empty() {
            out.line(format!("  hooks:  {}", self.hooks.join(", ")));
        }
        let (main, enqueue) = (&self.main, "on a branch with commits: land enqueue --wait");
        out.next_step(match (&self.pull_request_branch, &self.remote) {
            (Some(_), _) if self.is_policy_new => PROPOSE_THE_POLICY.to_owned(),
            _ if self.wrote.is_none() => enqueue.to_owned(),
            (_, None) => format!("commit .land.toml on {main}; then, {enqueue}"),
            (_, Some(_)) => format!(
                "if {main} takes only pull requests, uncomment [promote] in .land.toml and run land init again; \
                 otherwise commit the file there, and then, {enqueue}"
            ),
        });
    }
}

impl Render for Demo {
    fn render(&self, out: &mut Screen) {
        let landed = self.entries.iter().filter(|entry| entry.state == State::Landed).count();
        let repaired =
            self.entries.iter().filter(|entry| entry.state == State::Landed && entry.fixes.is_some()).count();
        let others = self.entries.iter().filter(|entry| entry.fixes.is_none()).count() - landed;
        out.line(format!(
            "\n{} reached main, {repaired} of them after a repair, and {others} went back with the evidence.",
            count(landed, "branch")
        ));
        self.path.iter().for_each(|path| out.line(format!("The repository is {}", path.display())));
        out.next_step("land init, in a repository of your own");
    }
}
