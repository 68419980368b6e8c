//! Whose doing a failed merge or commit is.

use crate::error::{Error, GitError};

/// Why a merge or a commit failed: because of its input, a merge driver, or the machine.
#[derive(Debug)]
pub enum Fault {
    /// Git can do the like with other input, and fails on this. In words for its author.
    Input(String),
    /// A merge driver could not run. Merges that need none are not affected.
    Driver(Error),
    Machine(Error),
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self::Machine(error)
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Input(explanation) => GitError::BadInput { explanation }.into(),
            Fault::Driver(error) | Fault::Machine(error) => error,
        }
    }
}
