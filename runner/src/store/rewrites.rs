//! What is needed to notice a rewrite of main, and to keep the removed commits away afterwards.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::connection::{Queries, Tx, to_json};
use crate::error::Result;
use crate::model::CommitId;

impl Queries {
    /// For each upstream, by its name, the newest tip that staging has taken in.
    pub(crate) fn tips_taken_in(&self) -> Result<HashMap<String, CommitId>> {
        let rows = self.all("SELECT upstream, tip FROM taken_in WHERE target = ?", [self.target], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })?;
        Ok(rows.into_iter().collect())
    }

    /// Those of the commits that a person has removed from main, as they are or as they landed.
    pub fn removed_among(&self, commits: &[CommitId]) -> Result<HashSet<CommitId>> {
        let sql = "SELECT commit_id FROM json_each(?) CROSS JOIN removed_commits ON commit_id = value AND target = ?";
        Ok(self.all(sql, (to_json(&commits), self.target), |row| row.get(0))?.into_iter().collect())
    }

    pub(crate) fn has_removed_commits(&self) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM removed_commits WHERE target = ?)", [self.target])
    }

    /// For each entry that has shipped, newest first: what it landed as, with each of its author's commits.
    pub(crate) fn originals_of_shipped(&self) -> Result<Vec<(CommitId, CommitId)>> {
        let sql = "SELECT landed_commit, commit_id FROM entries JOIN entry_commits ON entry = id
                   WHERE shipping = 'shipped' AND target = ? ORDER BY settled_at DESC, id DESC";
        self.all(sql, [self.target], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    /// The commits with this origin that a person has removed from main.
    pub(crate) fn removed_with_origin(&self, origin: &str) -> Result<Vec<CommitId>> {
        let sql = "SELECT commit_id FROM removed_commits WHERE origin = ? AND target = ?";
        self.all(sql, (origin, self.target), |row| row.get(0))
    }
}

impl Tx<'_> {
    /// Notes an upstream's new tip, unless somebody has noted another since `old` was read.
    pub(crate) fn note_taken_in(&self, upstream: &str, old: Option<&CommitId>, new: &CommitId) -> Result<()> {
        let sql = "INSERT INTO taken_in VALUES (?4, ?1, ?3) ON CONFLICT DO UPDATE SET tip = ?3 WHERE tip = ?2";
        self.execute(sql, (upstream, old, new, self.target)).map(drop)
    }

    pub(crate) fn replace_taken_in(&self, upstream: &str, tip: &CommitId) -> Result<()> {
        self.execute("REPLACE INTO taken_in VALUES (?, ?, ?)", (self.target, upstream, tip)).map(drop)
    }

    /// Notes commits that main has dropped, each with its origin, and with them the authors' commits that landed as those.
    pub(crate) fn note_removed(&self, commits: &BTreeMap<CommitId, String>) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO removed_commits
                   SELECT key, value, ?2 FROM json_each(?1)
                   UNION SELECT commit_id, NULL, ?2 FROM json_each(?1) CROSS JOIN entries ON landed_commit = key
                         CROSS JOIN entry_commits ON entry = entries.id WHERE landed_on <> landed_commit AND target = ?2
                   ORDER BY 2 DESC";
        self.execute(sql, (to_json(commits), self.target)).map(drop)
    }
}
