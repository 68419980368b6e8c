//! The near side: hands one job to a worker, and believes only a complete verdict on that job.

use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::frames::{Frame, Kind};
use super::launcher::Launcher;
use super::link::{Link, Noise, out_of_turn};
use super::messages::{Answer, CopiedFile, GateRequest, VERSION};
use super::sources::{IfAbsent, LocalPart, gather};
use crate::config::{CommandLine, Policy};
use crate::error::{Error, IoContext, LauncherError, Result};
use crate::gate::checks::failed_checkout;
use crate::gate::copies::{Originals, ignored_files_to_copy};
use crate::gate::environment::is_kept_from_gates;
use crate::gate::job::{Job, Report, Verdict};
use crate::gate::log::Log;
use crate::gate::slot::{Pool, Slot};
use crate::git::Repo;
use crate::os::{self, host_name};
use crate::process::{Limit, wait_until};
use crate::text::{sha256_hex, shorten};

const SECONDS_BEFORE_RETRY: [u64; 3] = [1, 3, 6];
/// How long a launcher may take to end by itself after a verdict, and after anything else.
const TIDYING_UP: Duration = Duration::from_secs(10);
const WINDING_DOWN: Duration = Duration::from_secs(4);
/// What a launcher printed just before it ended may still be on its way.
const STRAGGLING: Duration = Duration::from_secs(1);

pub(in crate::gate) struct Dispatch<'a> {
    pub repo: &'a Repo,
    pub policy: &'a Policy,
    pub job: &'a Job,
    pub pool: Pool,
    /// Holds the launcher's process group. It gets files only if something has to be downloaded.
    pub slot: &'a Slot<'a>,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// A request, and where on this machine the repositories and files are that the worker may ask for.
struct PreparedRequest {
    request: GateRequest,
    sources: Vec<LocalPart>,
    copies: Vec<PathBuf>,
}

