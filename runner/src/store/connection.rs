//! Opening the database, transactions, and SQLite's failures in plain words.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params_from_iter};
use serde::de::DeserializeOwned;

use super::migrations;
use super::values::{Column, Params, Row};
use crate::error::{Error, IoContext, Result};
use crate::model::TargetId;

/// How long a command waits for another's write.
const PATIENCE: Duration = Duration::from_secs(30);
/// Time enough for the writes of a busy queue, but not for one whose process is stopped.
const BRIEF_PATIENCE: Duration = Duration::from_millis(500);
/// Every process that opens the database alone reads the whole write-ahead log first.
const LARGEST_IDLE_LOG: u64 = 256 * 1024;

/// Reads the state. It sees the entries, runs, moves, lease and pause of one target.
pub struct Queries {
    /// The views of several targets share it.
    pub(super) connection: Rc<Connection>,
    pub(super) target: TargetId,
}

/// An open database. It reads through [`Queries`], and writes in a [`Tx`].
pub struct Store(Queries);

/// An open write transaction.
pub struct Tx<'a>(&'a Queries);

impl Deref for Store {
    type Target = Queries;

    fn deref(&self) -> &Queries {
        &self.0
    }
}

impl Deref for Tx<'_> {
    type Target = Queries;

    fn deref(&self) -> &Queries {
        self.0
    }
}

/// SQLite starts its log afresh only on a write after a checkpoint, which a command that opens it alone never makes.
impl Drop for Store {
    fn drop(&mut self) {
        let log_size = || std::fs::metadata(format!("{}-wal", self.connection.path()?)).ok().map(|log| log.len());
        let is_last = Rc::strong_count(&self.connection) == 1;
        if is_last && self.connection.total_changes() > 0 && log_size().is_some_and(|size| size > LARGEST_IDLE_LOG) {
            self.checkpoint();
        }
    }
}

impl Store {
    /// Opens the database for the default target, and creates or migrates it if need be.
    pub fn open(path: &Path) -> Result<Self> {
        Self::open_within(path, PATIENCE)
    }

    /// Like `open`, for callers that would rather fail than wait for a lock.
    pub fn open_within(path: &Path, patience: Duration) -> Result<Self> {
        let folder = path.parent().unwrap_or(path);
        std::fs::create_dir_all(folder).doing("create", folder)?;
        let started = Instant::now();
        loop {
            match Self::connect(path, patience) {
                // The switch to WAL does not honour the busy time-out.
                Err(error) if error.is_store_busy() && started.elapsed() < patience => {
                    std::thread::sleep(Duration::from_millis(fastrand::u64(1..20)));
                }
                Err(error) if error.is_malfunction() => {
                    return Err(Error::OpeningState { path: path.to_path_buf(), source: Box::new(error) });
                }
                opened => return opened,
            }
        }
    }

