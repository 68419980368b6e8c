//! mergetrain, the queue that `land` is measured beside.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{Run, Sandbox};

const PACKAGE: &str = "mergetrain==3.7.1";

/// An installation in a temporary folder.
pub struct Mergetrain {
    venv: TempDir,
}

impl Mergetrain {
    pub fn install() -> Result<Self> {
        let venv = tempfile::Builder::new().prefix("land-bench-venv-").tempdir()?;
        Command::new("python3").args(["-m", "venv"]).arg(venv.path()).run().context("mergetrain needs python3-venv")?;
        Command::new(venv.path().join("bin/pip")).args(["install", "--quiet", PACKAGE]).run()?;
        Ok(Self { venv })
    }

    pub fn program(&self) -> PathBuf {
        self.venv.path().join("bin/mergetrain")
    }

    /// Lands what it can of the branches on `origin/main`. It needs `Sandbox::add_origin_and_worktrees`.
    pub fn drain(&self, sandbox: &Sandbox, branches: &[String]) -> Result<()> {
        let mergetrain = || sandbox.command(self.program());
        for branch in branches {
            mergetrain().args(["enqueue", "--task", branch, "--branch", branch, "--auto"]).run()?;
        }
        // It exits 1 when it has rejected a branch, so its words tell whether it is done.
        for _ in branches {
            let said = mergetrain().args(["daemon", "--once"]).output()?;
            let words = String::from_utf8_lossy(&said.stdout);
            ensure!(words.contains("daemon"), "mergetrain failed: {}", String::from_utf8_lossy(&said.stderr));
            if words.contains("no auto-approved") || words.contains(&format!("processing {} ", branches.len())) {
                break;
            }
        }
        sandbox.git(["fetch", "--quiet", "origin"]).run().map(drop)
    }
}
