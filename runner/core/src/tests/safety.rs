//! What holds whatever the queue, the settings and the gate's logs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::world::{Cars, Log, Played, Seen, World, set_of};
use crate::engine::Settings;
use crate::experiment::PastEntry;
use crate::word::Purpose;

/// Bad cars, pairs that are red only together, stacks and late arrivals, on a sound machine.
fn worlds() -> impl Strategy<Value = World> {
    let settings = (select(&[1, 3, 64][..]), 0..3_u32, select(&[1, 1, 2, 4][..]))
        .prop_map(|(max_cars, retries, slots)| Settings { max_cars, retries, slots });
    let history = vec((prop::bool::weighted(0.2), prop::bool::weighted(0.2)), 0..20);
    let log = select(&[Log::Silent, Log::Culprit, Log::Innocent, Log::Anyone][..]);
    let queue = (1..20_usize).prop_flat_map(|cars| {
        (Just(cars), vec(vec(0..cars, 1..3), 0..5), vec((0..cars, 0..cars), 0..5), select(&[2, 5, usize::MAX][..]))
    });
    (queue, settings, history, log, any::<(bool, u64)>()).prop_map(
        |((cars, faults, mut stacks, batch), settings, history, log, (base_known_green, seed))| {
            stacks.retain(|(child, parent)| parent < child && parent / batch == child / batch);
            let history = history.into_iter().map(|(bad, hinted)| PastEntry { bad, hinted }).collect();
            World { faults, stacks, batch, log, settings, history, base_known_green, seed, ..World::backlog(cars, []) }
        },
    )
}

/// The same on a machine that fails at will.
fn troubled_worlds() -> impl Strategy<Value = World> {
    (worlds(), 0..12_usize, 0..6_usize, select(&[0.0, 0.1, 0.5][..]))
        .prop_map(|(world, from, length, flake_rate)| World { outage: from..from + length, flake_rate, ..world })
}

/// The same, with conflicts, checks that apply only to some cars, hotfixes on main and automatic promotes.
fn busy_worlds() -> impl Strategy<Value = World> {
    let hotfix_times = vec(0..24_u8, 0..4);
    (worlds(), vec((0..20_usize, 0..20_usize), 0..6), 1..4_usize, hotfix_times, any::<bool>()).prop_map(
        |(world, mut conflicts, checks, mut hotfix_times, auto_promote)| {
            conflicts.retain(|(one, other)| one != other);
            hotfix_times.sort();
            let hotfixes = hotfix_times.into_iter().map(|time| f64::from(time) / 2.0).collect();
            World { conflicts, checks, hotfixes, auto_promote, ..world }
        },
    )
}

fn with(tree: &Cars, car: usize) -> Cars {
    tree.iter().copied().chain([car]).collect()
}

/// A rejected car is red on what has landed.
fn assert_no_good_car_rejected(world: &World, played: &Played) {
    for &car in &played.rejected {
        assert!(world.fault_in(&with(&played.landed, car)).is_some(), "{car} is good: {:#?}", played.seen);
    }
}

fn assert_all_settled(world: &World, played: &Played) {
    for car in (0..world.cars).filter(|car| !played.landed.contains(car) && !played.rejected.contains(car)) {
        assert!(world.parents_of(car).any(|parent| !played.landed.contains(&parent)), "{car} was left waiting");
    }
}

