//! Two targets in one database see nothing of each other's queue, and commits are durable.

use super::{MoveKind, NewEntry, NewRun, Store};
use crate::clock::Timestamp;
use crate::model::{CommitId, Pause, PauseReason, Purpose, TargetId, TreeId};
use crate::os::ProcessId;

#[test]
fn each_target_has_its_own_entries_lease_pause_moves_and_runs() -> crate::Result<()> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let path = folder.path().join("state.sqlite3");
    let default = Store::open(&path)?;
    let other = Store::open(&path)?.for_target(TargetId(2));
    let head = CommitId::from_bytes(&[1; 20]);
    let tree = TreeId::from_bytes(&[2; 20]);
    let new = NewEntry {
        branch: "topic".into(),
        head: head.clone(),
        agent: "ann".into(),
        commits: vec![head.clone()],
        fork: None,
        priority: None,
        after: Vec::new(),
        summary: None,
        meta: [].into(),
        intents: Vec::new(),
        reverts: None,
        backports: None,
    };
    other.write(|tx| {
        tx.insert_entry(&new, None)?;
        tx.announce_work()?;
        tx.take_lease(1, &ProcessId::current(), "ann", false)?;
        tx.replace_pause(&Pause::new(PauseReason::Manual, "ann paused it", "land resume", Timestamp(0)))?;
        tx.intend(MoveKind::Landing, (None, &"next".into()), None, &head, &[], &[])?;
        tx.replace_taken_in("stable", &head)?;
        let run =
            NewRun { purpose: Purpose::Train, entries: &[], base: &head, commit: &head, tree: &tree, epoch: None };
        tx.start_run(&run, folder.path())
    })?;
    default.write(|tx| {
        tx.release_lease()?;
        tx.delete_pause()
    })?;

    for (store, expected) in [(&other, true), (&default, false)] {
        assert_eq!(store.latest_entry_of("topic")?.is_some(), expected);
        assert_eq!(store.revision()? == 1, expected);
        assert_eq!(store.has_unhandled_work()?, expected);
        assert_eq!(store.holder()?.is_some_and(|holder| !holder.released), expected);
        assert_eq!(store.pause()?.is_some(), expected);
        assert_eq!(store.pending_move(MoveKind::Landing)?.is_some(), expected);
        assert_eq!(store.tips_taken_in()?.len() == 1, expected);
        assert_eq!(store.live_runs()?.len() == 1, expected);
    }
    Ok(())
}

#[test]
fn a_commit_goes_past_the_drives_cache() -> crate::Result<()> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let store = Store::open(&folder.path().join("state.sqlite3"))?;
    let setting = |name| store.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    assert_eq!((setting("synchronous")?, setting("fullfsync")?), (2, 1));
    Ok(())
}
