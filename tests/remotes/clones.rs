//! Many clones, one staging.

use std::collections::BTreeSet;

use nix::sys::signal::Signal;

use super::Origin;
use crate::promote::stage;
use crate::support::{Background, TestRepo};

fn shared(keys: &str, others: &[&str]) -> (Vec<TestRepo>, Origin) {
    let (first, origin) = Origin::with_clone(&format!("push_staging = true\n{keys}"));
    let others = others.iter().map(|name| origin.another_clone(name));
    let others = others.inspect(|clone| drop(clone.land(["init", "--no-hooks"]).success()));
    ([first].into_iter().chain(others).collect(), origin)
}

#[test]
fn the_loser_of_a_race_builds_again_and_blames_nobody() {
    let (clones, origin) = shared("", &["other"]);
    let [slow, quick] = &clones[..] else { unreachable!() };
    slow.enqueue_all(&slow.quick_branches([("slow", "slow")]));
    slow.sandbox.write("hold-1", "");
    let runner = slow.spawn(["run"]);
    slow.wait_for_gate(1);
    let first = stage(quick, &["quick"]);
    slow.sandbox.remove("hold-1");
    runner.finish().success();
    assert_eq!((slow.landed(), slow.rev("staging^")), (vec!["slow".to_owned()], first));
    assert!(origin.rev("staging") == slow.rev("staging") && slow.was_gated("staging"));

    quick.land(["promote"]).success();
    assert_eq!(origin.rev("main"), slow.rev("staging"), "the remote's staging is the one promoted");
    slow.land(["promote"]).success();
    assert_eq!(slow.rev("main"), origin.rev("main"));
}

#[test]
fn a_refused_staging_pauses_the_queue_and_stays_where_it_was() {
    let (clones, origin) = shared("", &[]);
    let (repo, before) = (&clones[0], clones[0].rev("staging"));
    origin.install_hook("pre-receive", "echo 'over quota' >&2; exit 1");
    repo.enqueue_all(&repo.quick_branches([("a", "a")]));
    repo.land(["run"]).exits(4).says("over quota");
    assert_eq!((repo.rev("staging"), repo.in_state("queued")), (before, vec!["a".to_owned()]));
    origin.remove_hook("pre-receive");
    repo.land(["run"]).success();
    assert_eq!((origin.rev("staging"), repo.gate_runs().len()), (repo.rev("a"), 1));
}

#[test]
fn a_landing_that_was_pushed_before_the_kill_is_recorded_though_others_have_built_on_it() {
    let (clones, origin) = shared("", &["other"]);
    let [killed, other] = &clones[..] else { unreachable!() };
    killed.enqueue_all(&killed.quick_branches([("a", "a")]));
    Background::start(killed.command("land", ["run"]).env("LAND_FAILPOINT", "pushed:kill")).finish();
    stage(other, &["b"]);
    killed.land(["run"]).success();
    assert_eq!(killed.entry("a")["landed_commit"], origin.rev("staging^"));
    assert_eq!(killed.staged_subjects(), ["Add a", "Add b"]);
}

#[test]
fn three_clones_land_sixty_branches_while_their_runners_are_killed() {
    const KILLS: usize = 24;
    let (clones, origin) = shared("train.max_cars = 4", &["second", "third"]);
    origin.git(["config", "core.logAllRefUpdates", "true"]);
    let (mut good, mut bad) = (BTreeSet::new(), BTreeSet::new());
    for (which, clone) in clones.iter().enumerate() {
        let work =
            (0..20).map(|number| (format!("w{which}-{number}"), if number == 7 * which { "BAD" } else { "fine" }));
        for (name, content) in work.clone() {
            if content == "BAD" { &mut bad } else { &mut good }.insert(name);
        }
        clone.enqueue_all(&clone.quick_branches(work));
    }

    // A runner dies either at a step of publishing, or wherever it is once the record has grown by a random length.
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut random = |below: u64| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) % below
    };
    let databases: Vec<_> = clones.iter().map(TestRepo::database).collect();
    let events = |which: usize| -> i64 {
        databases[which].query_row("SELECT count(*) FROM events", (), |row| row.get(0)).unwrap()
    };
    let mut start = |which: usize, is_doomed: bool| {
        let points = ["intent-recorded", "pushed", "refs-locked", "branch-moved", "none", "none", "none"];
        let point = if is_doomed { points[random(7) as usize] } else { "none" };
        let deadline = if is_doomed && point == "none" { events(which) + 1 + random(24) as i64 } else { i64::MAX };
        (Background::start(clones[which].command("land", ["run"]).env("LAND_FAILPOINT", point)), deadline)
    };
    let (mut runners, mut kills): (Vec<_>, _) = ((0..3).map(|which| Some(start(which, true))).collect(), 0);
    while runners.iter().any(Option::is_some) {
        let which = crate::support::wait_for("a runner has ended", || {
            runners.iter_mut().enumerate().position(|(which, runner)| {
                let Some((runner, deadline)) = runner else { return false };
                if events(which) >= *deadline {
                    runner.signal(Signal::SIGKILL);
                }
                !runner.is_running()
            })
        });
        let ended = runners[which].take().unwrap().0.finish();
        if ended.status.code().is_some() {
            ended.success();
        } else {
            kills += 1;
            runners[which] = Some(start(which, kills < KILLS));
        }
    }

    assert!(kills >= 6, "only {kills} runners were killed");
    assert_eq!(clones.iter().flat_map(TestRepo::landed).collect::<BTreeSet<_>>(), good);
    assert_eq!(clones.iter().flat_map(TestRepo::rejected).collect::<BTreeSet<_>>(), bad);
    let mut subjects = Vec::from_iter(origin.git(["log", "--format=%s", "main..staging"]).lines().map(str::to_owned));
    subjects.sort();
    assert_eq!(subjects, Vec::from_iter(good.iter().map(|name| format!("Add {name}"))));
    let (trees, greens) =
        (origin.git(["log", "--walk-reflogs", "--format=%T", "staging"]), origin.sandbox.read("greens"));
    assert!(trees.lines().count() >= 15 && trees.lines().all(|tree| greens.contains(tree)));
}

#[test]
fn try_and_sync_see_what_another_clone_has_landed() {
    let (repo, origin) = Origin::with_clone("push_staging = true");
    let other = origin.another_clone("other");
    other.land(["init", "--no-hooks"]).success();
    other.branch("theirs").write("README", "theirs").land(["enqueue", "--wait"]).success();
    let mine = repo.branch("mine").write("README", "mine");
    mine.land_json(["try"]).fails_with(3, "conflict");
    assert_eq!(mine.land_json(["sync"]).fails_with(3, "conflict")["base"], origin.rev("staging"));
}
