//! The title and the body of a pull request.

use land_core::pull_request::Proposal;

use crate::config::Policy;
use crate::error::Result;
use crate::model::Entry;
use crate::project::Project;
use crate::text::{count, shorten};

const LONGEST_TITLE: usize = 100;
const LONGEST_SUMMARY: usize = 200;
const NAMES_SHOWN: usize = 20;
/// Forges refuse a body of more than 65,536 characters.
const LONGEST_LIST: usize = 55_000;

pub(super) struct Description {
    /// One line of plain text.
    pub title: String,
    /// Markdown.
    pub body: String,
}

impl Description {
    pub(super) fn of(project: &Project, policy: &Policy, proposal: &Proposal) -> Result<Self> {
        let Project { repo, store } = project;
        let mut entries = Vec::new();
        for &id in &proposal.entries {
            let entry = store.entry(id)?;
            let summary = entry.summary.clone().map_or_else(|| last_subject(project, &entry), Ok)?;
            entries.push((entry, shorten(&one_line(&summary), LONGEST_SUMMARY)));
        }
        let title = match entries.as_slice() {
            [] => one_line(&repo.commit(&proposal.head)?.subject()),
            [(_, summary)] if !summary.is_empty() => summary.clone(),
            all => {
                let branches = Vec::from_iter(all.iter().map(|(entry, _)| entry.branch.as_str()));
                format!("Land {}: {}", count(all.len(), "entry"), branches.join(", "))
            }
        };

        let mut body = format!("{} from {}.\n\n", count(entries.len(), "entry"), code(&policy.target.staging));
        for (shown, (entry, summary)) in entries.iter().enumerate() {
            if body.len() > LONGEST_LIST {
                body += &format!("- and {} more\n", entries.len() - shown);
                break;
            }
            body += &item(entry, summary);
        }
        body += &format!("\nChecks that passed on this tree in a clean checkout: {}.\n", list(&proposal.checks));
        body += "\nYou may edit this branch or take commits out of it, and merge it in any way. \
                 What you merge flows back to the agents.\n";
        Ok(Self { title: shorten(&title, LONGEST_TITLE), body })
    }
}

/// Of its author's last commit. A repair ends with one of the fixer's, which says nothing of what the change is for.
fn last_subject(Project { repo, store }: &Project, entry: &Entry) -> Result<String> {
    let original = store.entries_repaired_by(entry.id)?.into_iter().next();
    // Once its pin has expired, git may have dropped the original.
    let commit = match original.and_then(|original| repo.commit(&original.head).ok()) {
        Some(commit) => commit,
        None => repo.commit(entry.landed().map_or(&entry.head, |landed| &landed.commit))?,
    };
    Ok(commit.subject())
}

/// An entry's number has no `#` here, which a forge would take for one of its own issues.
fn item(entry: &Entry, summary: &str) -> String {
    let mut item =
        format!("- {} (entry {}), by {}: {}\n", code(&entry.branch), entry.id, code(&entry.agent), code(summary));
    if entry.fixes.is_some() {
        item += "  - It was rejected at first, and the fixer repaired it.\n";
    }
    if !entry.resolved().is_empty() {
        item += &format!("  - A conflict was resolved by keeping both sides in {}.\n", list(entry.resolved()));
    }
    if !entry.lost_tests.is_empty() {
        let names = Vec::from_iter(entry.lost_tests.iter().map(|test| test.name.to_string()));
        item += &format!("  - It skips or removes tests that passed without it: {}.\n", list(&names));
    }
    item
}

fn list(names: &[String]) -> String {
    let shown =
        Vec::from_iter(names.iter().take(NAMES_SHOWN).map(|name| code(&shorten(name, LONGEST_SUMMARY)))).join(", ");
    match names.len().saturating_sub(NAMES_SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

fn one_line(text: &str) -> String {
    text.trim().lines().next().unwrap_or_default().replace(char::is_control, " ")
}

/// Users' text as a span of code, in which nothing is markup, a mention or a command to the forge.
fn code(text: &str) -> String {
    let text = text.replace(char::is_control, " ");
    let longest_run = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let padding = if longest_run > 0 || text.is_empty() { " " } else { "" };
    format!("{fence}{padding}{text}{padding}{fence}")
}
