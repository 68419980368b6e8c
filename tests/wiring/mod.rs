//! Git hooks, clients' hooks, their installers, and `land doctor`.

mod chaining;
mod commits;
mod doctor;
mod edits;
mod guard;
mod install;
mod sandboxes;
mod sessions;
mod stopping;

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Finished, GATE, Place, TestRepo};

/// With a bare `origin` that has main, and no hooks yet.
fn with_origin() -> TestRepo {
    let repo = TestRepo::with_policy(&format!("remote = 'origin'\nprotected = ['release/*']\n[gate]\n{GATE}\n"));
    let origin = Place::new(&repo.sandbox, "origin.git");
    origin.git(["init", "--quiet", "--bare", "--template="]);
    repo.git(["remote", "add", "origin", origin.root.to_str().unwrap()]);
    repo.git(["push", "--quiet", "origin", "main", "main:release/1"]);
    repo
}

fn guarded() -> TestRepo {
    let repo = with_origin();
    repo.land(["init"]).success();
    repo
}

#[track_caller]
fn push(from: &Place, refspec: &str) -> Finished {
    from.try_git(["push", "--quiet", "--force", "origin", refspec])
}

#[track_caller]
fn assert_guarded(place: &Place) {
    push(place, "HEAD:refs/heads/staging").exits(1).says("land refuses this push");
}

/// What the client is told; `Null` for silence.
#[track_caller]
fn hook(place: &Place, client: &str, payload: impl ToString) -> Value {
    let said = Finished::with_input(&mut place.command("land", ["hook", client]), payload.to_string()).success().stdout;
    if said.is_empty() { Value::Null } else { serde_json::from_str(&said).unwrap() }
}

fn overrides(repo: &TestRepo) -> Vec<Value> {
    let events = repo.json(["events"])["events"].as_array().unwrap().clone();
    events.into_iter().filter(|event| event["kind"] == "override").map(|event| event["data"].clone()).collect()
}

/// Every path below `root`, without following links.
fn paths_below(root: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(root).into_iter().flatten().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| [if path.is_symlink() { Vec::new() } else { paths_below(&path) }, vec![path]].concat())
        .collect()
}

/// The mode and bytes of all that an installer might touch.
fn snapshot(repo: &TestRepo) -> BTreeMap<PathBuf, (u32, String)> {
    let is_watched = |path: &PathBuf| match path.strip_prefix(repo.path(".git")) {
        Ok(inside) => ["hooks", "hooks.before-land", "config"].iter().any(|name| inside.starts_with(name)),
        Err(_) => true,
    };
    let describe = |path: PathBuf| {
        let content = path.read_link().map(|target| target.as_os_str().as_encoded_bytes().to_vec());
        let content = content.or_else(|_| std::fs::read(&path)).unwrap_or_default();
        (path.clone(), (path.symlink_metadata().unwrap().permissions().mode(), content.escape_ascii().to_string()))
    };
    paths_below(&repo.root).into_iter().filter(is_watched).map(describe).collect()
}
