//! Claims that have not ended. Every look-up but the full listing goes through an index.
//!
//! One action changes many claims, so the caller records its event.

use std::collections::BTreeMap;
use std::time::Duration;

use land_runner::Result;
use land_runner::clock::{Timestamp, WallClock};
use land_runner::store::{Params, Queries, Tx, from_json, to_json};

pub use crate::holder::Claim;

/// A holder is warned when a fifth of the time is left, or this many milliseconds if that is less.
const LONGEST_WARNING: i64 = 5 * 60 * 1000;

pub struct NewClaim<'a> {
    pub scope: &'a str,
    pub pattern: Option<&'a str>,
    pub anchor: &'a str,
    /// Each with its patterns.
    pub classes: &'a BTreeMap<String, Vec<String>>,
    pub agent: &'a str,
    pub worktree: &'a str,
    pub branch: Option<&'a str>,
    pub intent: &'a str,
    pub ttl: Duration,
}

/// The time to live in milliseconds, when to warn, and when it expires.
fn lifetime(ttl: Duration) -> (i64, Timestamp, Timestamp) {
    let now = Timestamp::now();
    let expires_at = now.plus(ttl);
    let millis = expires_at.0 - now.0;
    (millis, Timestamp(expires_at.0 - (millis / 5).min(LONGEST_WARNING)), expires_at)
}

fn claims_where(store: &Queries, clause: &str, params: impl Params) -> Result<Vec<Claim>> {
    store.all(&format!("SELECT * FROM claims WHERE {clause}"), params, |row| {
        Ok(Claim {
            id: row.get("id")?,
            scope: row.get("scope")?,
            classes: from_json(row, "classes")?,
            agent: row.get("agent")?,
            branch: row.get("branch")?,
            intent: row.get("intent")?,
            claimed_at: row.get("claimed_at")?,
            expires_at: row.get("expires_at")?,
            worktree: row.get("worktree")?,
            pattern: row.get("pattern")?,
            ttl: Timestamp(row.get("ttl")?).since(Timestamp(0)),
        })
    })
}

/// The unexpired ones, oldest first.
pub fn claims(store: &Queries, limit: Option<u32>) -> Result<Vec<Claim>> {
    claims_where(store, "expires_at > ? ORDER BY id LIMIT ?", (Timestamp::now(), limit.map_or(-1, i64::from)))
}

pub fn claim_count(store: &Queries) -> Result<u32> {
    store.value("SELECT count(*) FROM claims", ())
}

/// Those anchored at `anchor`, at a folder above it, or below it.
pub fn claims_around(store: &Queries, anchor: &str) -> Result<Vec<Claim>> {
    if anchor.is_empty() {
        return claims_where(store, "true ORDER BY id", ());
    }
    let above = anchor.match_indices('/').map(|(slash, _)| &anchor[..slash]).filter(|above| !above.is_empty());
    // `0` is the character after `/`.
    let mut claims = claims_where(store, "anchor >= ?1 || '/' AND anchor < ?1 || '0'", [anchor])?;
    for anchor in above.chain(["", anchor]) {
        claims.extend(claims_where(store, "anchor = ?", [anchor])?);
    }
    claims.sort_by_key(|claim| claim.id);
    Ok(claims)
}

/// Each hot class that is held, with its patterns.
pub fn held_classes(store: &Queries) -> Result<Vec<(String, Vec<String>)>> {
    let sql = "SELECT DISTINCT class, patterns FROM claim_classes";
    store.all(sql, (), |row| Ok((row.get("class")?, from_json(row, "patterns")?)))
}

pub fn claims_in_class(store: &Queries, class: &str) -> Result<Vec<Claim>> {
    claims_where(store, "id IN (SELECT claim FROM claim_classes WHERE class = ?) ORDER BY id", [class])
}

pub fn claims_of(store: &Queries, agent: &str) -> Result<Vec<Claim>> {
    claims_where(store, "agent = ? ORDER BY id", [agent])
}

pub fn claims_on_branch(store: &Queries, branch: &str) -> Result<Vec<Claim>> {
    claims_where(store, "branch = ? ORDER BY id", [branch])
}

pub fn claims_in_worktree(store: &Queries, worktree: &str) -> Result<Vec<Claim>> {
    claims_where(store, "worktree = ? ORDER BY id", [worktree])
}

