//! `--target`.

use std::process::ExitCode;

use clap::Args;

use super::invocation::{Invocation, Render};
use crate::error::Result;
use crate::ops::Caller;

// For a command about a branch. Clap would take a doc comment for the command's own.
#[derive(Args)]
pub struct TargetOfBranch {
    /// The main branch that it is meant for [default: that of its worktree, else the one it was cut from]
    #[arg(long, value_name = "BRANCH")]
    pub target: Option<String>,
}

// For a command about a whole target.
#[derive(Args)]
pub struct WholeTarget {
    /// The main branch of one of the policy's [[targets]] [default: main]
    #[arg(long, value_name = "BRANCH")]
    pub target: Option<String>,
}

impl Invocation {
    /// Like `perform`, with the caller at the target that it names, if it names one.
    pub fn perform_at<R: Render>(
        &self,
        target: Option<&str>,
        operation: impl FnOnce(&Caller) -> Result<R>,
    ) -> ExitCode {
        match self.open().and_then(|caller| caller.naming_target(target)) {
            Ok(caller) => self.finish(Some(&caller), operation(&caller)),
            Err(error) => self.fail(error),
        }
    }
}
