//! The far side: receives one job, runs it as a local slot would, and reports.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use super::cache::{ReceiveLock, WorkerCache};
use super::frames::Kind;
use super::link::{Link, Noise, out_of_turn};
use super::messages::{Answer, CopiedFile, GateRequest, VERSION};
use crate::config::Check;
use crate::error::{Error, IoContext, LauncherError, Result};
use crate::gate::checks::SlotRun;
use crate::gate::job::{Report, Verdict};
use crate::gate::room;
use crate::gate::slot::{Slot, note};
use crate::gate::tree::{is_behind_link, remove_folder};
use crate::os::{self, host_name};
use crate::process::wait_until;

/// Serves one run. `is_signalled` says whether this process has been told to end.
pub fn work(
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
    is_signalled: &dyn Fn() -> bool,
) -> Result<()> {
    let link = Link::open(input, output, Noise::default(), is_signalled);
    // We speak second, because `kubectl run` loses what a pod prints before it has attached.
    let theirs = link.receive().and_then(|frame| frame.expecting(Kind::Version)).map_err(|_| Error::NoRunnerSpoke)?;
    link.send(Kind::Version, VERSION.into())?;
    let mut outcome = match theirs == VERSION.as_bytes() {
        true => serve(&link).and_then(|verdict| tell_verdict(&link, &verdict)),
        false => Err(LauncherError::OtherRunnerVersion {
            theirs: String::from_utf8_lossy(&theirs).into_owned(),
            ours: VERSION,
        }
        .into()),
    };
    if is_signalled() {
        outcome = Err(Error::from(LauncherError::Signalled));
    }
    if let Err(error) = &outcome {
        let _ = link.tell(&Answer::Trouble(error.to_string()));
    }
    link.flush_and_close();
    outcome
}

fn tell_verdict(link: &Link<'_>, verdict: &Answer) -> Result<()> {
    link.tell(verdict)?;
    match verdict {
        Answer::Verdict { report, .. } => link.tell_at_length(&report.checks),
        _ => Ok(()),
    }
}

fn serve(link: &Link<'_>) -> Result<Answer> {
    let request: GateRequest = link.receive()?.message()?;
    if !request.is_well_formed() {
        return Err(out_of_turn());
    }
    let (cache, receive_lock) = WorkerCache::open(&request.project, link)?;
    let outcome = take_in(&cache, receive_lock, &request, link).and_then(|()| run(&cache, &request, link));
    if outcome.as_ref().is_err_and(|error| error.is_git_failure() || error.is_no_repository()) && !link.is_over() {
        cache.mark_damaged();
    }
    outcome
}

fn take_in(cache: &WorkerCache, receive_lock: ReceiveLock, request: &GateRequest, link: &Link<'_>) -> Result<()> {
    let stocks = request.parts.iter().map(|part| cache.stock(&receive_lock, part)).collect::<Result<Vec<_>>>()?;
    link.tell(&Answer::Stock { host: host_name(), parts: stocks.clone() })?;
    request.parts.iter().zip(&stocks).try_for_each(|part| cache.receive(&receive_lock, part, link))
}

fn run(cache: &WorkerCache, request: &GateRequest, link: &Link<'_>) -> Result<Answer> {
    let repo = cache.repo()?;
    let ticket = cache.ticket()?;
    let job = &request.job;
    let slot = Slot::acquire(&repo, request.pool, &ticket)?;
    crate::gate::expire_slots();
    let inbox = slot.note_path(note::INBOX);
    let files = receive_copies(&request.copies, &inbox, link)?;
    let report = room::guard(&repo, &slot, &|| link.is_over(), |should_stop| {
        SlotRun {
            repo: &repo,
            slot: &slot,
            job,
            copies: Some((&inbox, &files)),
            should_stop,
            output: &mut |bytes| link.send(Kind::Data, bytes.to_vec()),
        }
        .run()
    });
    remove_folder(&inbox)?;
    let report = report?;

    if report.verdict == Verdict::Stopped || wait_until(time_to_doubt(&report), || link.is_over()) {
        slot.clear_note(note::TRUSTED);
        return Err(LauncherError::EndedEarly.into());
    }
    if matches!(&report.verdict, Verdict::Red { check, .. } if check == Check::CHECKOUT)
        && cache.is_damaged(&request.parts)
    {
        cache.mark_damaged();
        return Err(LauncherError::DepotDamaged.into());
    }
    Ok(Answer::Verdict { tree: repo.tree_of(&job.commit)?, digest: job.digest.clone(), report })
}

/// A scheduler ends a job by signalling its processes one after another, so the gate may die, or
/// exit 0 from a handler, just before our own signal comes. A verdict waits this long for that.
fn time_to_doubt(report: &Report) -> Duration {
    Duration::from_millis(match &report.verdict {
        Verdict::Red { looks_killed: true, .. } => 2000,
        Verdict::Red { .. } => 500,
        _ => 100,
    })
}

fn receive_copies(copies: &[CopiedFile], inbox: &Path, link: &Link<'_>) -> Result<Vec<String>> {
    remove_folder(inbox)?;
    for CopiedFile { path, mode, link: points_at } in copies {
        let path = inbox.join(path);
        if is_behind_link(&path, inbox) || path.is_symlink() {
            return Err(LauncherError::CopyBehindLink.into());
        }
        let folder = path.parent().unwrap_or(inbox);
        os::create_private_folder(folder).doing("create", folder)?;
        if let Some(points_at) = points_at {
            os::symlink(points_at, &path).doing("create", &path)?;
            continue;
        }
        link.receive_file(File::create(&path).doing("create", &path)?)?;
        fs::set_permissions(&path, os::permissions(mode & 0o777)).doing("write", &path)?;
    }
    Ok(copies.iter().map(|copy| copy.path.clone()).collect())
}