/// The worktree's unexpired claims that have used up half of their time.
pub fn ageing_claims(store: &Queries, worktree: &str) -> Result<Vec<Claim>> {
    let clause = "worktree = ?1 AND expires_at - ttl / 2 <= ?2 AND expires_at > ?2";
    claims_where(store, clause, (worktree, Timestamp::now()))
}

/// Those that have expired, or whose holders are yet to be warned that they will.
pub fn due_claims(store: &Queries) -> Result<Vec<Claim>> {
    claims_where(store, "due_at <= ?", [Timestamp::now()])
}

/// Each worktree that has claims, with the time of its oldest.
pub fn claiming_worktrees(store: &Queries) -> Result<Vec<(String, Timestamp)>> {
    // Hops along the index, where GROUP BY would read all of it.
    let sql = "WITH RECURSIVE found (name) AS (
                   SELECT min(worktree) FROM claims
                   UNION ALL
                   SELECT (SELECT min(worktree) FROM claims WHERE worktree > name) FROM found WHERE name NOT NULL)
               SELECT name, (SELECT min(claimed_at) FROM claims WHERE worktree = name) FROM found
               WHERE name NOT NULL";
    store.all(sql, (), |row| Ok((row.get(0)?, row.get(1)?)))
}

pub fn watchers_of(store: &Queries, claim: i64) -> Result<Vec<String>> {
    store.all("SELECT agent FROM claim_watchers WHERE claim = ?", [claim], |row| row.get(0))
}

/// Claiming one's own scope again keeps its id.
pub fn put_claim(tx: &Tx<'_>, new: &NewClaim<'_>) -> Result<Claim> {
    let sql = "INSERT INTO claims VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12)
               ON CONFLICT (agent, scope) DO UPDATE SET pattern = ?2, anchor = ?3, classes = ?4, worktree = ?6,
               branch = ?7, intent = ?8, claimed_at = ?9, ttl = ?10, expires_at = ?11, due_at = ?12 RETURNING id";
    let NewClaim { scope, pattern, anchor, classes, agent, worktree, branch, intent, ttl } = *new;
    let (names, claimed_at) = (Vec::from_iter(classes.keys().cloned()), Timestamp::now());
    let (millis, due_at, expires_at) = lifetime(ttl);
    let json = to_json(&names);
    let id = tx.value(
        sql,
        (scope, pattern, anchor, json, agent, worktree, branch, intent, claimed_at, millis, expires_at, due_at),
    )?;
    tx.execute("DELETE FROM claim_classes WHERE claim = ?", [id])?;
    for (class, patterns) in classes {
        tx.execute("INSERT INTO claim_classes VALUES (?, ?, ?)", (class, to_json(patterns), id))?;
    }
    Ok(Claim {
        id,
        scope: scope.into(),
        classes: names,
        agent: agent.into(),
        branch: branch.map(Into::into),
        intent: intent.into(),
        claimed_at,
        expires_at,
        worktree: worktree.into(),
        pattern: pattern.map(Into::into),
        ttl,
    })
}

/// Lets it live for `ttl` from now.
pub fn prolong_claim(tx: &Tx<'_>, claim: &mut Claim, ttl: Duration) -> Result<()> {
    let (millis, due_at, expires_at) = lifetime(ttl);
    (claim.ttl, claim.expires_at) = (ttl, expires_at);
    let sql = "UPDATE claims SET ttl = ?2, due_at = ?3, expires_at = ?4 WHERE id = ?1";
    tx.execute(sql, (claim.id, millis, due_at, expires_at)).map(drop)
}

pub fn mark_warned(tx: &Tx<'_>, claim: i64) -> Result<()> {
    tx.execute("UPDATE claims SET due_at = expires_at WHERE id = ?", [claim]).map(drop)
}

pub fn move_claim_to_branch(tx: &Tx<'_>, claim: i64, branch: &str) -> Result<()> {
    tx.execute("UPDATE claims SET branch = ?2 WHERE id = ?1", (claim, branch)).map(drop)
}

pub fn delete_claim(tx: &Tx<'_>, claim: i64) -> Result<()> {
    tx.execute("DELETE FROM claims WHERE id = ?", [claim]).map(drop)
}

/// `false` if the agent was watching already, or the claim has ended.
pub fn watch_claim(tx: &Tx<'_>, claim: i64, agent: &str) -> Result<bool> {
    let sql = "INSERT OR IGNORE INTO claim_watchers SELECT id, ?2 FROM claims WHERE id = ?1";
    Ok(tx.execute(sql, (claim, agent))? > 0)
}
