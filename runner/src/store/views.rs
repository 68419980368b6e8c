//! Questions that only `status` and the dashboard ask.

use super::connection::{Queries, to_json};
use super::entries::{ENTRIES, read_entry};
use crate::error::Result;
use crate::model::{CommitId, Entry, EntryId, Run, RunId, State, TargetId};

#[derive(Debug, Clone, Default)]
pub struct EntryFilter {
    /// Only entries with a lower id.
    pub before: Option<i64>,
    pub state: Option<State>,
    pub agent: Option<String>,
    pub target: Option<TargetId>,
    pub is_settled: Option<bool>,
    /// Only entries that brought one of these commits as their last.
    pub landed_as: Option<Vec<CommitId>>,
    /// Each is an entry's id, the start of its commit, or a part of its text. The case of ASCII letters does not matter.
    pub words: Vec<String>,
    pub limit: u32,
}

/// Whether an entry fits `word.value`. Lists are searched by their texts, and not as the JSON that they are stored in.
const FITS_WORD: &str = "ltrim(word.value, '#') = CAST(entries.id AS TEXT)
    OR (length(word.value) >= 7 AND 1 IN (instr(head, word.value), instr(coalesce(landed_commit, ''), word.value)))
    OR EXISTS (
        SELECT 1 FROM json_tree(json_array(
            branch, agent, summary, detail, json(intents), json(meta), json(files), json(resolved), json(failed_tests)
        )) AS part WHERE part.type = 'text' AND part.key <> 'command' AND instr(lower(part.atom), lower(word.value))
    )";

impl Queries {
    /// The entries of all targets that the filter selects, newest first.
    pub fn page_of_entries(&self, filter: &EntryFilter) -> Result<Vec<Entry>> {
        let sql = format!(
            "{ENTRIES} WHERE id < ?1 AND (?2 IS NULL OR state = ?2) AND (?3 IS NULL OR agent = ?3)
             AND (?4 IS NULL OR target = ?4) AND (?5 IS NULL OR (settled_at IS NOT NULL) = ?5)
             AND (?6 IS NULL OR (landed_on <> landed_commit AND landed_commit IN (SELECT value FROM json_each(?6))))
             AND NOT EXISTS (SELECT 1 FROM json_each(?7) AS word WHERE NOT ({FITS_WORD}))
             ORDER BY id DESC LIMIT ?8"
        );
        let EntryFilter { before, state, agent, target, is_settled, landed_as, words, limit } = filter;
        let (before, landed_as) = (before.unwrap_or(i64::MAX), landed_as.as_ref().map(to_json));
        self.all(&sql, (before, *state, agent, *target, *is_settled, landed_as, to_json(words), *limit), read_entry)
    }

    /// The open entries that ride behind this one, however far, and so cannot land without it.
    pub fn all_dependents_of(&self, entry: EntryId) -> Result<Vec<EntryId>> {
        let sql = "WITH RECURSIVE behind (id) AS (
                       SELECT ?1 UNION SELECT entry FROM dependencies JOIN behind ON parent = behind.id
                   )
                   SELECT id FROM behind WHERE id <> ?1 ORDER BY id";
        self.all(sql, [entry], |row| row.get(0))
    }

    /// Whether a process is still at work on this run, whatever its target.
    pub fn is_run_live(&self, id: RunId) -> Result<bool> {
        let target = self.value("SELECT target FROM runs WHERE id = ?", [id])?;
        Ok(self.for_target(target).live_runs()?.iter().any(|run| run.id == id))
    }

    /// How many runs reach back to the last `whole_runs` that are no probes, counting no further than `most`.
    pub fn count_runs_back_to(&self, whole_runs: u32, most: u32) -> Result<u32> {
        let sql = "SELECT count(*) FROM (
                       SELECT sum(purpose <> 'probe') OVER (ORDER BY id DESC) AS whole
                       FROM (SELECT id, purpose FROM runs WHERE target = ?1 ORDER BY id DESC LIMIT ?3)
                   ) WHERE whole <= ?2";
        self.value(sql, (self.target, whole_runs, most))
    }

    /// How many entries brought one of these commits as their last.
    pub fn count_landed_as(&self, commits: &[CommitId]) -> Result<u32> {
        let sql = "SELECT count(*) FROM json_each(?) CROSS JOIN entries ON landed_commit = value
                   WHERE landed_on <> landed_commit AND target = ?";
        self.value(sql, (to_json(&commits), self.target))
    }

    /// The run with this id, if there is one.
    pub fn find_run(&self, id: RunId) -> Result<Option<Run>> {
        let exists: bool = self.value("SELECT count(*) > 0 FROM runs WHERE id = ?", [id])?;
        if exists { self.run(id).map(Some) } else { Ok(None) }
    }
}
