//! Seeing other agents' work, and showing one's own.

use std::time::Duration;

use land_runner::clock::parse_duration;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, McpError, Result};
use crate::mcp::call::{Call, Effect, Tool};
use crate::ops::Caller;
use crate::ops::coordination::{self, ClaimReply, ClaimRequest};

fn ttl(text: Option<&str>) -> Result<Option<Duration>> {
    let bad = |cause| Error::from(McpError::BadTtl { cause });
    text.map(parse_duration).transpose().map_err(bad)
}

fn some(scopes: Vec<String>) -> Result<Vec<String>> {
    match scopes.is_empty() {
        true => Err(McpError::NoScopes.into()),
        false => Ok(scopes),
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Files, folders or globs, such as "src/auth.rs" or "docs/**".
    scopes: Vec<String>,
    /// What you are about to do there, in a few words. Other agents read this.
    intent: String,
    /// How long to hold them, such as "30m". Default: the project's setting.
    ttl: Option<String>,
    /// If they are held, wait in line. If the time runs out first, call again: you keep your place.
    #[serde(default)]
    wait: bool,
    /// How long to wait: 45 by default, and at most.
    timeout_seconds: Option<u64>,
    /// Take them from their holder, who is told this reason. Only for a holder that is gone or stuck.
    steal_reason: Option<String>,
}

impl Tool for Claim {
    const NAME: &str = "claim";
    const TITLE: &str = "Claim files";
    const DESCRIPTION: &str = "Reserve files before you edit them: you get all or none. If another agent holds one, \
        the result says who and why; do not drop your task, but do its other parts first, or call again with wait. If \
        the result has catch_up, call sync before you edit. Claims end when your branch lands.";
    const EFFECT: Effect = Effect::Rewrites;
    type Reply = ClaimReply;

    fn run(self, caller: &Caller, call: &Call<'_>) -> Result<Self::Reply> {
        let (scopes, ttl) = (some(self.scopes)?, ttl(self.ttl.as_deref())?);
        let request = ClaimRequest { scopes, intent: self.intent, ttl, steal: self.steal_reason };
        coordination::claim(caller, &request, self.wait.then(|| call.patience(self.timeout_seconds)))
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Release {
    /// Default: all of your claims.
    scopes: Vec<String>,
}

impl Tool for Release {
    const NAME: &str = "release";
    const TITLE: &str = "Release claims";
    const DESCRIPTION: &str = "Give up claims that you no longer need, which wakes those who wait for them. Call it \
        when you decide not to edit a file after all. Commit first, so that the next holder can build on your work.";
    const EFFECT: Effect = Effect::Records;
    type Reply = coordination::Released;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        coordination::release(caller, &self.scopes)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// Files, folders or globs.
    scopes: Vec<String>,
}

impl Tool for Check {
    const NAME: &str = "check";
    const TITLE: &str = "Check who holds files";
    const DESCRIPTION: &str = "Whether other agents hold these files, with each holder's intent, branch and expiry. \
        Call it while you plan, to choose what to work on first. It reserves nothing.";
    const EFFECT: Effect = Effect::Reads;
    type Reply = coordination::Checked;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        coordination::check(caller, &some(self.scopes)?)
    }
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Extend {
    /// Default: all of your claims.
    scopes: Vec<String>,
    /// How long from now, such as "30m". Default: as long as each was first given.
    ttl: Option<String>,
}

impl Tool for Extend {
    const NAME: &str = "extend";
    const TITLE: &str = "Extend claims";
    const DESCRIPTION: &str =
        "Keep your claims for longer. Call it when a notice says that they are expiring and you are not done.";
    const EFFECT: Effect = Effect::Records;
    type Reply = coordination::Extended;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        coordination::extend(caller, &self.scopes, ttl(self.ttl.as_deref())?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReportIntent {
    /// Each is KIND:NAME=OP, such as "symbol:parse_token=rename". KIND: symbol, api, schema, config, infra, test,
    /// migration, env, file, component, contract or domain. OP: read, extend, modify, rename, replace or remove.
    #[serde(default)]
    scopes: Vec<String>,
    /// What you plan to do; with `resolves`, how the overlap was settled.
    intent: String,
    /// How long it stands, such as "30m". Default: the project's setting.
    ttl: Option<String>,
    /// The id of a finding that you have settled.
    resolves: Option<i64>,
}

impl Tool for ReportIntent {
    const NAME: &str = "report_intent";
    const TITLE: &str = "Report a plan";
    const DESCRIPTION: &str = "Say which named things (symbols, APIs, schemas) you will change or build on, and get \
        findings where that overlaps other agents' plans. Call it before you rename, replace or remove anything shared. \
        A high finding blocks enqueue_land for both sides until one settles it and calls this with resolves.";
    const EFFECT: Effect = Effect::Records;
    type Reply = ClaimReply;

    fn run(self, caller: &Caller, _: &Call<'_>) -> Result<Self::Reply> {
        let Self { scopes, intent, resolves, .. } = self;
        let ttl = ttl(self.ttl.as_deref())?;
        let mut reply = ClaimReply::default();
        if resolves.is_none() || !scopes.is_empty() {
            let request = ClaimRequest { scopes: some(scopes)?, intent: intent.clone(), ttl, steal: None };
            reply = coordination::claim(caller, &request, None)?;
        }
        if let Some(id) = resolves {
            reply.findings.retain(|finding| finding.id != id);
            reply.findings.push(coordination::resolve(caller, &id.to_string(), &intent)?.finding);
        }
        Ok(reply)
    }
}
