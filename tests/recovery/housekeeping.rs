//! Nothing piles up.

use std::fs::File;
use std::path::PathBuf;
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
        File::options().write(true).open(&log).unwrap().set_modified(then).unwrap();
        repo.land(["run"]).success();
        (repo.git(["for-each-ref", "--format=%(objectname)", "refs/land/pins"]), std::fs::exists(&log).unwrap())
    };
    assert_eq!(after_days(13), (rejected, true));
    assert_eq!(after_days(15), (String::new(), false));
    repo.land(["show", "bad", "--log"]).success().says("rejected");
}

#[test]
fn a_slot_is_emptied_fourteen_days_after_its_last_use_and_then_works_again() {
    let repo = TestRepo::with_policy("[gate]\ncommand = 'pwd >$SANDBOX/slot'");
    repo.branch("first").write("a.txt", "a").enqueue();
    repo.land(["run"]).success();
    let slot = PathBuf::from(repo.sandbox.read("slot").trim());
    let after_days = |days: u32| {
        let owner = File::options().write(true).open(slot.with_file_name("owner")).unwrap();
        owner.set_modified(SystemTime::now() - DAY * days).unwrap();
        repo.database().execute_batch("UPDATE queue SET swept_at = 0").unwrap();
        repo.land(["run"]).success();
        (slot.exists(), !repo.git(["for-each-ref", "refs/land/slots"]).is_empty())
    };
    assert_eq!(after_days(13), (true, true));
    let in_use = File::open(slot.with_file_name("lock")).unwrap();
    in_use.lock().unwrap();
    assert_eq!(after_days(15), (true, true));
    in_use.unlock().unwrap();
    assert_eq!(after_days(15), (false, false));
    repo.branch("second").write("b.txt", "b").land(["enqueue", "--wait"]).success();
}
