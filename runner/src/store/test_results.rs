//! What the store knows of single tests: those that an entry brings, loses or flakes with.

use super::connection::{Queries, Tx, to_json};
use crate::error::Result;
use crate::model::{Entry, EntryId, FailedTest, GateDigest, LostTest, TestName};

/// An entry lists no more flaky tests than this.
const MOST_FLAKY_TESTS: usize = 20;

impl Queries {
    /// The landed entry that added this test of this check, if one is known to have.
    pub fn entry_that_brought_test(&self, check: &str, test: &TestName) -> Result<Option<Entry>> {
        let clause = "id IN (SELECT entry FROM new_tests WHERE check_name = ? AND test = ?) AND state = 'landed'
                      ORDER BY settled_at DESC LIMIT 1";
        Ok(self.entries_where(clause, (check, to_json(test)))?.pop())
    }
}

impl Tx<'_> {
    /// Adds to the entry's flaky tests those that it does not list yet.
    pub fn add_flaky_tests(&self, id: EntryId, tests: &[FailedTest]) -> Result<()> {
        let mut listed = self.entry(id)?.flaky_tests;
        for test in tests {
            if listed.len() < MOST_FLAKY_TESTS && listed.iter().all(|other| other.name != test.name) {
                listed.push(test.clone());
            }
        }
        self.execute("UPDATE entries SET flaky_tests = ?2 WHERE id = ?1", (id, to_json(&listed))).map(drop)
    }

    pub(crate) fn set_lost_tests(&self, id: EntryId, tests: &[LostTest]) -> Result<()> {
        self.execute("UPDATE entries SET lost_tests = ?2 WHERE id = ?1", (id, to_json(&tests))).map(drop)
    }

    pub(crate) fn add_new_test(&self, id: EntryId, check: &str, test: &TestName) -> Result<()> {
        self.execute("REPLACE INTO new_tests VALUES (?, ?, ?)", (check, to_json(test), id)).map(drop)
    }

    /// Notes a kind of fault in a check's report, and says whether that is news.
    pub(crate) fn note_report_fault(&self, digest: &GateDigest, check: &str, kind: &str) -> Result<bool> {
        Ok(self.execute("INSERT OR IGNORE INTO report_faults VALUES (?, ?, ?)", (digest, check, kind))? > 0)
    }
}
