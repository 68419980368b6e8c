//! Numbered migrations. A released one is never edited; add the next.

use rusqlite::Connection;

use crate::error::{Error, Result, StoreError};

const MIGRATIONS: &[&str] = &[
    include_str!("migrations/0001_queue.sql"),
    include_str!("migrations/0002_coordination.sql"),
    include_str!("migrations/0003_targets_and_rewrites.sql"),
    include_str!("migrations/0004_test_results.sql"),
    include_str!("migrations/0005_repairs.sql"),
    include_str!("migrations/0006_overnight.sql"),
    include_str!("migrations/0007_pull_requests.sql"),
    include_str!("migrations/0008_further_targets.sql"),
];

/// The migrations that this database still needs. One from a newer `land` is refused.
pub(super) fn outstanding(connection: &Connection) -> Result<&'static [&'static str]> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    MIGRATIONS.get(version as usize..).ok_or_else(|| {
        let known = MIGRATIONS.len();
        Error::from(StoreError::TooNew { version, known })
    })
}

/// Call it inside a write transaction.
pub(super) fn apply(connection: &Connection) -> Result<()> {
    for migration in outstanding(connection)? {
        connection.execute_batch(migration)?;
    }
    Ok(connection.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?)
}
