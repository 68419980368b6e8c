//! Recording how a finding was settled.

use schemars::JsonSchema;
use serde::Serialize;

use super::{Finding, required_text};
use crate::coordination::{notices, tables};
use crate::error::{CoordinationError, Result};
use crate::ops::{Caller, Reply};

#[derive(Serialize, JsonSchema)]
pub struct Resolved {
    pub finding: Finding,
}

impl Reply for Resolved {}

/// Anyone may resolve a finding, so that an agent that has left blocks nobody. The first reason stands.
pub fn resolve(caller: &Caller, finding: &str, reason: &str) -> Result<Resolved> {
    let reason = required_text("reason", "--reason", reason)?;
    let id = finding.trim_start_matches('#').parse().ok();
    caller.project.store.write_unless_refused(|tx| {
        let Some(mut finding) = id.map(|id| tables::finding(tx, id)).transpose()?.flatten() else {
            return Err(CoordinationError::UnknownFinding { finding: finding.to_string() }.into());
        };
        if let Some(by) = &finding.resolved_by {
            caller.warn(format!("{by} had resolved it already"));
            return Ok(Resolved { finding });
        }
        tables::resolve_finding(tx, &mut finding, &caller.agent, reason)?;
        let message = format!("{} resolved finding {} on {}: {reason}", caller.agent, finding.id, finding.scope);
        for agent in finding.agents.iter().filter(|agent| **agent != caller.agent) {
            tables::notify(
                tx,
                agent,
                notices::FINDING_RESOLVED,
                &message,
                "see that your work agrees with that, then land enqueue",
            )?;
        }
        Ok(Resolved { finding })
    })
}
