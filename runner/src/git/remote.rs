//! Fetching and pushing, without ever waiting on a prompt or a dead connection.

use std::cell::Cell;
use std::time::{Duration, Instant};

use super::command::Git;
use super::refs::RefEdit;
use super::repo::Repo;
use crate::error::{Error, Result};
use crate::model::CommitId;
use crate::process::{Ending, Group, Watch, describe};
use crate::text::{quote, shorten};

/// Git prints progress while a transfer moves, so this much silence means that it does not.
const SILENCE_LIMIT: Duration = Duration::from_secs(60);
/// A project's own pre-push hook may work quietly for long.
const PUSH_SILENCE_LIMIT: Duration = Duration::from_secs(600);

pub struct Remote<'a> {
    pub repo: &'a Repo,
    pub name: &'a str,
    pub should_stop: &'a dyn Fn() -> bool,
}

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
        let names = branches.map(|branch| format!("refs/heads/{branch}"));
        let listing = self.talk(self.repo.git().args(["ls-remote", self.name]).args(&names), SILENCE_LIMIT)?;
        let listing = listing.map_err(|words| self.unreachable(&words))?;
        let tips = names.clone().map(|name| {
            let mut lines = listing.lines().filter_map(|line| line.split_once('\t'));
            lines.find(|(_, found)| *found == name).and_then(|(hex, _)| CommitId::parse(hex))
        });
        let (mut wanted, mut edits) = (Vec::new(), Vec::new());
        for ((branch, name), tip) in branches.iter().zip(&names).zip(&tips) {
            match tip {
                _ if self.last_seen(branch)? == *tip => {}
                Some(tip) => {
                    wanted.push(name);
                    edits.push(RefEdit::set(&seen_ref(branch), tip.as_str()));
                }
                None => edits.push(RefEdit::delete(&seen_ref(branch))),
            }
        }
        if !wanted.is_empty() {
            // Only objects: a fetch that is killed while it writes refs leaves locks that we could not prove ours.
            let options = ["--progress", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="];
            let fetch = self.repo.git().arg("fetch").args(options).arg(self.name).args(wanted);
            self.talk(fetch, SILENCE_LIMIT)?.map_err(|words| self.unreachable(&words))?;
        }
        if !edits.is_empty() {
            self.repo.transaction(&edits).commit()?;
        }
        Ok(tips)
    }

    /// Pushes only if the remote's branch is still at `expected`. The user's own hooks run, since
    /// Git LFS uploads in one.
    pub fn push(&self, branch: &str, expected: Option<&CommitId>, commit: &CommitId) -> Result<Pushed> {
        let name = format!("refs/heads/{branch}");
        let lease = format!("--force-with-lease={name}:{}", expected.map_or("", CommitId::as_str));
        let home = self.repo.worktrees()?.into_iter().find(|worktree| worktree.is_present());
        let git = match &home {
            Some(home) => Git::with_hooks_at(&home.git_dir, Some(&home.path)),
            None => Git::with_hooks_at(self.repo.common_dir(), None),
        };
        let options = ["--progress", "--no-follow-tags", "--recurse-submodules=no", &lease];
        let push = git.config(&format!("remote.{}.mirror=false", self.name)).arg("push").args(options);
        let Err(words) = self.talk(push.args([self.name, &format!("{commit}:{name}")]), PUSH_SILENCE_LIMIT)? else {
            self.repo.transaction(&[RefEdit::set(&seen_ref(branch), commit.as_str())]).commit()?;
            return Ok(Pushed::Accepted);
        };
        // A failed push may still have arrived, and only the remote knows.
        let [tip] = self.fetch([branch])?;
        Ok(match tip {
            Some(tip) if self.repo.is_ancestor(commit, &tip)? => Pushed::Accepted,
            tip if tip.as_ref() != expected => Pushed::LostRace,
            _ => Pushed::Refused(words),
        })
    }

    /// Git's output; or its last words, if it failed.
    fn talk(&self, git: Git, silence_limit: Duration) -> Result<Result<String, String>> {
        const KEPT: usize = 64 * 1024;
        let (mut said, last_heard) = (Vec::new(), Cell::new(Instant::now()));
        let mut command = git.env("GCM_INTERACTIVE", "never").env("SSH_ASKPASS_REQUIRE", "never").into_command();
        command.env("GIT_ASKPASS", std::env::var_os("GIT_ASKPASS").unwrap_or_default()).env_remove("LAND_OVERRIDE");
        let watch = Watch {
            timeout: None,
            clock_paused: &|| false,
            should_stop: &|| (self.should_stop)() || last_heard.get().elapsed() > silence_limit,
            output: &mut |bytes| {
                last_heard.set(Instant::now());
                said.extend_from_slice(bytes);
                said.drain(..said.len().saturating_sub(KEPT));
                Ok(())
            },
        };
        let ending = Group::start(None)?.run(command, watch)?;
        let said = String::from_utf8_lossy(&said);
        Ok(match ending {
            Ending::Exited(status) if status.success() => Ok(said.into_owned()),
            Ending::Exited(status) => {
                Err(Some(without_progress(&said)).filter(|words| !words.is_empty()).unwrap_or(describe(status)))
            }
            Ending::CannotStart(cause) => Err(format!("cannot start git: {cause}")),
            Ending::Stopped if (self.should_stop)() => return Err(crate::train::interrupted()),
            Ending::Stopped | Ending::TimedOut(_) => Err(format!("no answer for {} s", silence_limit.as_secs())),
        })
    }

    fn unreachable(&self, words: &str) -> Error {
        let hint = format!("make `git fetch {}` work without a prompt", quote(self.name));
        Error::refused("remote_unreachable", format!("cannot reach the remote {}: {words}", self.name), hint)
    }
}

fn seen_ref(branch: &str) -> String {
    format!("refs/land/remote/{}", crate::text::sha256_hex(branch))
}

fn without_progress(said: &str) -> String {
    const PROGRESS: [&str; 4] = ["Enumerating objects", "Delta compression", "Total ", "remote: Total "];
    let is_progress = |line: &str| line.contains("% (") || PROGRESS.iter().any(|start| line.starts_with(start));
    let lines: Vec<&str> =
        said.lines().map(str::trim_end).filter(|line| !line.is_empty() && !is_progress(line)).collect();
    shorten(&lines[lines.len().saturating_sub(30)..].join("\n"), 4000)
}