    fn connect(path: &Path, patience: Duration) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(patience)?;
        // Saves each short command two syncs, and a lock that would keep the others out meanwhile.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        connection.set_prepared_statement_cache_capacity(64);
        let is_current = migrations::outstanding(&connection)?.is_empty();
        connection.pragma_update(None, "synchronous", "FULL")?;
        // On macOS a plain sync stops at the drive's cache.
        connection.pragma_update(None, "fullfsync", true)?;
        connection.pragma_update(None, "journal_size_limit", 0)?;
        let store = Self(Queries { connection: Rc::new(connection), target: TargetId::DEFAULT });
        if !is_current {
            store.connection.pragma_update(None, "journal_mode", "WAL")?;
            store.write(|tx| migrations::apply(&tx.connection))?;
        }
        Ok(store)
    }

    /// The same database, as another target sees it.
    #[must_use]
    pub fn for_target(&self, target: TargetId) -> Self {
        Self(self.0.for_target(target))
    }

    /// Runs `change` in one transaction, which is on disk when this returns.
    pub fn write<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<T> {
        self.write_unless_refused(change)
    }

    /// Like `write`, for a change that may fail with an error of the caller's own. Nothing is written then.
    pub fn write_unless_refused<T, E: From<Error>>(
        &self,
        change: impl FnOnce(&Tx<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        // Immediate, because a transaction that reads first cannot wait for the lock later.
        let transaction =
            Transaction::new_unchecked(&self.connection, TransactionBehavior::Immediate).map_err(Error::from)?;
        let value = change(&Tx(&self.0))?;
        transaction.commit().map_err(Error::from)?;
        Ok(value)
    }

    /// Like `write`, for upkeep that a later command can do as well: `None` if the state is
    /// locked for long, or cannot be written from here.
    pub fn write_if_free<T>(&self, change: impl FnOnce(&Tx<'_>) -> Result<T>) -> Result<Option<T>> {
        let usual = Duration::from_millis(self.value::<u32>("PRAGMA busy_timeout", ())?.into());
        self.connection.busy_timeout(usual.min(BRIEF_PATIENCE))?;
        let written = self.write(change);
        self.connection.busy_timeout(usual)?;
        match written {
            Err(error) if error.is_store_busy() || error.is_access_denied() || error.is_disk_full() => Ok(None),
            other => other.map(Some),
        }
    }

    /// Runs `look` on one unchanging view of the state.
    pub fn read<T>(&self, look: impl FnOnce(&Queries) -> Result<T>) -> Result<T> {
        let _snapshot = Transaction::new_unchecked(&self.connection, TransactionBehavior::Deferred)?;
        look(&self.0)
    }

    pub(crate) fn can_write_within(&self, limit: Duration) -> Result<bool> {
        self.connection.busy_timeout(limit)?;
        let attempt = self.write(|_| Ok(()));
        self.connection.busy_timeout(PATIENCE)?;
        match attempt {
            Err(error) if error.is_store_busy() => Ok(false),
            other => other.map(|()| true),
        }
    }

    /// Moves the write-ahead log into the main file, if nobody is in the way.
    pub fn checkpoint(&self) {
        let _ = self.connection.busy_timeout(Duration::ZERO);
        let _ = self.connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
        let _ = self.connection.busy_timeout(PATIENCE);
    }

    /// What SQLite finds wrong with the file.
    pub fn integrity_problems(&self) -> Result<Vec<String>> {
        let findings: Vec<String> = self.all("PRAGMA integrity_check(5)", (), |row| row.get(0))?;
        Ok(findings.into_iter().filter(|finding| finding != "ok").collect())
    }
}

type Reader<T> = fn(&Row<'_>) -> rusqlite::Result<T>;

impl Queries {
    /// The target that the queries are about.
    pub fn target(&self) -> TargetId {
        self.target
    }

    /// The same view of the state, as another target sees it.
    #[must_use]
    pub fn for_target(&self, target: TargetId) -> Self {
        Self { connection: Rc::clone(&self.connection), target }
    }

    /// Every row of a query.
    pub fn all<T>(&self, sql: &str, params: impl Params, read: Reader<T>) -> Result<Vec<T>> {
        Ok(self
            .connection
            .prepare_cached(sql)?
            .query_map(params_from_iter(params.values()), |row| read(&Row(row)))?
            .collect::<rusqlite::Result<_>>()?)
    }

    /// The first row of a query, if it has one.
    pub fn first<T>(&self, sql: &str, params: impl Params, read: Reader<T>) -> Result<Option<T>> {
        Ok(self
            .connection
            .prepare_cached(sql)?
            .query_row(params_from_iter(params.values()), |row| read(&Row(row)))
            .optional()?)
    }

    /// The one row of a query that always has a row.
    pub(super) fn one<T>(&self, sql: &str, params: impl Params, read: Reader<T>) -> Result<T> {
        Ok(self.first(sql, params, read)?.ok_or(rusqlite::Error::QueryReturnedNoRows)?)
    }

    /// The one value of a query that always has a row.
    pub fn value<T: Column>(&self, sql: &str, params: impl Params) -> Result<T> {
        Ok(self.connection.prepare_cached(sql)?.query_row(params_from_iter(params.values()), |row| Row(row).get(0))?)
    }
}

impl Tx<'_> {
    /// Makes a change in another target, as part of this transaction.
    pub fn in_target<T>(&self, target: TargetId, change: impl FnOnce(&Tx<'_>) -> T) -> T {
        change(&Tx(&self.0.for_target(target)))
    }

    /// Runs a statement, and gives the number of rows that it changed.
    pub fn execute(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(sql)?.execute(params_from_iter(params.values()))?)
    }
}

/// A list or a map, as the text that a column holds.
pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).to_string()
}

/// Reads a column that holds JSON.
pub fn from_json<T: DeserializeOwned>(row: &Row<'_>, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<String>(column)?)
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, cause.into()))
}

pub(super) fn path_in(row: &Row<'_>, column: &str) -> rusqlite::Result<Option<PathBuf>> {
    Ok(row.get::<Option<String>>(column)?.map(PathBuf::from))
}
