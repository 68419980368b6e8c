//! Makes branches by undoing a project's past commits.
//!
//! A good branch undoes a whole commit. A bad one leaves the commit's tests in place, so that a real regression test
//! fails. The good ones pass alone and all together, and no two branches conflict.

use std::path::Path;

use anyhow::{Result, ensure};

use super::Options;
use crate::support::{Run, Sandbox};

const COMMITS_SEARCHED: &str = "900";

pub(super) fn is_bad(branch: &str) -> bool {
    branch.starts_with("bad-")
}

/// The names of the backlog's branches, which are all on the same parent.
pub(super) fn find_or_make(land: &Path, options: &Options) -> Result<Vec<String>> {
    let sandbox = Sandbox::new(land)?;
    let list = || -> Result<Vec<String>> {
        let names = ["for-each-ref", "--format=%(refname:short)", "refs/heads/good-*", "refs/heads/bad-*"];
        Ok(sandbox.git(names).current_dir(&options.repo).run()?.lines().map(str::to_owned).collect())
    };
    if list()?.is_empty() {
        let repo = options.repo.canonicalize()?;
        sandbox.git(["clone", "--quiet"]).arg(&repo).arg(".").run()?;
        Maker { sandbox: &sandbox, options }.make()?;
        sandbox.git(["push", "--quiet", "origin", "refs/heads/good-*", "refs/heads/bad-*"]).run()?;
    }
    list()
}

struct Maker<'a> {
    sandbox: &'a Sandbox,
    options: &'a Options,
}

impl Maker<'_> {
    fn make(&self) -> Result<()> {
        let Options { good: good_wanted, bad: bad_wanted, test_files, .. } = self.options;
        let all_but_tests: Vec<String> = test_files.iter().map(|files| format!(":!{files}")).collect();
        let base = self.sandbox.git(["rev-parse", "HEAD"]).run()?;
        ensure!(self.passes(), "the tests fail on the clone's HEAD");
        let (mut all_together, mut good_together) = (base.clone(), base.clone());
        let (mut good, mut bad) = (0, 0);
        for commit in self
            .sandbox
            .git(["rev-list", "--no-merges", "--min-parents=1", "-n", COMMITS_SEARCHED, "HEAD"])
            .run()?
            .lines()
        {
            let has_tests = !self.patch_that_undoes(commit, test_files)?.is_empty();
            // Commits with tests are the rarer kind, so the bad branches are allowed to run a little ahead.
            let is_bad = has_tests && bad < *bad_wanted && bad * good_wanted <= (good + 2) * bad_wanted + good_wanted;
            if !is_bad && good == *good_wanted {
                continue;
            }
            let patch = self.patch_that_undoes(commit, if is_bad { &all_but_tests } else { &[] })?;
            let Some(with_all) = self.commit_on(&all_together, &patch)? else { continue };
            let Some(head) = self.commit_on(&base, &patch)? else { continue };
            if self.sandbox.git(["merge-tree", "--write-tree", &all_together, &head]).run().is_err() {
                continue;
            }
            if self.passes() == is_bad {
                continue;
            }
            let name = if is_bad {
                bad += 1;
                format!("bad-{bad}")
            } else {
                let Some(with_good) = self.commit_on(&good_together, &patch)?.filter(|_| self.passes()) else {
                    continue;
                };
                good_together = with_good;
                good += 1;
                format!("good-{good}")
            };
            all_together = with_all;
            self.sandbox.git(["branch", &name, &head]).run()?;
            eprintln!("{name} undoes {commit}");
            if (good, bad) == (*good_wanted, *bad_wanted) {
                break;
            }
        }
        ensure!(good > 0 && bad > 0, "the history gave {good} good branches and {bad} bad ones");
        Ok(())
    }

    fn patch_that_undoes(&self, commit: &str, paths: &[String]) -> Result<Vec<u8>> {
        Ok(self.sandbox.git(["diff", commit, &format!("{commit}^"), "--"]).args(paths).output()?.stdout)
    }

    /// Commits the patch on `parent`, and leaves that checked out. It gives `None` if the patch does not apply.
    fn commit_on(&self, parent: &str, patch: &[u8]) -> Result<Option<String>> {
        self.sandbox.git(["checkout", "--quiet", "--force", "--detach", parent]).run()?;
        if self.sandbox.git(["apply", "--index"]).run_with(patch).is_err() {
            return Ok(None);
        }
        self.sandbox.git(["commit", "--quiet", "--message", "Undo a past change"]).run()?;
        self.sandbox.git(["rev-parse", "HEAD"]).run().map(Some)
    }

    fn passes(&self) -> bool {
        self.sandbox.command("sh").args(["-c", &self.options.test]).run().is_ok()
    }
}