/// Red alone on a green commit; then a green elsewhere; then red alone `retries` more times.
fn was_blamed_fairly(world: &World, played: &Played, car: usize, rejected_at: f64) -> bool {
    let evidence = || played.seen.iter().filter(|run| run.end <= rejected_at);
    let mut green_bases = Vec::from_iter(played.story.published.iter().map(set_of));
    if world.base_known_green || evidence().any(|run| run.is_green && run.tree.is_empty()) {
        green_bases.push(Cars::new());
    }
    let is_red_alone = |run: &&Seen| !run.is_green && green_bases.iter().any(|base| with(base, car) == run.tree);
    evidence().filter(is_red_alone).any(|first| {
        evidence().filter(|run| run.is_green && run.start >= first.end && run.tree != first.tree).any(|clearing| {
            let retries = evidence().filter(is_red_alone).filter(|run| run.start >= clearing.end);
            retries.count() >= world.settings.retries as usize
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn on_a_sound_machine_every_car_meets_the_right_fate(world in worlds()) {
        let played = world.play();
        assert_all_settled(&world, &played);
        assert_no_good_car_rejected(&world, &played);
        prop_assert_eq!(played.story.pauses, 0);
        prop_assert_eq!(played.landed.len(), played.story.landed.len(), "a car landed twice");
    }

    #[test]
    fn conflicts_checks_and_hotfixes_change_no_fate(world in busy_worlds()) {
        let played = world.play();
        assert_no_good_car_rejected(&world, &played);
        prop_assert_eq!(played.story.pauses, 0);
        let conflicted = set_of(&played.story.conflicted);
        for &car in &conflicted {
            prop_assert!(played.landed.iter().any(|&other| world.is_conflict(car, other)), "{car} conflicts with nothing");
        }
        for car in (0..world.cars).filter(|car| ![&played.landed, &played.rejected, &conflicted].iter().any(|fate| fate.contains(car))) {
            prop_assert!(world.parents_of(car).any(|parent| !played.landed.contains(&parent)), "{car} was left waiting");
        }
        let staging = played.story.published.last().map(set_of).unwrap_or_default();
        prop_assert_eq!(staging.len(), played.landed.len() + world.hotfixes.len(), "a hotfix was not taken in");
        prop_assert!(world.fault_in(&staging).is_none());
        prop_assert!(!world.conflicts.iter().any(|(one, other)| staging.contains(one) && staging.contains(other)));
    }

    #[test]
    fn automatic_promotes_never_overlap_and_the_last_takes_all(mut world in busy_worlds()) {
        world.auto_promote = true;
        let story = world.play().story;
        prop_assert_eq!(story.promoted.last().map(|(tree, _)| tree), story.published.last());
        prop_assert!(story.promoted.windows(2).all(|pair| pair[1].1 >= pair[0].1 + 1.0 && pair[0].0 != pair[1].0));
    }

    #[test]
    fn only_trees_that_were_seen_green_are_published(world in troubled_worlds()) {
        let played = world.play();
        for tree in played.story.published.iter().map(set_of) {
            prop_assert!(played.seen.iter().any(|run| run.is_green && run.tree == tree), "{tree:?}");
        }
    }

    #[test]
    fn no_tree_holds_a_car_ahead_of_its_parent(world in troubled_worlds()) {
        for tree in world.play().story.runs.iter().map(|run| &run.tree) {
            for (position, car) in tree.iter().enumerate() {
                let ahead = set_of(&tree[..position]);
                prop_assert!(world.parents_of(car.0 as usize).all(|parent| ahead.contains(&parent)), "{tree:?}");
            }
        }
    }

    #[test]
    fn every_rejection_follows_the_whole_sequence_of_blame(world in troubled_worlds()) {
        let played = world.play();
        for (car, at) in &played.story.rejected {
            prop_assert!(was_blamed_fairly(&world, &played, car.0 as usize, *at), "{car:?}: {:#?}", played.seen);
        }
    }

    #[test]
    fn one_flake_or_one_outage_at_any_point_rejects_no_good_car(mut world in worlds(), length in 2..12_usize) {
        world.settings.retries = world.settings.retries.max(1);
        for from in (0..world.play().seen.len()).filter(|from| from % 3 == world.seed as usize % 3) {
            let flaked = World { outage: from..from + 1, ..world.clone() }.play();
            assert_no_good_car_rejected(&world, &flaked);
            assert_all_settled(&world, &flaked);
            assert_no_good_car_rejected(&world, &World { outage: from..from + length, ..world.clone() }.play());
        }
    }

    #[test]
    fn with_one_slot_nothing_known_is_run_again(mut world in worlds()) {
        world.settings.slots = 1;
        let seen = world.play().seen;
        for (number, run) in seen.iter().enumerate() {
            let is_for_blame = matches!(run.purpose, Purpose::Retry | Purpose::Control);
            prop_assert!(is_for_blame || seen[..number].iter().all(|earlier| earlier.tree != run.tree), "{seen:#?}");
        }
    }

    #[test]
    fn a_red_base_blames_nobody_and_each_car_gets_one_try(mut world in worlds()) {
        (world.faults, world.batch) = (vec![Vec::new()], usize::MAX);
        let played = world.play();
        prop_assert!(played.landed.is_empty() && played.rejected.is_empty());
        prop_assert_eq!(played.story.pauses, 1);
        let tries = played.story.runs.iter().filter(|run| run.experiment.purpose == Purpose::Rescue);
        let tried = Vec::from_iter(tries.filter_map(|run| Some(run.tree.last()?.0 as usize)));
        prop_assert_eq!(tried, Vec::from_iter((0..world.cars).rev()));
    }
}

#[test]
fn of_two_cars_that_are_red_only_together_the_earlier_lands() {
    let pairs = (0..8).flat_map(|later| (0..later).map(move |earlier| (earlier, later)));
    for ((earlier, later), log) in pairs.flat_map(|pair| [(pair, Log::Silent), (pair, Log::Culprit)]) {
        // Alone, and beside a bad car in each place.
        for bad in (0..8).filter(|bad| *bad != earlier) {
            let mut world = World { log, ..World::backlog(8, [bad].into_iter().filter(|bad| *bad != later)) };
            world.faults.insert(0, vec![earlier, later]);
            assert_eq!(world.play().rejected, Cars::from([bad, later]), "{world:?}");
        }
    }
}
