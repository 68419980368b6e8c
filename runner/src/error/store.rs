//! Failures of the state.

use std::sync::Arc;

use rusqlite::ErrorCode;

use super::Error;

/// The SQLite file that holds the state cannot be used.
#[derive(Debug, Clone, thiserror::Error)]
pub enum StoreError {
    #[error("another process has kept the state locked for too long")]
    Busy {
        #[source]
        cause: Arc<rusqlite::Error>,
    },
    #[error("cannot write the state: the disk is full")]
    DiskFull {
        #[source]
        cause: Arc<rusqlite::Error>,
    },
    #[error("cannot write the state: {cause}")]
    NotWritable {
        #[source]
        cause: Arc<rusqlite::Error>,
    },
    #[error("the state is damaged: {cause}")]
    Damaged {
        #[source]
        cause: Arc<rusqlite::Error>,
    },
    #[error("cannot use the state: {cause}")]
    Failed {
        #[source]
        cause: Arc<rusqlite::Error>,
    },
    #[error("the state was written by a newer land (format {version}; this one reads up to {known})")]
    TooNew { version: u32, known: usize },
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Self {
        let cause = Arc::new(cause);
        Self::Store(match cause.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => StoreError::Busy { cause },
            Some(ErrorCode::DiskFull) => StoreError::DiskFull { cause },
            Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
                StoreError::NotWritable { cause }
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => StoreError::Damaged { cause },
            _ => StoreError::Failed { cause },
        })
    }
}
