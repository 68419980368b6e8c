//! Watches the user's merge drivers. Git says neither that one ran nor how it ended, so each is
//! wrapped in a few lines of shell that keep its input and its result.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use crate::error::{DriverFailure, Error, GitError, IoContext, Result};
use crate::folder;
use crate::git::command::Git;
use crate::git::{Fault, Repo};
use crate::text::{quote, shorten};

/// What a driver did that the author of the merged change would not expect.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Remark {
    pub driver: String,
    pub file: String,
    /// The file is as it was, and lacks the change.
    pub dropped_the_change: bool,
    pub words: String,
}

struct Driver {
    name: String,
    /// `None` if the configuration names the driver and gives it no command.
    command: Option<String>,
}

pub(super) struct Drivers(Vec<Driver>);

impl Drivers {
    pub(super) fn configured(repo: &Repo) -> Result<Self> {
        let settings = repo.git().args(["config", "-z", "--get-regexp", r"^merge\..*\.(driver|name)$"]).ask()?;
        let mut commands = BTreeMap::new();
        for setting in settings.map(|output| output.records()).unwrap_or_default() {
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, ""));
            let Some((name, field)) = key.strip_prefix("merge.").and_then(|key| key.rsplit_once('.')) else { continue };
            let command = commands.entry(name.to_owned()).or_insert(None);
            if field == "driver" {
                *command = Some(value.to_owned());
            }
        }
        Ok(Self(commands.into_iter().map(|(name, command)| Driver { name, command }).collect()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Makes each call of a driver leave a folder in `records`. To git, every failure is then a conflict.
    /// A call that cannot be recorded ends git, which counts as a fault of the machine.
    pub(super) fn watched(&self, mut git: Git, records: &Path) -> Git {
        // Git replaces `%O` and its kin in the whole line.
        let records = quote(&records.to_string_lossy()).replace('%', "%%");
        for (number, Driver { name, command }) in self.0.iter().enumerate() {
            let command = command.as_deref().unwrap_or("exit 127");
            git = git.config(&format!(
                r#"merge.{name}.driver=land_call=$(mktemp -d {records}/{number}.XXXXXX) || kill -KILL $PPID
printf %%s %P >"$land_call/file" && cp %O "$land_call/base" && cp %A "$land_call/ours" &&
    cp %B "$land_call/theirs" || kill -KILL $PPID
( :; {command}
) >"$land_call/said" 2>&1
land_status=$?
cp %A "$land_call/result" && echo $land_status >"$land_call/status" && test $land_status = 0"#
            ));
        }
        git
    }

    /// Reads what `watched` has left.
    pub(super) fn remarks(&self, repo: &Repo, records: &Path) -> Result<Vec<Remark>, Fault> {
        let mut remarks = Vec::new();
        for call in folder::entries_of(records) {
            if let Some(driver) = self.driver_of(&call) {
                remarks.extend(driver.remark_on(repo, &call)?);
            }
        }
        remarks.sort_by(|one, other| one.file.cmp(&other.file));
        Ok(remarks)
    }

    /// Names the driver that was still running when a merge ran over `limit`, if one was.
    pub(super) fn overrun(&self, records: &Path, limit: Duration) -> Option<Error> {
        let call = folder::entries_of(records).into_iter().find(|call| !call.join("status").exists())?;
        let driver = self.driver_of(&call)?;
        Some(Error::Git(GitError::MergeDriverFailed {
            name: driver.name.clone(),
            command: driver.command.clone().unwrap_or_default(),
            file: String::from_utf8_lossy(&std::fs::read(call.join("file")).ok()?).into_owned(),
            failure: DriverFailure::TimedOut(limit),
            output: None,
        }))
    }

    fn driver_of(&self, call: &Path) -> Option<&Driver> {
        self.0.get(call.file_stem()?.to_str()?.parse::<usize>().ok()?)
    }
}

impl Driver {
    fn remark_on(&self, repo: &Repo, call: &Path) -> Result<Option<Remark>, Fault> {
        let read = |name: &str| std::fs::read(call.join(name)).doing("read", call.join(name));
        let text = |name: &str| read(name).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let file = text("file")?;
        let driver = format!("the merge driver {:?} (`{}`)", self.name, self.command.as_deref().unwrap_or_default());
        let output = Some(shorten(text("said")?.trim(), 600)).filter(|words| !words.is_empty());
        let said = output.as_ref().map(|words| format!(": {words}")).unwrap_or_default();
        let failed = |failure| {
            Fault::Driver(Error::Git(GitError::MergeDriverFailed {
                name: self.name.clone(),
                command: self.command.clone().unwrap_or_default(),
                file: file.clone(),
                failure,
                output: output.clone(),
            }))
        };
        let remark = |dropped_the_change, what: String| {
            Ok(Some(Remark {
                driver: self.name.clone(),
                file: file.clone(),
                dropped_the_change,
                words: format!("{driver} {what}"),
            }))
        };
        // A shell gives 126 and 127 for a command that it cannot start, and 128 and more for a signal.
        match text("status").ok().and_then(|status| status.trim().parse::<u8>().ok()) {
            Some(0) => {}
            Some(126 | 127) => return Err(failed(DriverFailure::CouldNotStart)),
            Some(129..=192) | None => return Err(failed(DriverFailure::Killed)),
            Some(status) => return remark(false, format!("exited with status {status} for {file}{said}")),
        }

        let result = read("result")?;
        let has_change_of = |side| Ok::<_, Error>(merge_text(repo, call, "result", side)?.as_ref() == Some(&result));
        if result == read("ours")? && !has_change_of("theirs")? {
            return remark(true, format!("dropped its change to {file}"));
        }
        if result == read("theirs")? && !has_change_of("ours")? {
            return remark(false, format!("dropped staging's change to {file}"));
        }
        if merge_text(repo, call, "ours", "theirs")?.is_some_and(|plain| plain != result) {
            return remark(false, format!("did not keep both changes to {file} as they were written"));
        }
        Ok(None)
    }
}

/// Git's own merge of two of a call's files. `None` if they conflict, or are not text.
fn merge_text(repo: &Repo, call: &Path, one: &str, other: &str) -> Result<Option<Vec<u8>>> {
    let files = [one, "base", other].map(|name| call.join(name));
    let output = repo.git().args(["merge-file", "--stdout", "--quiet"]).args(files).output()?;
    match output.status.code() {
        Some(0) => Ok(Some(output.stdout)),
        Some(_) => Ok(None),
        None => Err(crate::git::command::failure("merge-file", &output)),
    }
}
