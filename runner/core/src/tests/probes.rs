//! The search with probes, and flakes: what holds however the tests behave, and what it costs.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::suite::{Alone, Outcome, Suite, Test};
use super::world::{Cars, set_of};
use crate::engine::Settings;
use crate::id::EntryId;

/// Steady tests: broken by one car, by any of two or only by two together; new or old; honest alone or not.
fn suites() -> impl Strategy<Value = Suite> {
    use Alone::{AsInTheSuite as Honest, BreaksTheBuild, Fails, IsNotReported, Passes};
    let settings = (select(&[3, 64][..]), 0..3_u32, select(&[1, 1, 3][..]))
        .prop_map(|(max_cars, retries, slots)| Settings { max_cars, retries, slots });
    let queue = (1..16_usize).prop_flat_map(|cars| {
        let alone = select(&[Honest, Honest, Honest, Honest, Honest, Passes, Fails, IsNotReported, BreaksTheBuild][..]);
        let test = (vec(vec(0..cars, 1..3), 0..3), prop::option::weighted(0.25, 0..cars), alone)
            .prop_map(|(broken_by, added_by, alone)| Test { broken_by, added_by, alone, ..Test::default() });
        (Just(cars), vec(test, 1..6), vec((0..cars, 0..cars), 0..4))
    });
    (queue, settings, select(&[0.0, 0.0, 0.3][..]), select(&[0.01, 0.2][..]), any::<(bool, u64)>()).prop_map(
        |((cars, tests, mut stacks), settings, gap, probe_time, (stops_at_first_failure, seed))| {
            stacks.retain(|(child, parent)| parent < child && gap == 0.0);
            let probe_time = Some(probe_time);
            Suite { stacks, settings, gap, probe_time, stops_at_first_failure, seed, ..Suite::backlog(cars, tests) }
        },
    )
}

