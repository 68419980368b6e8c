//! The line of agents that wait for claims.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::Result;
use crate::store::connection::{Queries, Tx, from_json, to_json};

/// The store keeps the scopes, `S`, without looking into them.
#[derive(Debug, Clone)]
pub struct Waiter<S> {
    pub id: i64,
    pub agent: String,
    pub branch: Option<String>,
    pub intent: String,
    pub scopes: S,
}

impl Queries {
    /// In order of arrival, whether or not their processes live.
    pub fn waiters<S: DeserializeOwned>(&self) -> Result<Vec<Waiter<S>>> {
        self.all("SELECT * FROM claim_waiters ORDER BY id", (), |row| {
            Ok(Waiter {
                id: row.get("id")?,
                agent: row.get("agent")?,
                branch: row.get("branch")?,
                intent: row.get("intent")?,
                scopes: from_json(row, "scopes")?,
            })
        })
    }
}

impl Tx<'_> {
    pub fn add_waiter(&self, agent: &str, branch: Option<&str>, intent: &str, scopes: &impl Serialize) -> Result<i64> {
        let sql = "INSERT INTO claim_waiters VALUES (NULL, ?, ?, ?, ?) RETURNING id";
        self.value(sql, (agent, branch, intent, to_json(scopes)))
    }

    pub fn delete_waiter(&self, id: i64) -> Result<()> {
        self.execute("DELETE FROM claim_waiters WHERE id = ?", [id]).map(drop)
    }
}
