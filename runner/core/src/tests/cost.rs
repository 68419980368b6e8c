//! How many gate runs the search takes.

use super::world::{Log, Played, World};
use crate::experiment::PastEntry;
use crate::word::Purpose;

const SEEDS: u64 = 100;

fn runs(played: &Played) -> f64 {
    played.story.runs.len() as f64
}

/// The mean over backlogs of 64 in which each car is bad with this chance.
fn mean(bad_rate: f64, adjust: impl Fn(&mut World), measure: impl Fn(&World, &Played) -> f64) -> f64 {
    let one = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::backlog(64, (0..64).filter(|_| random.f64() < bad_rate));
        world.seed = random.u64(..);
        adjust(&mut world);
        measure(&world, &world.play())
    };
    (0..SEEDS).map(one).sum::<f64>() / SEEDS as f64
}

fn mean_runs(bad_rate: f64, log: Log, retries: u32) -> f64 {
    mean(bad_rate, |world| (world.log, world.settings.retries) = (log, retries), |_, played| runs(played))
}

#[track_caller]
fn assert_at_most(measured: f64, limit: f64) {
    assert!(measured <= limit, "{measured} is over {limit}");
}

#[test]
fn good_cars_take_one_run() {
    for cars in [1, 16, 64] {
        assert_eq!(World::backlog(cars, []).play().story.runs.len(), 1);
    }
}

#[test]
fn one_bad_car_in_sixteen_takes_at_most_eight_runs_wherever_it_stands() {
    (0..16).for_each(|bad| assert_at_most(runs(&World::backlog(16, [bad]).play()), 8.0));
}

#[test]
fn one_bad_car_that_the_log_names_takes_two_runs_and_a_retry_in_a_train_of_any_length() {
    for (cars, bad) in [(2, 0), (2, 1), (16, 7), (64, 0), (64, 63)] {
        let story = World { log: Log::Culprit, ..World::backlog(cars, [bad]) }.play().story;
        let purposes = Vec::from_iter(story.runs.iter().map(|run| run.experiment.purpose));
        assert_eq!(purposes, [Purpose::Train, Purpose::Hint, Purpose::Retry]);
    }
}

#[test]
fn a_silent_gate_costs_little_more_than_the_bound_of_thirty() {
    assert_at_most(mean_runs(0.1, Log::Silent, 0), 35.0);
}

#[test]
fn true_hints_go_under_the_bound() {
    assert_at_most(mean_runs(0.1, Log::Culprit, 1), 25.0);
}

#[test]
fn false_hints_are_soon_ignored() {
    assert_at_most(mean_runs(0.1, Log::Innocent, 0), 1.15 * mean_runs(0.1, Log::Silent, 0));
}

#[test]
fn with_many_bad_cars_it_is_nearly_a_serial_queue() {
    assert_at_most(mean_runs(0.4, Log::Silent, 0), 1.3 * 64.0);
}

#[test]
fn flakes_seldom_reject_a_good_car() {
    let share_rejected = |world: &World, played: &Played| {
        let good = played.rejected.iter().filter(|&&car| !world.faults.contains(&vec![car]));
        good.count() as f64 / (world.cars - world.faults.len()) as f64
    };
    assert_at_most(mean(0.1, |world| world.flake_rate = 0.05, share_rejected), 0.005);
}

#[test]
fn four_slots_halve_the_time() {
    let time = |slots| mean(0.1, |world| world.settings.slots = slots, |_, played| played.story.ended_at);
    assert_at_most(time(4), time(1) / 2.0);
}

#[test]
fn the_first_train_is_sized_by_the_recent_rate_of_rejections() {
    for (bad_in_100, size) in [(0, 64), (2, 34), (10, 7), (25, 2), (45, 1)] {
        let history = (0..100).map(|n| PastEntry { bad: n < bad_in_100, hinted: false }).collect();
        let story = World { history, ..World::backlog(100, []) }.play().story;
        assert_eq!(story.runs[0].experiment.cars.len(), size, "{bad_in_100}% bad");
    }
}
