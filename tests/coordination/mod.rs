//! Claims, findings, notices, radar and reviews.

mod claims;
mod findings;
mod holds;
mod notices;
mod overtaken;
mod radar;
mod reviews;
mod waiting;

use serde_json::Value;

use crate::support::Place;

/// One text field of each object in a list.
fn each(list: &Value, field: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap().to_owned()).collect()
}

trait Agent {
    fn claim(&self, scopes: &[&str]) -> Value;
    /// The agents that hold it against this one.
    fn holders(&self, scope: &str) -> Vec<String>;
    fn notices(&self) -> Value;
}

impl Agent for Place {
    #[track_caller]
    fn claim(&self, scopes: &[&str]) -> Value {
        self.json([&["claim", "-i", "some work"], scopes].concat())
    }

    #[track_caller]
    fn holders(&self, scope: &str) -> Vec<String> {
        let checked = self.land_json(["check", scope]);
        let holders = each(&checked.json()["holders"], "agent");
        checked.exits(if holders.is_empty() { 0 } else { 3 });
        holders
    }

    #[track_caller]
    fn notices(&self) -> Value {
        self.json(["notices"])["notices"].take()
    }
}

/// Moves every claim's times into the past.
fn age_claims(repo: &crate::support::TestRepo, minutes: i64) {
    let sql = "UPDATE claims SET expires_at = expires_at - ?1, due_at = due_at - ?1";
    repo.database().execute(sql, [minutes * 60_000]).unwrap();
}
