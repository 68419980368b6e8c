//! The far side: receives one job, runs it as a local slot would, and reports.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::Path;
use std::time::Duration;

use super::depot::{Depot, Intake};
use super::frames::Kind;
use super::link::{Link, Noise, broken, out_of_turn};
use super::messages::{Answer, CopiedFile, Order, VERSION};
use crate::config::Check;
use crate::error::{Error, IoContext, Result};
use crate::gate::checks::SlotRun;
use crate::gate::job::{Report, Verdict};
use crate::gate::slot::{Slot, note};
use crate::gate::tree::{is_behind_link, remove_folder};
use crate::platform::host_name;
use crate::process::wait_until;

/// Serves one run. `is_signalled` says whether this process has been told to end.
pub fn work(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    is_signalled: &dyn Fn() -> bool,
) -> Result<()> {
    let link = Link::open(input, output, Noise::default(), is_signalled);
    // We speak second, because `kubectl run` loses what a pod prints before it has attached.
    let theirs = link.receive().and_then(|frame| frame.expecting(Kind::Version)).map_err(|_| {
        Error::usage("no_runner", "no runner spoke on stdin; a launcher has to pass its own stdin on", "land doctor")
    })?;
    link.send(Kind::Version, VERSION.into())?;
    let mut outcome = match theirs == VERSION.as_bytes() {
        true => serve(&link).and_then(|verdict| link.tell(&verdict)),
        false => Err(broken(format!("the runner is {}, and this is {VERSION}", String::from_utf8_lossy(&theirs)))),
    };
    if is_signalled() {
        outcome = Err(broken("the job was ended by a signal"));
    }
    if let Err(error) = &outcome {
        let _ = link.tell(&Answer::Trouble(error.message.clone()));
    }
    link.flush_and_close();
    outcome
}

fn serve(link: &Link<'_>) -> Result<Answer> {
    let order: Order = link.receive()?.message()?;
    if !order.is_well_formed() {
        return Err(out_of_turn());
    }
    let (depot, intake) = Depot::open(&order.project, link)?;
    let outcome = take_in(&depot, intake, &order, link).and_then(|()| run(&depot, &order, link));
    let is_gits_doing = |code| matches!(code, "git_failed" | "no_repository");
    if outcome.as_ref().is_err_and(|error| is_gits_doing(error.code)) && !link.is_over() {
        depot.condemn();
    }
    outcome
}

fn take_in(depot: &Depot, intake: Intake, order: &Order, link: &Link<'_>) -> Result<()> {
    let stocks = order.parts.iter().map(|part| depot.stock(&intake, part)).collect::<Result<Vec<_>>>()?;
    link.tell(&Answer::Stock { host: host_name(), parts: stocks.clone() })?;
    order.parts.iter().zip(&stocks).try_for_each(|part| depot.receive(&intake, part, link))
}

fn run(depot: &Depot, order: &Order, link: &Link<'_>) -> Result<Answer> {
    let (repo, ticket, job) = (depot.repo()?, depot.ticket()?, &order.job);
    let slot = Slot::acquire(&repo, order.pool, &ticket)?;
    crate::gate::expire_slots();
    let inbox = slot.note_path(note::INBOX);
    let files = receive_copies(&order.copies, &inbox, link)?;
    let report = SlotRun {
        repo: &repo,
        slot: &slot,
        job,
        copies: Some((&inbox, &files)),
        should_stop: &|| link.is_over(),
        output: &mut |bytes| link.send(Kind::Data, bytes.to_vec()),
    }
    .run();
    remove_folder(&inbox)?;
    let report = report?;

    if report.verdict == Verdict::Stopped || wait_until(time_to_doubt(&report), || link.is_over()) {
        slot.clear_note(note::TRUSTED);
        return Err(broken("the run was ended early"));
    }
    if matches!(&report.verdict, Verdict::Red { check, .. } if check == Check::CHECKOUT)
        && depot.is_damaged(&order.parts)
    {
        depot.condemn();
        return Err(broken("its repository is damaged, and will be made anew"));
    }
    Ok(Answer::Verdict { tree: repo.tree_of(&job.commit)?, digest: job.digest.clone(), report })
}

/// A scheduler ends a job by signalling its processes one after another, so the gate may die, or
/// exit 0 from a handler, just before our own signal comes. A verdict waits this long for that.
fn time_to_doubt(report: &Report) -> Duration {
    let looks_killed = |cause: &str| {
        cause.starts_with("was killed")
            || [129, 130, 137, 143].iter().any(|status| cause.ends_with(&format!(" {status}")))
    };
    Duration::from_millis(match &report.verdict {
        Verdict::Red { cause, .. } if looks_killed(cause) => 2000,
        Verdict::Red { .. } => 500,
        _ => 100,
    })
}

fn receive_copies(copies: &[CopiedFile], inbox: &Path, link: &Link<'_>) -> Result<Vec<String>> {
    remove_folder(inbox)?;
    for CopiedFile { path, mode, link: points_at } in copies {
        let path = inbox.join(path);
        if is_behind_link(&path, inbox) || path.is_symlink() {
            return Err(broken("a copied file lies behind a copied link"));
        }
        let folder = path.parent().unwrap_or(inbox);
        fs::DirBuilder::new().recursive(true).mode(0o700).create(folder).doing("create", folder)?;
        if let Some(points_at) = points_at {
            std::os::unix::fs::symlink(points_at, &path).doing("create", &path)?;
            continue;
        }
        link.receive_file(File::create(&path).doing("create", &path)?)?;
        fs::set_permissions(&path, fs::Permissions::from_mode(mode & 0o777)).doing("write", &path)?;
    }
    Ok(copies.iter().map(|copy| copy.path.clone()).collect())
}
