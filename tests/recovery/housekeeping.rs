//! Nothing piles up.

use std::time::{Duration, SystemTime};

use crate::support::TestRepo;

const DAY: Duration = Duration::from_secs(24 * 3600);

#[test]
fn commands_that_each_open_the_store_alone_do_not_let_its_log_grow() {
    let repo = TestRepo::new();
    for name in repo.quick_branches((0..20).map(|n| (format!("b{n}"), ""))) {
        repo.land(["enqueue", "--no-run", &name]).success();
        assert!(repo.state_dir().join("state.sqlite3-wal").metadata().unwrap().len() <= 256 * 1024);
    }
}

#[test]
fn a_rejected_commit_and_its_log_are_kept_for_fourteen_days() {
    let repo = TestRepo::new();
    repo.enqueue_all(&repo.quick_branches([("good", ""), ("bad", "BAD")]));
    repo.land(["run"]).success();
    let (rejected, log) = (repo.rev("bad"), repo.entry("bad")["log"].as_str().unwrap().to_owned());
    repo.git(["branch", "-D", "bad"]);
    let after_days = |days: u32| {
        let then = SystemTime::now() - DAY * days;
        let millis = then.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_millis();
        repo.database()
            .execute_batch(&format!("UPDATE entries SET settled_at = {millis}; UPDATE queue SET swept_at = 0"))
            .unwrap();
        std::fs::File::options().write(true).open(&log).unwrap().set_modified(then).unwrap();
        repo.land(["run"]).success();
        (repo.git(["for-each-ref", "--format=%(objectname)", "refs/land/pins"]), std::fs::exists(&log).unwrap())
    };
    assert_eq!(after_days(13), (rejected, true));
    assert_eq!(after_days(15), (String::new(), false));
    repo.land(["show", "bad", "--log"]).success().says("rejected");
}