impl Dispatch<'_> {
    pub(in crate::gate) fn run(&self, log: &mut Log) -> Result<Report> {
        let mut delays = SECONDS_BEFORE_RETRY.into_iter();
        let mut host = None;
        let verdict = loop {
            let prepared = match self.gather() {
                Ok(sources) => self.prepare(sources)?,
                // As in a local slot: it may be the candidate's doing, and staging's own run will tell.
                Err(error) if error.is_git_failure() && !(self.should_stop)() => {
                    break failed_checkout(&error, &mut |bytes| log.write(bytes))?;
                }
                Err(error) => return Err(error),
            };
            let cause = match self.attempt(&prepared, &mut host, log) {
                Ok(report) => return Ok(Report { host, ..report }),
                Err(_) if (self.should_stop)() => break Verdict::Stopped,
                Err(error) => error.to_string(),
            };
            log.write(b"\n")?;
            let Some(seconds) = delays.next() else {
                log.say(&format!("no verdict: {cause}"))?;
                let tries = SECONDS_BEFORE_RETRY.len() + 1;
                break Verdict::Unavailable(format!("`{}` failed {tries} times, last: {cause}", self.command()));
            };
            log.say(&format!("no verdict, so trying again in {seconds}s: {cause}"))?;
            if wait_until(Duration::from_secs(seconds), self.should_stop) {
                break Verdict::Stopped;
            }
        };
        Ok(Report { host, ..Report::without_verdict(verdict) })
    }

    fn command(&self) -> String {
        let words = self.policy.gate.launcher.iter().map(|word| word.replace('\n', " "));
        format!("{} land gate-worker", CommandLine::Argv(words.collect()))
    }

    /// The worker has no access to any server, so a checkout here downloads what nobody has fetched yet.
    fn gather(&self) -> Result<Vec<LocalPart>> {
        gather(self.repo, self.job, IfAbsent::Fail).or_else(|_| {
            let limit = Limit::for_git(self.job.timeout.map(|limit| limit.0), self.should_stop);
            self.slot.check_out(&self.job.commit, limit)?;
            gather(self.repo, self.job, IfAbsent::LeaveOut)
        })
    }

    fn prepare(&self, sources: Vec<LocalPart>) -> Result<PreparedRequest> {
        let gate = &self.policy.gate;
        let mut job = self.job.clone();
        for name in gate.send_env.iter().filter(|name| !is_kept_from_gates(name.as_ref())) {
            if let Ok(value) = std::env::var(name) {
                job.env.entry(name.clone()).or_insert(value);
            }
        }
        let found = if gate.send_copies { ignored_files_to_copy(self.repo, self.policy)? } else { None };
        let (root, files) = found.unwrap_or_default();
        let originals = Originals::new(&root, &files);
        let mut copies = Vec::new();
        let mut paths = Vec::new();
        for file in &files {
            let source = root.join(file);
            // A file outside the worktree may not be on the worker, so its contents travel.
            let link = originals.link(file, |_| false).filter(|link| link.is_relative() || !source.is_file());
            let mut mode = 0;
            if link.is_none() {
                mode = os::mode_of(&source.metadata().doing("read", &source)?);
                paths.push(source);
            }
            copies.push(CopiedFile { path: file.clone(), mode, link });
        }
        let identity = format!("{} {} {}", host_name(), self.repo.common_dir().display(), job.commit.as_str().len());
        let request = GateRequest {
            project: sha256_hex(identity)[..16].into(),
            pool: self.pool,
            job,
            parts: sources.iter().map(|source| source.part.clone()).collect(),
            copies,
        };
        Ok(PreparedRequest { request, sources, copies: paths })
    }

    fn attempt(&self, prepared: &PreparedRequest, host: &mut Option<String>, log: &mut Log) -> Result<Report> {
        *host = None;
        log.say(&format!("launching: {}", self.command()))?;
        let noise = Noise::default();
        let (mut launcher, stdout, stdin) = Launcher::start((self.repo, self.policy), self.slot.group()?, &noise)?;
        let link = Link::open(stdout, stdin, noise.clone(), self.should_stop);
        let mut said = Vec::new();
        let greeted = greet(&link, &mut launcher, || {
            let lines = noise.take_lines();
            lines.iter().try_for_each(|line| log.say(&format!("launcher: {line}")))?;
            said.extend(lines);
            said.drain(..said.len().saturating_sub(3));
            Ok(())
        });
        // A job that still waits in the scheduler reads nothing, so only a signal withdraws it.
        let is_waiting = greeted.is_err() && (self.should_stop)();
        let outcome = greeted.and_then(|()| {
            said.clear();
            self.converse(&link, prepared, host, log)
        });
        let patience = match &outcome {
            Ok(_) => TIDYING_UP,
            Err(_) if is_waiting || link.is_silent() => Duration::ZERO,
            Err(_) => WINDING_DOWN,
        };

        // The end of its input ends the worker, which no signal of ours can reach.
        drop(link);
        wait_until(patience, || !launcher.is_running());
        let failure = launcher.failure();
        drop(launcher);
        let cause = match outcome {
            Ok(report) if failure.is_none() => return Ok(report),
            // A job that was cancelled as it ended cannot vouch for its gate.
            Ok(_) => LauncherError::VerdictDoesNotCount.into(),
            Err(error) => error,
        };
        said.extend(noise.take_lines());
        let last_lines = said.split_off(said.len().saturating_sub(3));
        Err(LauncherError::AttemptFailed { cause: Box::new(cause), launcher_ending: failure, last_lines }.into())
    }

    fn converse(
        &self,
        link: &Link<'_>,
        prepared: &PreparedRequest,
        host: &mut Option<String>,
        log: &mut Log,
    ) -> Result<Report> {
        link.tell(&prepared.request)?;
        let Answer::Stock { host: name, parts } = answer(link.receive()?)? else { return Err(out_of_turn()) };
        let name = host.insert(shorten(&name, 255));
        let ship = || {
            let mut sent = 0;
            let folder = self.repo.scratch_dir();
            for (source, stock) in prepared.sources.iter().zip(&parts) {
                sent += source.ship(stock, link, &folder)?;
            }
            for path in &prepared.copies {
                sent += link.send_file(File::open(path).doing("read", path)?)?;
            }
            Ok(sent)
        };
        // A worker that stopped listening may have said why.
        let last_words = || link.poll().ok().flatten().and_then(|frame| answer(frame).err());
        let sent: u64 = ship().map_err(|error: Error| last_words().unwrap_or(error))?;
        log.say(&format!("running on {name}, which was sent {sent} bytes"))?;

        loop {
            let frame = link.receive()?;
            if frame.kind == Kind::Data {
                log.write(&frame.payload)?;
                continue;
            }
            let Answer::Verdict { tree, digest, mut report } = answer(frame)? else { return Err(out_of_turn()) };
            report.checks = link.receive_long_message()?;
            if tree != self.job.tree || digest != self.job.digest || !report.answers(self.job) {
                return Err(LauncherError::WrongVerdict.into());
            }
            return Ok(report);
        }
    }
}

/// Waits for the worker's first word for as long as the launcher runs: that is the scheduler's queue.
fn greet(link: &Link<'_>, launcher: &mut Launcher, mut meanwhile: impl FnMut() -> Result<()>) -> Result<()> {
    link.send(Kind::Version, VERSION.into())?;
    let mut last_running = Instant::now();
    let theirs = loop {
        let frame = link.poll()?;
        meanwhile()?;
        match frame {
            Some(frame) => break frame.expecting(Kind::Version)?,
            None if launcher.is_running() => last_running = Instant::now(),
            None if last_running.elapsed() > STRAGGLING => return Err(LauncherError::NoWorker.into()),
            None => {}
        }
    };
    if theirs != VERSION.as_bytes() {
        let theirs = shorten(&String::from_utf8_lossy(&theirs), 80);
        return Err(LauncherError::OtherWorkerVersion { theirs: theirs.to_string(), ours: VERSION }.into());
    }
    Ok(())
}

fn answer(frame: Frame) -> Result<Answer> {
    match frame.message()? {
        Answer::Trouble(cause) => Err(LauncherError::WorkerGaveUp { cause }.into()),
        answer => Ok(answer),
    }
}
