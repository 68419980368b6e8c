//! What happens while nobody watches.

mod healing;
mod starters;
mod telling;

use crate::support::{Branch, TestRepo, wait_for, wait_until};

/// A repository whose pauses are first tried again after this long.
fn retrying_after(wait: &str, settings: &str) -> TestRepo {
    let repo = TestRepo::with_settings(settings);
    repo.sandbox.set_env("LAND_FIRST_RETRY", wait);
    repo
}

fn good_branch(repo: &TestRepo, name: &str) -> Branch {
    repo.branch(name).write(&format!("{name}.txt"), "fine")
}

#[track_caller]
fn wait_for_sleeper(repo: &TestRepo) -> u32 {
    wait_for("a runner is asleep", || {
        let runner = repo.json(["status"])["runner"].take();
        runner["wakes_at"].is_string().then(|| runner["pid"].as_u64().unwrap() as u32)
    })
}

/// Waits until the runner has ended, with nothing left that is due.
#[track_caller]
fn wait_for_quiet(repo: &TestRepo) {
    // A process is hard to see while it changes its program.
    let mut quiet_looks = 0;
    wait_until("no process is left", || {
        quiet_looks = if repo.sandbox.processes().is_empty() { quiet_looks + 1 } else { 0 };
        quiet_looks >= 3
    });
}

fn count_events(repo: &TestRepo, kind: &str) -> u32 {
    repo.database().query_row("SELECT count(*) FROM events WHERE kind = ?", [kind], |row| row.get(0)).unwrap()
}
