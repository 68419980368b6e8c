//! Overlaps between two agents' named scopes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::Claim;
use crate::coordination::event::CoordinationEvent;
use land_runner::Result;
use land_runner::store::{Params, Queries, Tx};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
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

fn findings_where(store: &Queries, clause: &str, params: impl Params) -> Result<Vec<Finding>> {
    store.all(&format!("SELECT * FROM findings WHERE {clause}"), params, |row| {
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

pub fn finding(store: &Queries, id: i64) -> Result<Option<Finding>> {
    Ok(findings_where(store, "id = ?", [id])?.pop())
}

/// The unresolved ones. A high finding outlives its claims; the others do not.
pub fn open_findings(store: &Queries) -> Result<Vec<Finding>> {
    let clause = "resolution IS NULL AND (severity = 'high'
                  OR first_claim IN (SELECT id FROM claims) AND later_claim IN (SELECT id FROM claims))";
    let mut findings = findings_where(store, clause, ())?;
    findings.sort_by_key(|finding| finding.id);
    Ok(findings)
}

/// The finding between these very claims, or an open one that their agents have from claiming the same before.
pub fn finding_between(store: &Queries, one: &Claim, other: &Claim) -> Result<Option<Finding>> {
    let clause = "first_scope = ? AND later_scope = ? AND first_agent = ? AND later_agent = ?
                  AND (first_claim = ? AND later_claim = ? OR resolution IS NULL AND severity = 'high')";
    let between =
        |a: &Claim, b: &Claim| findings_where(store, clause, (&a.scope, &b.scope, &a.agent, &b.agent, a.id, b.id));
    Ok(between(one, other)?.pop().or(between(other, one)?.pop()))
}

pub fn add_finding(tx: &Tx<'_>, new: &NewFinding<'_>) -> Result<Finding> {
    let NewFinding { severity, scope, explanation, suggestion, first: a, later: b } = new;
    let sql = "INSERT INTO findings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL) RETURNING id";
    let level = severity.as_str();
    let id = tx.value(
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
    let event = CoordinationEvent::Finding {
        finding: id,
        severity: *severity,
        scope: scope.clone(),
        detail: explanation.clone(),
    };
    tx.record(None, Some(&b.agent), &event)?;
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

pub fn resolve_finding(tx: &Tx<'_>, finding: &mut Finding, by: &str, reason: &str) -> Result<()> {
    (finding.resolved_by, finding.resolution) = (Some(by.into()), Some(reason.into()));
    tx.execute("UPDATE findings SET resolved_by = ?2, resolution = ?3 WHERE id = ?1", (finding.id, by, reason))?;
    let event =
        CoordinationEvent::Resolved { finding: finding.id, scope: finding.scope.clone(), detail: reason.into() };
    tx.record(None, Some(by), &event)
}
