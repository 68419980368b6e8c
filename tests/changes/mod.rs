//! No change is lost, undone or misreported.

mod drivers;
mod entries;
mod faulty_cars;
mod hangs;
mod replaying;
mod worktrees;

use crate::support::{Branch, TestRepo};

/// Ten lines, of which these say `changed`.
fn list(changed: &[usize]) -> String {
    (0..10).map(|line| if changed.contains(&line) { "changed\n".into() } else { format!("{line}\n") }).collect()
}

fn with_list(settings: &str) -> TestRepo {
    let repo = TestRepo::with_settings(settings);
    repo.commit_file("list", list(&[]));
    repo.land(["run"]).success();
    repo
}

#[track_caller]
fn land(branch: &Branch) {
    branch.enqueue();
    branch.land(["run"]).success();
    assert_eq!(branch.json(["show", &branch.name])["entry"]["state"], "landed");
}
