//! The one error type. Its kind decides the exit status.

use std::fmt;
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The machine or `land` itself failed.
    Internal,
    /// Wrong usage or configuration.
    Usage,
    /// Coordination said no.
    Refused,
    /// Not done yet.
    Pending,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: ErrorKind,
    /// A stable snake_case word.
    pub code: &'static str,
    pub message: String,
    /// What to run next.
    pub hint: String,
}

impl Error {
    fn new(kind: ErrorKind, code: &'static str, message: String, hint: String) -> Self {
        Self { kind, code, message, hint }
    }

    pub fn internal(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, code, message.into(), "land doctor".into())
    }

    pub fn usage(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, code, message.into(), hint.into())
    }

    pub fn refused(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Refused, code, message.into(), hint.into())
    }

    pub fn pending(code: &'static str, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorKind::Pending, code, message.into(), hint.into())
    }

    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = hint.into();
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// Turns an I/O failure into an error that says what was being done, and to which file.
pub trait IoContext<T> {
    fn doing(self, action: &str, path: impl AsRef<Path>) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn doing(self, action: &str, path: impl AsRef<Path>) -> Result<T> {
        self.map_err(|cause| {
            let message = format!("cannot {action} {}: {cause}", path.as_ref().display());
            match cause.kind() {
                std::io::ErrorKind::StorageFull | std::io::ErrorKind::QuotaExceeded => disk_full(message),
                std::io::ErrorKind::ReadOnlyFilesystem | std::io::ErrorKind::PermissionDenied => {
                    Error::internal("not_writable", message)
                }
                _ => Error::internal("io", message),
            }
        })
    }
}

pub(crate) fn disk_full(message: String) -> Error {
    Error::internal("disk_full", message).with_hint("free some disk space, then run: land run")
}
