//! What stays of a run's test results. They are files among the logs, so that the store stays small.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{IoContext, Result};
use crate::folder::entries_of;
use crate::gate::job::{Job, Report};
use crate::git::Repo;
use crate::model::{FailedTest, GateDigest, Run, TestResults, TreeId};
use crate::text::sha256_hex;

/// Of the results of passed checks, the newest stay, up to these limits.
const MOST_FILES: usize = 500;
const MOST_BYTES: u64 = 256 << 20;

/// Keeps the failed tests of a red run, and all the tests of each check that passed.
pub(in crate::gate) fn keep(repo: &Repo, run: &Run, job: &Job, report: &Report) -> Result<()> {
    for check in &job.checks {
        let Some(results) = report.tests_of(&check.name) else { continue };
        if report.passed.contains(&check.name) {
            save_json(&path_of_pass(repo, &job.tree, &job.digest, &check.name), results)?;
            remove_oldest(&passes_dir(repo));
        } else if results.failed().next().is_some() {
            save_json(&path_of_failures(run), &check.failed_tests(results))?;
        }
    }
    Ok(())
}

/// The first of the tests that failed in a red run, whole or a probe. It is empty if the check has no report.
pub fn failed_tests_of(run: &Run) -> Vec<FailedTest> {
    load_json(&path_of_failures(run)).unwrap_or_default()
}

/// What a check reported when it last passed on this tree, if that was lately.
pub(crate) fn tests_of_pass(repo: &Repo, tree: &TreeId, digest: &GateDigest, check: &str) -> Option<TestResults> {
    load_json(&path_of_pass(repo, tree, digest, check))
}

fn path_of_failures(run: &Run) -> PathBuf {
    run.log.with_extension("failed.json")
}

fn passes_dir(repo: &Repo) -> PathBuf {
    repo.logs_dir().join("tests")
}

fn path_of_pass(repo: &Repo, tree: &TreeId, digest: &GateDigest, check: &str) -> PathBuf {
    passes_dir(repo).join(format!("{}.json", sha256_hex(format!("{tree} {digest} {check}"))))
}

fn remove_oldest(folder: &Path) {
    let mut files =
        Vec::from_iter(entries_of(folder).into_iter().filter_map(|path| Some((path.metadata().ok()?, path))));
    files.sort_by_key(|(file, _)| Reverse(file.modified().ok()));
    let mut bytes = 0;
    for (position, (file, path)) in files.iter().enumerate() {
        bytes += file.len();
        if position >= MOST_FILES || bytes > MOST_BYTES {
            let _ = fs::remove_file(path);
        }
    }
}

/// A reader finds the old file or the new one, and never a part.
pub(crate) fn save_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    let draft = folder.join(crate::text::unique_name());
    let write = || {
        fs::create_dir_all(folder)?;
        let mut writer = BufWriter::new(File::create(&draft)?);
        serde_json::to_writer(&mut writer, value)?;
        writer.flush()?;
        fs::rename(&draft, path)
    };
    write().inspect_err(|_| drop(fs::remove_file(&draft))).doing("write", path)
}

/// `None` if the file is gone or damaged.
pub(crate) fn load_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}
