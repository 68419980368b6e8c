//! How their replies read.

use land_runner::clock::{Timestamp, WallClock, brief};
use land_runner::text::{count, quote, shorten, some_of};

use crate::cli::invocation::Render;
use crate::cli::{Screen, Tone};
use crate::ops::Reply;
use crate::ops::coordination::{
    Checked, Claim, ClaimList, ClaimReply, Extended, Finding, Notices, Radar, Released, Resolved, ReviewCheckout,
    Reviewed, Severity,
};
use crate::problem::Problem;

const FILES_SHOWN: usize = 20;

fn scopes(claims: &[Claim]) -> String {
    some_of(&Vec::from_iter(claims.iter().map(|claim| &claim.scope)))
}

/// To the nearest second, so that a fresh `30m` does not read as `29m 59s`.
fn time_left(claims: &[Claim]) -> String {
    let soonest = claims.iter().map(|claim| claim.expires_at).min().unwrap_or_default();
    brief(Timestamp(soonest.0 + 500).since(Timestamp::now()))
}

fn finding(out: &mut Screen, finding: &Finding) {
    let tone = if finding.severity == Severity::High { Tone::Bad } else { Tone::Warning };
    out.toned(tone, "! ").line(finding.headline());
    out.next_step(finding.next_step());
}

/// One line for each run of claims that were made together.
fn listing(out: &mut Screen, claims: &[Claim]) {
    for together in claims.chunk_by(|a, b| (&a.agent, &a.branch, &a.intent) == (&b.agent, &b.branch, &b.intent)) {
        let Claim { agent, branch, intent, .. } = &together[0];
        let branch = branch.as_deref().map_or("no branch".into(), |branch| format!("branch {branch}"));
        out.toned(Tone::Strong, agent).toned(Tone::Quiet, format!(" ({branch}, expires in {})", time_left(together)));
        out.line(format!(": {}", shorten(intent, 200).replace('\n', " ")));
        for claim in together {
            let classes = String::from_iter(claim.classes.iter().map(|class| format!(", and all of `{class}`")));
            out.indented(format!("{}{classes}", claim.scope));
        }
    }
}

impl Render for ClaimReply {
    fn render(&self, out: &mut Screen) {
        if self.claims.is_empty() {
            return;
        }
        out.toned(Tone::Good, "✓ ").line(format!("claimed {} for {}", scopes(&self.claims), time_left(&self.claims)));
        for class in std::collections::BTreeSet::from_iter(self.claims.iter().flat_map(|claim| &claim.classes)) {
            out.indented(format!("and with it the whole hot class `{class}`; release it as soon as you can"));
        }
        for holder in &self.taken_from {
            out.indented(format!("{} lost {}, and has been told", holder.agent, holder.scope));
        }
        self.findings.iter().for_each(|found| finding(out, found));
        for catch_up in &self.catch_up {
            out.toned(Tone::Warning, "! ").line(&catch_up.message);
            out.next_step(&catch_up.hint);
        }
    }
}

impl Render for Checked {
    fn render(&self, out: &mut Screen) {
        match self.problem() {
            Some(problem) => out.problem(&problem),
            None => out.toned(Tone::Good, "✓ ").line("no other agent holds it"),
        }
        listing(out, &self.related);
    }

    fn tells_its_problem(&self) -> bool {
        true
    }
}

impl Render for ClaimList {
    fn render(&self, out: &mut Screen) {
        if self.claims.is_empty() {
            out.line("nothing is claimed");
        }
        listing(out, &self.claims);
        self.findings.iter().for_each(|found| finding(out, found));
    }
}

impl Render for Released {
    fn render(&self, out: &mut Screen) {
        match &self.released[..] {
            [] => out.line("nothing to release"),
            claims => out.toned(Tone::Good, "✓ ").line(format!("released {}", scopes(claims))),
        }
    }
}

impl Render for Extended {
    fn render(&self, out: &mut Screen) {
        if self.claims.is_empty() {
            out.line("nothing to extend; a claim that has ended needs a new land claim");
        }
        for claims in self.claims.chunk_by(|a, b| a.ttl == b.ttl) {
            out.toned(Tone::Good, "✓ ").line(format!("yours for another {}: {}", time_left(claims), scopes(claims)));
        }
    }
}

impl Render for Resolved {
    fn render(&self, out: &mut Screen) {
        let Finding { id, scope, resolution, .. } = &self.finding;
        out.toned(Tone::Good, "✓ ")
            .line(format!("finding {id} on {scope} is resolved: {}", resolution.as_deref().unwrap_or_default()));
    }
}

impl Render for Notices {
    fn render(&self, out: &mut Screen) {
        if self.notices.is_empty() && self.problem().is_none() {
            out.line("no notices");
        }
        for notice in &self.notices {
            out.toned(Tone::Strong, format!("{}: ", notice.kind)).line(&notice.message);
            out.next_step(&notice.hint);
        }
    }
}

