//! Failures of the policy.

use std::path::PathBuf;

use land_core::name::BranchName;

use super::Error;
use crate::text::some_of;

/// The policy cannot be read, or nothing could land under it.
#[derive(Debug, Clone, thiserror::Error)]
pub enum ConfigError {
    #[error("land is not set up here: {main} has no .land.toml")]
    NotSetUp { main: BranchName },
    #[error(".land.toml has no gate, and without one nothing lands")]
    NoGate,
    #[error("this repository has no commits yet")]
    NoCommits,
    #[error("cannot tell which branch is main")]
    MainUnknown,
    #[error("the main branch, {main}, does not exist or has no commits")]
    MainMissing { main: BranchName },
    #[error("the main branch, {main}, does not exist or has no commits")]
    NamedMainMissing { main: BranchName, named_on: BranchName, override_file: PathBuf },
    #[error("{name:?} is no target here; the policy has {}", some_of(.known))]
    UnknownTarget { name: String, known: Vec<BranchName> },
    /// `remote` is one that has the branch.
    #[error("the target {main} has no branch of that name in this clone")]
    TargetMissing { main: BranchName, remote: Option<String> },
    #[error("{main} is no longer among the [[targets]] of .land.toml")]
    TargetRemoved { main: BranchName },
    #[error("{flaw}")]
    Invalid {
        #[source]
        flaw: Box<PolicyFlaw>,
        place: PolicyPlace,
    },
}

/// What is wrong with a policy. `origin` names its file.
#[derive(Debug, Clone, thiserror::Error)]
pub enum PolicyFlaw {
    #[error("{origin} {reason}")]
    NotText { origin: String, reason: &'static str },
    #[error("{origin}, line {line}: {complaint}\n    {written}")]
    BadLine { origin: String, line: usize, complaint: String, written: String },
    #[error("{origin}: {complaint}")]
    BadKeys { origin: String, complaint: String },
    #[error("{origin}: `main` is {main:?}, and there is no such branch")]
    UnknownMain { origin: String, main: String },
    #[error("{origin}: `remote` is {remote:?}, and git knows no such remote")]
    UnknownRemote { origin: String, remote: String },
}

/// Where a flawed policy comes from, which decides how to correct it.
#[derive(Debug, Clone)]
pub enum PolicyPlace {
    /// A file that is not in force.
    Elsewhere,
    /// A file in force that is not committed yet.
    Uncommitted,
    /// This machine's overrides.
    OverrideFile,
    /// The file on main.
    Committed { main: BranchName, override_file: PathBuf },
    /// The file on main together with this machine's overrides.
    Overridden { main: BranchName },
}

impl PolicyFlaw {
    /// The name of the flawed file.
    pub fn origin(&self) -> &str {
        match self {
            Self::NotText { origin, .. }
            | Self::BadLine { origin, .. }
            | Self::BadKeys { origin, .. }
            | Self::UnknownMain { origin, .. }
            | Self::UnknownRemote { origin, .. } => origin,
        }
    }

    /// The error for this flaw in a policy that comes from `place`.
    pub fn at(self, place: PolicyPlace) -> Error {
        ConfigError::Invalid { flaw: Box::new(self), place }.into()
    }
}

impl From<PolicyFlaw> for Error {
    fn from(flaw: PolicyFlaw) -> Self {
        flaw.at(PolicyPlace::Elsewhere)
    }
}
