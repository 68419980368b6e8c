//! One run in several slots: its checks are dealt out, and run side by side until one is red.

use std::io::Read;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::ScopedJoinHandle;
use std::time::Duration;

use super::job::{Job, Report, Verdict};
use super::log::Log;
use crate::config::Check;
use crate::error::{BugError, IoContext, Result};
use crate::git::Repo;
use crate::lock::Ticket;
use crate::text::some_of;

const TICK: Duration = Duration::from_millis(20);

/// Runs a job in the slot of a turn.
type RunInTurn<'a> = dyn Fn(&Repo, &Job, &Ticket, &dyn Fn() -> bool, &mut Log) -> Result<Report> + Sync + 'a;

/// Each turn is given back as soon as its share is done. The first share writes to `log` as it runs, and the
/// others are added when all have ended.
pub(super) fn run(
    repo: &Repo,
    job: &Job,
    first_turn: Ticket,
    other_turns: Vec<Ticket>,
    run_in_turn: &RunInTurn<'_>,
    should_stop: &dyn Fn() -> bool,
    log: &mut Log,
) -> Result<Report> {
    let shares = other_turns.len() + 1;
    let share = |number: usize| Job {
        checks: job.checks.iter().skip(number).step_by(shares).cloned().collect(),
        ..job.clone()
    };
    let folder = tempfile::tempdir_in(log.folder()).doing("write in", log.folder())?;
    let log_path = |number: usize| folder.path().join(number.to_string());
    for number in 1..shares {
        let names = Vec::from_iter(share(number).checks.into_iter().map(|check| check.name));
        log.say(&format!("in another slot meanwhile: {}", some_of(&names)))?;
    }

    let is_over = AtomicBool::new(false);
    let run_share = |repo: &Repo, number: usize, turn: Ticket, should_stop: &dyn Fn() -> bool, log: &mut Log| {
        let report = run_in_turn(repo, &share(number), &turn, &|| is_over.load(Ordering::SeqCst) || should_stop(), log)
            .unwrap_or_else(|error| Report::without_verdict(Verdict::Unavailable(error.to_string())));
        is_over.fetch_or(report.verdict != Verdict::Green, Ordering::SeqCst);
        report
    };
    let reports = std::thread::scope(|scope| {
        let start = |(number, turn): (usize, Ticket)| {
            let (run_share, repo, path) = (&run_share, repo.clone(), log_path(number));
            scope.spawn(move || {
                let mut log = Log::create(&path)?;
                let report = run_share(&repo, number, turn, &|| false, &mut log);
                log.finish().map(|()| report)
            })
        };
        let threads = Vec::from_iter((1..).zip(other_turns).map(start));
        let first = run_share(repo, 0, first_turn, should_stop, log);
        while !threads.iter().all(ScopedJoinHandle::is_finished) {
            is_over.fetch_or(should_stop(), Ordering::SeqCst);
            std::thread::sleep(TICK);
        }
        let others = threads.into_iter().map(|thread| thread.join().unwrap_or_else(|_| Err(BugError::Panicked.into())));
        [Ok(first)].into_iter().chain(others).collect::<Result<Vec<Report>>>()
    })?;

    let decisive = (0..shares).min_by_key(|&number| rank(&reports[number].verdict)).unwrap_or(0);
    // Excerpts and hints read the end of a log, so the share that was red has to come last.
    if decisive == 0 && reports[0].verdict != Verdict::Green {
        return Ok(combine(reports, 0));
    }
    for number in (1..shares).filter(|&number| number != decisive).chain((decisive > 0).then_some(decisive)) {
        append(&log_path(number), log)?;
    }
    Ok(combine(reports, decisive))
}

/// The verdict with the lowest rank is the run's.
fn rank(verdict: &Verdict) -> u8 {
    match verdict {
        Verdict::Red { .. } => 0,
        Verdict::Unavailable(_) => 1,
        Verdict::Stopped => 2,
        Verdict::Green => 3,
    }
}

fn combine(mut reports: Vec<Report>, decisive: usize) -> Report {
    let mut whole = reports.remove(decisive);
    for other in reports {
        // A set-up that was red in one slot has not passed, whatever it did in another.
        whole
            .passed
            .extend(other.passed.into_iter().filter(|step| ![Check::CHECKOUT, Check::SETUP].contains(&step.as_str())));
        // The check that was red stays the last, as in a run in one slot.
        whole.checks.splice(..0, other.checks);
    }
    whole
}

fn append(path: &Path, log: &mut Log) -> Result<()> {
    let mut bytes = b"\n".to_vec();
    std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)).doing("read", path)?;
    log.write(&bytes)
}