fn assert_no_good_car_rejected(suite: &Suite, outcome: &Outcome) {
    for &car in &outcome.rejected {
        let tree = outcome.landed.iter().copied().chain([car]).collect();
        assert!(suite.is_broken(&tree), "{car} is good: {:#?}", outcome.story.runs);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn however_probes_lie_every_car_meets_the_right_fate(suite in suites()) {
        let outcome = suite.play();
        assert_no_good_car_rejected(&suite, &outcome);
        prop_assert!(!suite.is_broken(&outcome.landed));
        prop_assert_eq!(outcome.story.pauses, 0);
        for car in (0..suite.cars).filter(|car| !outcome.landed.contains(car) && !outcome.rejected.contains(car)) {
            let lacks_parent = |(child, parent): &(usize, usize)| *child == car && !outcome.landed.contains(parent);
            prop_assert!(suite.stacks.iter().any(lacks_parent), "{car} was left waiting");
        }
    }

    #[test]
    fn one_outage_at_any_point_rejects_no_good_car(mut suite in suites(), length in 1..9_usize) {
        suite.settings.retries = suite.settings.retries.max(1);
        for from in (0..suite.play().story.runs.len()).filter(|from| from % 7 == suite.seed as usize % 7) {
            assert_no_good_car_rejected(&suite, &Suite { outage: from..from + length, ..suite.clone() }.play());
        }
    }

    #[test]
    fn with_flakes_the_search_ends_and_only_whole_greens_land(mut suite in suites(), rate in 0.1..0.9_f64) {
        suite.tests.push(Test::flaky(rate));
        suite.tests[0].luck = rate;
        let outcome = suite.play();
        for tree in outcome.story.published.iter().map(set_of) {
            prop_assert!(outcome.greens.contains(&tree), "{tree:?}");
        }
    }
}

const TEN_BAD: [usize; 10] = [0, 3, 4, 17, 22, 31, 40, 41, 58, 63];

#[test]
fn ten_culprits_among_sixty_four_take_two_whole_runs() {
    let outcome = Suite::backlog(64, TEN_BAD.map(Test::broken_by)).play();
    assert_eq!((&outcome.rejected, outcome.whole_runs()), (&Cars::from(TEN_BAD), 2));
    assert!(outcome.probes() <= 64, "{} probes", outcome.probes());
}

#[test]
fn culprits_that_keep_arriving_hold_no_good_car_up_for_long() {
    let bad = (1..40).step_by(3).map(Test::broken_by);
    let outcome = Suite { gap: 0.2, probe_time: Some(0.01), ..Suite::backlog(40, bad) }.play();
    let whole_runs = Vec::from_iter(outcome.story.runs.iter().filter(|run| run.experiment.tests.is_empty()));
    let rides = |car| whole_runs.iter().filter(|run| run.experiment.cars.contains(&EntryId(car))).count();
    assert_eq!((outcome.landed.len(), (0..40).map(rides).max()), (27, Some(3)));
}

#[test]
fn culprits_that_break_the_same_test_are_all_found_before_the_next_whole_run() {
    let test = Test { broken_by: vec![vec![2], vec![9], vec![10]], ..Test::default() };
    let outcome = Suite::backlog(16, [test]).play();
    assert_eq!((&outcome.rejected, outcome.whole_runs()), (&Cars::from([2, 9, 10]), 2));
}

#[test]
fn of_two_cars_that_break_a_test_only_together_the_earlier_lands() {
    for (earlier, later) in (0..8).flat_map(|later| (0..later).map(move |earlier| (earlier, later))) {
        let outcome = Suite::backlog(8, [Test { broken_by: vec![vec![earlier, later]], ..Test::default() }]).play();
        assert_eq!((&outcome.rejected, outcome.whole_runs()), (&Cars::from([later]), 3), "with {earlier}");
    }
}

#[test]
fn a_new_test_rejects_its_car_only_after_a_whole_run_alone() {
    let outcome = Suite::backlog(16, [Test { added_by: Some(5), ..Test::broken_by(5) }]).play();
    let whole_runs = outcome.story.runs.iter().filter(|run| run.experiment.tests.is_empty());
    let alone = whole_runs.filter(|run| run.experiment.cars == [EntryId(5)]).count();
    assert_eq!((outcome.rejected, alone), (Cars::from([5]), 1));
}

#[test]
fn culprits_that_fail_only_their_own_new_tests_take_one_whole_run_each_and_shorten_no_train() {
    let outcome = Suite::backlog(64, TEN_BAD.map(|car| Test { added_by: Some(car), ..Test::broken_by(car) })).play();
    // The red train, the control of a base that was never gated, and the green train.
    assert_eq!((&outcome.rejected, outcome.whole_runs()), (&Cars::from(TEN_BAD), 3 + TEN_BAD.len()));
}

#[test]
fn probes_that_cost_as_much_as_whole_runs_are_soon_given_up() {
    let suite = Suite { probe_time: Some(1.0), gap: 30.0, ..Suite::backlog(12, [2, 5, 8].map(Test::broken_by)) };
    let outcome = suite.play();
    assert_eq!((&outcome.rejected, outcome.probes()), (&Cars::from([2, 5, 8]), 1));
}

/// The share of good cars that are rejected, and the pauses, when they arrive one by one in 100 new repositories.
fn harm_of_a_flaky_test(has_reports: bool) -> (f64, usize) {
    let play = |seed| {
        let probe_time = has_reports.then_some(0.05);
        Suite { gap: 50.0, has_reports, probe_time, seed, ..Suite::backlog(80, [Test::flaky(0.3)]) }.play()
    };
    let (rejected, pauses) = (0..100)
        .map(play)
        .fold((0, 0), |(rejected, pauses), outcome| (rejected + outcome.rejected.len(), pauses + outcome.story.pauses));
    (rejected as f64 / 8000.0, pauses)
}

#[test]
fn a_test_that_flakes_three_times_in_ten_seldom_harms_anyone() {
    let [with_reports, without] = [true, false].map(harm_of_a_flaky_test);
    assert!(with_reports.0 < 0.001 && with_reports.1 <= 1, "{with_reports:?}");
    assert!(without.0 < 0.01 && without.1 <= 10, "{without:?}");
}

#[test]
fn a_test_that_flakes_only_with_one_car_counts_against_it() {
    // When the first whole run happens to be green, nothing shows.
    let outcomes =
        (0..100).map(|seed| Suite { seed, ..Suite::backlog(8, [Test { luck: 0.5, ..Test::broken_by(3) }]) }.play());
    let noticed: Vec<Outcome> = outcomes.filter(|outcome| outcome.story.runs.len() > 1).collect();
    let caught = noticed.iter().filter(|outcome| outcome.rejected == Cars::from([3])).count();
    assert!(noticed.iter().all(|outcome| outcome.rejected.iter().all(|car| *car == 3)));
    assert!(caught * 10 >= noticed.len() * 9, "{caught} of {}", noticed.len());
}

#[test]
fn a_car_that_breaks_a_known_flaky_test_for_good_is_rejected() {
    for seed in 0..20 {
        let test = Test { flake_rate: 0.3, ..Test::broken_by(30) };
        let outcome = Suite { gap: 50.0, seed, ..Suite::backlog(32, [test]) }.play();
        assert_eq!((outcome.rejected, outcome.landed.len()), (Cars::from([30]), 31), "seed {seed}");
    }
}

#[test]
fn when_no_whole_green_comes_the_queue_pauses_and_blames_nobody() {
    let outcome = Suite::backlog(4, vec![Test::flaky(0.5); 20]).play();
    assert_eq!((outcome.story.pauses, outcome.rejected.len(), outcome.landed.len()), (1, 0, 0));
    assert!(outcome.whole_runs() <= 30, "{} whole runs", outcome.whole_runs());
}
