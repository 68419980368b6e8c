//! A moved ref is on the disk, not only in the drive's cache.

use crate::support::TestRepo;

#[test]
fn git_flushes_the_drive_although_its_default_on_macos_does_not() {
    let repo = TestRepo::new();
    repo.git(["config", "core.fsyncMethod", "writeout-only"]);
    repo.enqueue_all(&repo.quick_branches([("topic", "")]));
    repo.git(["config", "--global", "trace2.eventTarget", repo.sandbox.path("trace").to_str().unwrap()]);
    repo.land(["run"]).success();
    assert!(repo.sandbox.read("trace").contains("hardware-flush"));
}
