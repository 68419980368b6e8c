//! Fetching and pushing, without ever waiting on a prompt or a dead connection.

mod requests;

use std::cell::Cell;
use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub(crate) use self::requests::RequestListing;
use super::command::Git;
use super::refs::RefEdit;
use super::repo::Repo;
use crate::clock::{Timestamp, WallClock, brief, parse_duration};
use crate::error::{Error, RemoteError, Result};
use crate::model::CommitId;
use crate::process::{Ending, Group, Watch, describe, wait_until};
use crate::text::shorten;

const MARKERS: &str = "refs/land/taken-in";
/// Git prints progress while a transfer moves, so this much silence means that it does not.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
/// A pre-push hook, or the remote's own, may work quietly for this many times as long.
const PUSH_PATIENCE: u32 = 10;
/// How often a push is tried when nobody has said no to it.
const PUSH_ATTEMPTS: u32 = 4;
/// Git's words for a broken connection, and for a ref that another push has locked. A push speaks the
/// user's language, but what it says in brackets is never translated.
const PASSING_FAILURES: [&str; 7] = [
    "[remote failure]",
    "hung up",
    "unexpected disconnect",
    "Connection reset",
    "cannot lock ref",
    "failed to lock",
    "failed to update ref",
];

/// `LAND_REMOTE_TIMEOUT` is for a link that is slower, or a user who is less patient.
fn silence_limit() -> Duration {
    let chosen = std::env::var("LAND_REMOTE_TIMEOUT").ok().and_then(|text| parse_duration(&text).ok());
    chosen.map_or(SILENCE_LIMIT, |limit| limit.min(SILENCE_LIMIT * 60))
}

enum Failure {
    /// Git's last words.
    Said(String),
    /// Its last words when it gave up, as it does on a broken connection and never on a refusal.
    Died(String),
    SilentFor(Duration),
}

/// A remote of the repository, to fetch from and push to.
pub struct Remote<'a> {
    pub repo: &'a Repo,
    pub name: &'a str,
    pub should_stop: &'a dyn Fn() -> bool,
}

/// How a push ended.
#[derive(Debug)]
pub enum Pushed {
    /// The remote's branch holds the commit.
    Accepted,
    /// Someone else moved the branch first.
    LostRace,
    /// The branch is where it was. These are the remote's words.
    Refused(String),
}

