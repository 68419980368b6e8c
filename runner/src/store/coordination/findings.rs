//! Overlaps between two agents' named scopes.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::claims::Claim;
use crate::error::Result;
use crate::store::connection::{Queries, Tx};
use crate::store::values::Params;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
        }
    }
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Finding {
    pub id: i64,
    pub severity: Severity,
    /// `KIND:NAME`
    pub scope: String,
    /// The earlier claim's agent first.
    pub agents: [String; 2],
    pub branches: [Option<String>; 2],
    pub explanation: String,
    pub suggestion: String,
    pub resolved_by: Option<String>,
    /// The reason given to `land resolve`.
    pub resolution: Option<String>,
}

impl Finding {
    pub fn headline(&self) -> String {
        format!("finding {} ({}): {}", self.id, self.severity.as_str(), self.explanation)
    }

    pub fn next_step(&self) -> String {
        match self.severity {
            Severity::High => format!("{}; then land resolve {} --reason 'WHAT WAS DECIDED'", self.suggestion, self.id),
            _ => self.suggestion.clone(),
        }
    }
}

pub struct NewFinding<'a> {
    pub severity: Severity,
    pub scope: String,
    pub explanation: String,
    pub suggestion: &'a str,
    pub first: &'a Claim,
    pub later: &'a Claim,
}

impl Queries {
    fn findings_where(&self, clause: &str, params: impl Params) -> Result<Vec<Finding>> {
        self.all(&format!("SELECT * FROM findings WHERE {clause}"), params, |row| {
            Ok(Finding {
                id: row.get("id")?,
                severity: match row.get::<String>("severity")?.as_str() {
                    "low" => Severity::Low,
                    "medium" => Severity::Medium,
                    _ => Severity::High,
                },
                scope: row.get("scope")?,
                agents: [row.get("first_agent")?, row.get("later_agent")?],
                branches: [row.get("first_branch")?, row.get("later_branch")?],
                explanation: row.get("explanation")?,
                suggestion: row.get("suggestion")?,
                resolved_by: row.get("resolved_by")?,
                resolution: row.get("resolution")?,
            })
        })
    }

    pub fn finding(&self, id: i64) -> Result<Option<Finding>> {
        Ok(self.findings_where("id = ?", [id])?.pop())
    }

    /// The unresolved ones. A high finding outlives its claims; the others do not.
    pub fn open_findings(&self) -> Result<Vec<Finding>> {
        let clause = "resolution IS NULL AND (severity = 'high'
                      OR first_claim IN (SELECT id FROM claims) AND later_claim IN (SELECT id FROM claims))";
        let mut findings = self.findings_where(clause, ())?;
        findings.sort_by_key(|finding| finding.id);
        Ok(findings)
    }

    /// The finding between these very claims, or an open one that their agents have from claiming the same before.
    pub fn finding_between(&self, one: &Claim, other: &Claim) -> Result<Option<Finding>> {
        let clause = "first_scope = ? AND later_scope = ? AND first_agent = ? AND later_agent = ?
                      AND (first_claim = ? AND later_claim = ? OR resolution IS NULL AND severity = 'high')";
        let between =
            |a: &Claim, b: &Claim| self.findings_where(clause, (&a.scope, &b.scope, &a.agent, &b.agent, a.id, b.id));
        Ok(between(one, other)?.pop().or(between(other, one)?.pop()))
    }
}

impl Tx<'_> {
    pub fn add_finding(&self, new: &NewFinding<'_>) -> Result<Finding> {
        let NewFinding { severity, scope, explanation, suggestion, first: a, later: b } = new;
        let sql = "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL) RETURNING id";
        let level = severity.as_str();
        let id = self.value(
            sql,
            (
                level,
                scope,
                explanation,
                suggestion,
                a.id,
                &a.agent,
                &a.branch,
                &a.scope,
                b.id,
                &b.agent,
                &b.branch,
                &b.scope,
            ),
        )?;
        let data = json!({"finding": id, "severity": severity, "scope": scope, "detail": explanation});
        self.record("finding", None, Some(&b.agent), data)?;
        Ok(Finding {
            id,
            severity: *severity,
            scope: scope.clone(),
            agents: [a.agent.clone(), b.agent.clone()],
            branches: [a.branch.clone(), b.branch.clone()],
            explanation: explanation.clone(),
            suggestion: (*suggestion).into(),
            resolved_by: None,
            resolution: None,
        })
    }

    pub fn resolve_finding(&self, finding: &mut Finding, by: &str, reason: &str) -> Result<()> {
        (finding.resolved_by, finding.resolution) = (Some(by.into()), Some(reason.into()));
        self.execute("UPDATE findings SET resolved_by = ?2, resolution = ?3 WHERE id = ?1", (finding.id, by, reason))?;
        self.record(
            "resolved",
            None,
            Some(by),
            json!({"finding": finding.id, "scope": finding.scope, "detail": reason}),
        )
    }
}
