//! `LAND_OVERRIDE`: the one way past a hook, recorded at each use.

use std::io::Write;

use land_runner::Project;
use land_runner::error::IoContext;
use land_runner::git::Repo;
use land_runner::model::EventData;
use land_runner::text::shorten;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::error::Result;
use crate::ops::Caller;

const LONGEST_REASON: usize = 4000;

/// What hooks write into the record.
#[derive(Serialize, Deserialize, VariantNames)]
#[serde(tag = "kind", content = "data", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum HookEvent {
    /// `detail` says what the hook would have refused.
    Override {
        hook: String,
        reason: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        detail: Option<String>,
    },
}

impl EventData for HookEvent {}

/// The reason that `LAND_OVERRIDE` gives, if it is set.
pub fn reason() -> Option<String> {
    let reason = std::env::var_os("LAND_OVERRIDE")?;
    Some(shorten(reason.to_string_lossy().trim(), LONGEST_REASON)).filter(|reason| !reason.is_empty())
}

/// `passed` says what the hook would have refused. Without a usable store it is noted in a file.
pub fn record(repo: &Repo, project: Option<&Project>, hook: &str, reason: &str, passed: &str) -> Result<()> {
    let agent = Caller::identity(repo, None).ok();
    let event = HookEvent::Override { hook: hook.into(), reason: reason.into(), detail: Some(passed.into()) };
    if project.is_some_and(|project| project.store.write(|tx| tx.record(None, agent.as_deref(), &event)).is_ok()) {
        return Ok(());
    }
    let path = repo.state_dir().join("overrides");
    let file = std::fs::create_dir_all(repo.state_dir())
        .and_then(|()| std::fs::File::options().create(true).append(true).open(&path));
    Ok(file
        .and_then(|mut file| file.write_all(format!("{hook} {reason} ({passed})\0").as_bytes()))
        .doing("write", &path)?)
}

/// Moves the overrides that were noted in the file, as the script does without `land`, into the record.
pub fn take_in_noted(project: &Project) -> Result<()> {
    let path = project.repo.state_dir().join("overrides");
    if !path.exists() {
        return Ok(());
    }
    Ok(project.store.write(|tx| {
        let Ok(notes) = std::fs::read(&path) else { return Ok(()) };
        for (hook, reason) in String::from_utf8_lossy(&notes).split('\0').filter_map(|note| note.split_once(' ')) {
            let reason = shorten(reason, LONGEST_REASON);
            tx.record(None, None, &HookEvent::Override { hook: hook.into(), reason, detail: None })?;
        }
        std::fs::remove_file(&path).doing("remove", &path)
    })?)
}