impl Remote<'_> {
    /// Where the last fetch or push left the remote's branch.
    pub fn last_seen(&self, branch: &str) -> Result<Option<CommitId>> {
        Ok(self.repo.ref_target(&seen_ref(branch))?.and_then(|hex| CommitId::parse(&hex)))
    }

    /// The remote's tip of each branch, with its objects fetched.
    pub fn fetch<const N: usize>(&self, branches: [&str; N]) -> Result<[Option<CommitId>; N]> {
        let names = branches.map(full_name);
        // A push of ours may end while the remote is being asked, and then its record is the newer.
        let before = branches.iter().map(|branch| self.last_seen(branch)).collect::<Result<Vec<_>>>()?;
        let listing = self.read(self.git_for_fetching()?.args(["ls-remote", self.name]).args(&names))?;
        let tips = names.clone().map(|name| {
            let mut lines = listing.lines().filter_map(|line| line.split_once('\t'));
            lines.find(|(_, found)| *found == name).and_then(|(hex, _)| CommitId::parse(hex))
        });
        let mut wanted = Vec::new();
        let mut edits = Vec::new();
        let mut done = HashSet::new();
        for (((branch, name), tip), before) in branches.iter().zip(&names).zip(&tips).zip(&before) {
            match tip {
                _ if !done.insert(name) || before == tip => {}
                Some(tip) => {
                    wanted.push(name.as_str());
                    edits.push(RefEdit::swap(&seen_ref(branch), before.as_ref().map(CommitId::as_str), tip.as_str()));
                }
                None => edits.push(RefEdit::delete(&seen_ref(branch))),
            }
        }
        if !wanted.is_empty() {
            self.fetch_objects(&wanted)?;
        }
        if !edits.is_empty()
            && let Err(error) = self.repo.transaction(&edits).commit()
        {
            let now = branches.iter().map(|branch| self.last_seen(branch)).collect::<Result<Vec<_>>>()?;
            return if now == before { Err(error) } else { self.fetch(branches) };
        }
        Ok(tips)
    }

    /// Only objects: a fetch that is killed while it writes refs leaves locks that we could not prove ours.
    fn fetch_objects(&self, refs: &[&str]) -> Result<()> {
        let options = ["--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="];
        self.read(self.git_for_fetching()?.arg("fetch").args(options).arg(self.name).args(refs)).map(drop)
    }

    /// The name of a ref on the remote in which clones share one commit of `branch`. `fetch` and `last_seen` take it.
    pub fn marker_of(branch: &str) -> String {
        format!("{MARKERS}/{branch}")
    }

    /// Sets that ref, if it is still at `expected`. The remote has the commit already, so no hook of the user's runs.
    pub fn set_marker(&self, branch: &str, expected: Option<&CommitId>, commit: &CommitId) -> Result<()> {
        let name = Self::marker_of(branch);
        let lease = format!("--force-with-lease={name}:{}", expected.map_or("", CommitId::as_str));
        let options = ["--no-verify", "--no-follow-tags", "--recurse-submodules=no", &lease];
        self.read(self.git_for_pushing()?.arg("push").args(options).args([self.name, &format!("{commit}:{name}")]))?;
        self.repo.transaction(&[RefEdit::set(&seen_ref(&name), commit.as_str())]).commit()
    }

    /// Whether it let a fetch time out so lately that another would only hold up the caller.
    pub fn has_just_been_silent(&self) -> bool {
        Timestamp::modified(&self.silence_note()).is_some_and(|noted| noted.elapsed() < SILENCE_LIMIT * 5)
    }

    fn silence_note(&self) -> PathBuf {
        self.repo.state_dir().join("remote-silent")
    }

    /// Pushes only if the remote's branch is still at `expected`. The user's own hooks run, since
    /// Git LFS uploads in one. After an error the outcome is unknown.
    pub fn push(&self, branch: &str, expected: Option<&CommitId>, commit: &CommitId) -> Result<Pushed> {
        let name = format!("refs/heads/{branch}");
        let lease = format!("--force-with-lease={name}:{}", expected.map_or("", CommitId::as_str));
        let options = ["--progress", "--no-follow-tags", "--recurse-submodules=no", &lease];
        let mut attempt = 1;
        loop {
            let push = self.git_for_pushing()?.arg("push").args(options).args([self.name, &format!("{commit}:{name}")]);
            let Err(failure) = self.talk(push, silence_limit() * PUSH_PATIENCE)? else {
                self.repo.transaction(&[RefEdit::set(&seen_ref(branch), commit.as_str())]).commit()?;
                return Ok(Pushed::Accepted);
            };
            // A failed push may still have arrived, and only the remote knows.
            let [tip] = self.fetch([branch])?;
            match (tip, failure) {
                (Some(tip), _) if self.repo.is_ancestor(commit, &tip)? => return Ok(Pushed::Accepted),
                (tip, _) if tip.as_ref() != expected => return Ok(Pushed::LostRace),
                // The remote may be at work on it still.
                (_, silence @ Failure::SilentFor(_)) => return Err(self.unreachable(silence)),
                (_, Failure::Said(words)) if !may_pass(&words) => return Ok(Pushed::Refused(words)),
                (_, Failure::Said(words) | Failure::Died(words)) if attempt == PUSH_ATTEMPTS => {
                    return Ok(Pushed::Refused(words));
                }
                _ => wait_until(Duration::from_millis(fastrand::u64(50..100) << attempt), self.should_stop),
            };
            attempt += 1;
        }
    }

    fn git_for_fetching(&self) -> Result<Git> {
        Ok(self
            .repo
            .home_of_remotes()?
            .map_or_else(|| self.repo.git(), |root| Git::at(&root.join(".git"), Some(&root))))
    }

    /// With nothing for the pre-push hook to inherit that the user's own push would not give it.
    fn git_for_pushing(&self) -> Result<Git> {
        let git = match self.repo.home_of_remotes()? {
            Some(root) => Git::as_user(&root),
            None => Git::as_user(self.repo.common_dir()).env("GIT_DIR", "."),
        };
        // Git pushes no single branch to a mirror, and has no option to say otherwise.
        let mirror = format!("remote.{}.mirror", self.name);
        Ok(if self.repo.config_value(&mirror)?.is_some() { git.config(&format!("{mirror}=false")) } else { git })
    }

    fn read(&self, git: Git) -> Result<String> {
        let answer = self.talk(git, silence_limit())?;
        // The note only saves time, so it does not matter if it cannot be changed.
        let _ = match answer {
            Err(Failure::SilentFor(_)) => std::fs::write(self.silence_note(), self.name),
            _ => std::fs::remove_file(self.silence_note()),
        };
        answer.map_err(|failure| self.unreachable(failure))
    }

    /// Git's output, unless it failed.
    fn talk(&self, git: Git, silence_limit: Duration) -> Result<Result<String, Failure>> {
        // Enough for the list of a million pull requests.
        const KEPT: usize = 64 * 1024 * 1024;
        let mut said = Vec::new();
        let last_heard = Cell::new(Instant::now());
        // Left to itself, ssh would ask at the terminal, where it is not in front and can only stop.
        let git = git.without_ssh_prompts();
        let mut command = git.env("GCM_INTERACTIVE", "never").into_command();
        command.env("GIT_ASKPASS", std::env::var_os("GIT_ASKPASS").unwrap_or_default()).env_remove("LAND_OVERRIDE");
        let watch = Watch {
            timeout: None,
            clock_paused: &|| false,
            should_stop: &|| (self.should_stop)() || last_heard.get().elapsed() > silence_limit,
            output: &mut |bytes| {
                last_heard.set(Instant::now());
                said.extend_from_slice(bytes);
                if said.len() > KEPT * 2 {
                    said.drain(..KEPT);
                }
                Ok(())
            },
        };
        let ending = Group::start(None)?.run(command, watch)?;
        let said = String::from_utf8_lossy(&said);
        Ok(match ending {
            Ending::Exited(status) if status.success() => Ok(said.into_owned()),
            Ending::Exited(status) => {
                let words = Some(without_progress(&said)).filter(|words| !words.is_empty());
                let words = words.unwrap_or_else(|| format!("git {}", describe(status)));
                Err(if status.code() == Some(1) { Failure::Said(words) } else { Failure::Died(words) })
            }
            Ending::CannotStart(cause) => Err(Failure::Said(format!("cannot start git: {cause}"))),
            Ending::Stopped if (self.should_stop)() => return Err(Error::Interrupted),
            Ending::Stopped | Ending::TimedOut(_) => Err(Failure::SilentFor(silence_limit)),
        })
    }

    fn unreachable(&self, failure: Failure) -> Error {
        let words = match failure {
            Failure::Said(words) | Failure::Died(words) => words,
            Failure::SilentFor(limit) => format!("no answer for {}", brief(limit)),
        };
        Error::from(RemoteError::Unreachable { remote: self.name.to_string(), complaint: words })
    }
}

impl Repo {
    /// Where the user would run git, since a remote's address may be a path from there.
    pub(crate) fn home_of_remotes(&self) -> Result<Option<PathBuf>> {
        Ok(self.policy_worktree("")?.filter(|root| root.join(".git").exists()))
    }
}

fn full_name(branch: &str) -> String {
    if branch.starts_with(MARKERS) { branch.to_owned() } else { format!("refs/heads/{branch}") }
}

fn seen_ref(branch: &str) -> String {
    format!("refs/land/remote/{}", crate::text::sha256_hex(branch))
}

fn may_pass(words: &str) -> bool {
    PASSING_FAILURES.iter().any(|failure| words.contains(failure))
}

fn without_progress(said: &str) -> String {
    const PROGRESS: [&str; 4] = ["Enumerating objects", "Delta compression", "Total ", "remote: Total "];
    let is_progress = |line: &str| line.contains("% (") || PROGRESS.iter().any(|start| line.starts_with(start));
    let lines: Vec<&str> =
        said.split(['\n', '\r']).map(str::trim_end).filter(|line| !line.is_empty() && !is_progress(line)).collect();
    shorten(&lines[lines.len().saturating_sub(30)..].join("\n"), 4000)
}
