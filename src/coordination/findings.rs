//! What it means when two agents' named scopes overlap: a fixed table.

use land_runner::store::Tx;
use land_runner::text::shorten;
use land_runner::{Project, Result};

use super::named::{Named, Operation};
use super::tables::{self, Claim, Finding, NewFinding, Severity};
use super::{holders, notices};

struct Rule {
    severity: Severity,
    risk: &'static str,
    suggestion: &'static str,
}

fn rule(one: Operation, other: Operation) -> Option<Rule> {
    use Operation::{Extend, Modify, Read, Remove, Rename, Replace};
    use Severity::{High, Low, Medium};
    let (severity, risk, suggestion) = match (one.max(other), one.min(other)) {
        (Read, _) => return None,
        (Extend, Read) => (Low, "an addition seldom breaks a reader", "keep the addition backward compatible"),
        (Extend, _) => (
            Low,
            "the two additions may collide in name or order",
            "compare names; whoever lands second runs land sync",
        ),
        (Modify, Read) => (
            Medium,
            "the reader may rely on the old behaviour",
            "land the change first; the reader runs land sync and tests again",
        ),
        (Modify, Extend) => {
            (Medium, "the addition may assume the old behaviour", "land the change first, and build the addition on it")
        }
        (Modify, _) => (
            Medium,
            "the changes may merge cleanly and still contradict each other",
            "take turns: one builds on the other with land sync --onto",
        ),
        (Remove, Remove) => (Medium, "the same work is being done twice", "leave the removal to one of you"),
        (_, Rename | Replace | Remove) => {
            (High, "the two plans for it cannot both hold", "agree on one plan, and drop the other")
        }
        (Rename, _) => (
            High,
            "work that uses the old name will merge cleanly and break",
            "land the rename first and use the new name, or keep the old one as an alias",
        ),
        (Replace, _) => (
            High,
            "work on the old one will be lost or break",
            "agree on the replacement's interface, and build on that",
        ),
        (Remove, _) => {
            (High, "work that builds on it will break", "keep it until nothing uses it, or move that work off it first")
        }
    };
    Some(Rule { severity, risk, suggestion })
}

/// The live claims of others on the same thing, a part of it, or the whole that it is part of.
pub fn others_on(project: &Project, agent: &str, named: &Named) -> Result<Vec<Claim>> {
    let mut claims = tables::claims_around(&project.store, &named.anchor())?;
    claims.retain(|claim| claim.pattern.is_none() && claim.agent != agent && holders::is_live(project, claim));
    let own_target = holders::OwnTarget::of(project);
    claims.retain(|claim| own_target.has(claim));
    Ok(claims)
}

/// Records what a new claim runs into and tells the other sides. Gives the findings that are open.
pub fn raise(project: &Project, tx: &Tx<'_>, named: &Named, later: &Claim) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for first in others_on(project, &later.agent, named)? {
        let Ok(theirs) = Named::parse(&first.scope) else { continue };
        let Some(rule) = theirs.operation.zip(named.operation).and_then(|(one, other)| rule(one, other)) else {
            continue;
        };
        if let Some(known) = tables::finding_between(tx, &first, later)? {
            findings.extend(known.resolution.is_none().then_some(known));
            continue;
        }
        let finding = tables::add_finding(
            tx,
            &NewFinding {
                severity: rule.severity,
                scope: if theirs.anchor().len() <= named.anchor().len() { theirs.thing() } else { named.thing() },
                explanation: format!("{}, and {}: {}", plan(&first, &theirs), plan(later, named), rule.risk),
                suggestion: rule.suggestion,
                first: &first,
                later,
            },
        )?;
        let subject = tables::Subject::Finding(finding.id);
        tables::notify_about(tx, &first.agent, notices::FINDING, &subject, &finding.headline(), &finding.next_step())?;
        findings.push(finding);
    }
    Ok(findings)
}

fn plan(claim: &Claim, named: &Named) -> String {
    let verb = named.operation.map_or("use", Operation::as_str);
    format!("{} will {verb} {} ({})", claim.agent, named.thing(), shorten(&claim.intent, 200))
}