/// More pairs than this are told by file.
const PAIRS_SHOWN: usize = 20;

fn radar_by_pair(out: &mut Screen, Radar { sweep, .. }: &Radar) {
    for pair in &sweep.conflicts {
        out.toned(Tone::Bad, "✗ ").line(format!("{} conflict", pair.between.join(" and ")));
        pair.files.iter().take(FILES_SHOWN).for_each(|file| out.indented(file));
        if pair.files.len() > FILES_SHOWN {
            out.indented(format!("and {} more", pair.files.len() - FILES_SHOWN));
        }
    }
    for pair in &sweep.settles {
        let (names, files) = (pair.between.join(" and "), some_of(&pair.files));
        out.toned(Tone::Quiet, "~ ").line(format!("{names} both change {files}; the train would settle that"));
    }
    for pair in &sweep.overlaps {
        let mut clean = pair.files.clone();
        if let Some(settled) = sweep.settles.iter().find(|settled| settled.between == pair.between) {
            clean.retain(|file| !settled.files.contains(file));
        }
        if !clean.is_empty() {
            let names = pair.between.join(" and ");
            out.toned(Tone::Quiet, "~ ").line(format!("{names} both change {}, without conflict", some_of(&clean)));
        }
    }
}

fn radar_by_file(out: &mut Screen, Radar { sweep, .. }: &Radar) {
    for file in &sweep.files {
        let start = format!("{}: {} change it", file.path, file.changed_by.len());
        if file.conflicting.is_empty() {
            let is_settled = sweep.settles.iter().any(|pair| pair.files.contains(&file.path));
            let outcome = if is_settled { "; the train would settle that" } else { ", without conflict" };
            out.toned(Tone::Quiet, "~ ").line(format!("{start}{outcome}"));
            out.indented(some_of(&file.changed_by));
        } else {
            out.toned(Tone::Bad, "✗ ").line(format!("{start}, and {} conflict", file.conflicting.len()));
            out.indented(some_of(&file.conflicting));
        }
    }
    out.toned(Tone::Quiet, "every pair is in: land radar --json").end();
}

impl Render for Radar {
    fn render(&self, out: &mut Screen) {
        let sweep = &self.sweep;
        if sweep.conflicts.len() + sweep.overlaps.len() > PAIRS_SHOWN {
            radar_by_file(out, self);
        } else {
            radar_by_pair(out, self);
        }
        for alike in sweep.unknown.chunk_by(|a, b| (&a.between[0], &a.cause) == (&b.between[0], &b.cause)) {
            let others = some_of(&Vec::from_iter(alike.iter().map(|unknown| &unknown.between[1])));
            out.toned(Tone::Warning, "? ").line(format!("{} cannot be compared with {others}", alike[0].between[0]));
            out.indented(&alike[0].cause);
        }
        let among = count(sweep.worktrees, "worktree");
        match self.problem() {
            Some(problem) => out.next_step(Problem::from(&problem).hint),
            None if sweep.unknown.is_empty() => {
                out.toned(Tone::Good, "✓ ").line(format!("no conflicts among {among} and staging"))
            }
            None => out
                .line(format!("no conflicts found among {among}, with {} unknown", count(sweep.unknown.len(), "pair"))),
        }
    }

    fn tells_its_problem(&self) -> bool {
        true
    }
}

impl Render for Reviewed {
    fn render(&self, out: &mut Screen) {
        let Self { branch, review, entry, approvals, required } = self;
        let subject = entry.as_ref().map_or(branch.to_string(), |outcome| outcome.entry.label());
        let verdict = if review.approved { "approved" } else { "rejected" };
        let tally = if review.approved && *required > 0 {
            format!(" ({approvals} of {required} approvals)")
        } else {
            String::new()
        };
        out.toned(Tone::Good, "✓ ").line(format!(
            "{} {verdict} {subject} at {}{tally}",
            review.reviewer,
            review.head.short()
        ));
        if !entry.as_ref().is_some_and(|outcome| outcome.entry.state.is_open() || !review.approved) {
            out.indented("this head is not in the queue; the verdict holds when it is enqueued");
        }
    }
}

impl Render for ReviewCheckout {
    fn render(&self, out: &mut Screen) {
        let path = self.path.to_string_lossy();
        out.line(&path);
        out.flush();
        let (path, head) = (quote(&path), self.head.short());
        let subject = self.entry.map_or(format!("{} --head {head}", quote(&self.branch)), |id| id.to_string());
        let read = self.fork.as_ref().map_or("log -p".into(), |fork| format!("diff {} HEAD", fork.short()));
        let mut advice = Screen::err();
        advice.line(format!("this is {} at {head}; read it with: git -C {path} {read}", self.branch));
        advice.next_step(format!(
            "land review {subject} --approve (or --reject -m NOTE), then land worktree remove {path}"
        ));
    }
}
