//! The line of agents that wait for claims.

use serde::Serialize;
use serde::de::DeserializeOwned;

use land_runner::Result;
use land_runner::store::{Queries, Tx, from_json, to_json};

/// The store keeps the scopes, `S`, without looking into them.
#[derive(Debug, Clone)]
pub struct Waiter<S> {
    pub id: i64,
    pub agent: String,
    pub branch: Option<String>,
    pub intent: String,
    pub scopes: S,
}

/// In order of arrival, whether or not their processes live.
pub fn waiters<S: DeserializeOwned>(store: &Queries) -> Result<Vec<Waiter<S>>> {
    store.all("SELECT * FROM claim_waiters ORDER BY id", (), |row| {
        Ok(Waiter {
            id: row.get("id")?,
            agent: row.get("agent")?,
            branch: row.get("branch")?,
            intent: row.get("intent")?,
            scopes: from_json(row, "scopes")?,
        })
    })
}

pub fn add_waiter(
    tx: &Tx<'_>,
    agent: &str,
    branch: Option<&str>,
    intent: &str,
    scopes: &impl Serialize,
) -> Result<i64> {
    let sql = "INSERT INTO claim_waiters VALUES (NULL, ?, ?, ?, ?) RETURNING id";
    tx.value(sql, (agent, branch, intent, to_json(scopes)))
}

pub fn delete_waiter(tx: &Tx<'_>, id: i64) -> Result<()> {
    tx.execute("DELETE FROM claim_waiters WHERE id = ?", [id]).map(drop)
}
