//! Single exchanges with the engine, for what the imagined world does not have: faults, regeneration and areas.

use std::collections::BTreeSet;

use crate::cars::Car;
use crate::engine::{BaseReport, Effect, Engine, Fault, Input, Look, MainState, Obstacle, PauseCause, Queue, Settings};
use crate::experiment::{Area, Experiment, Failure, Verdict};
use crate::id::{EntryId, RunId};
use crate::word::{PauseReason, Purpose};

const A: EntryId = EntryId(1);
const B: EntryId = EntryId(2);

fn fault(may_pass: bool) -> Fault {
    Fault { reason: PauseReason::MachineFault, may_pass, message: "broken".into(), hint: "mend it".into() }
}

fn look(cars: Option<&[EntryId]>) -> Input {
    let queue = cars.map(|cars| Queue { cars: cars.iter().copied().map(Car::new).collect(), ..Queue::default() });
    Input::Looked(Look { queue, is_base_outdated: false, has_main_moved: false })
}

/// An engine on a green base with these cars, and its first effects.
fn engine_with(cars: &[EntryId], max_cars: usize) -> (Engine, Vec<Effect>) {
    let mut engine = Engine::default();
    engine.step(Input::Wake { by_hand: false });
    engine.step(Input::BaseLoaded(BaseReport {
        settings: Settings { max_cars, retries: 1, slots: 1 },
        past: Vec::new(),
        main: MainState::Included,
        green_checks: BTreeSet::from(["gate".into()]),
        failed_in_last_control: None,
        pause: None,
        auto_promote: None,
    }));
    let effects = engine.step(look(Some(cars)));
    (engine, effects)
}

/// Gives the input, and then a look that finds nothing new. The effects are those of both.
fn tell(engine: &mut Engine, input: Input) -> Vec<Effect> {
    let mut effects = engine.step(input);
    assert!(matches!(effects.pop(), Some(Effect::Look)));
    effects.extend(engine.step(look(None)));
    effects
}

#[track_caller]
fn wanted_run(effects: &[Effect]) -> Experiment {
    let Some(Effect::StartRun(experiment)) = effects.last() else { panic!("no run: {effects:?}") };
    experiment.clone()
}

/// Runs what the effects ask for, as a change to `area`, and lands it if it is green.
fn gate(engine: &mut Engine, effects: &[Effect], area: &str, is_green: bool) -> Vec<Effect> {
    let experiment = wanted_run(effects);
    let run = RunId(experiment.cars.iter().map(|car| car.0).sum());
    let areas = experiment.cars.iter().map(|&car| (car, BTreeSet::from([Area(area.into())]))).collect();
    tell(engine, Input::RunStarted { run, experiment, areas, resolved: Vec::new() });
    let verdict = match is_green {
        true => Verdict { passed: vec!["gate".into()], failure: None },
        false => Verdict { passed: Vec::new(), failure: Some(Failure { check: "gate".into(), ..Failure::default() }) },
    };
    let effects = tell(engine, Input::RunEnded { run, verdict });
    match effects.last() {
        Some(Effect::Land(cars)) => {
            tell(engine, Input::Landed { cars: cars.clone(), green_checks: BTreeSet::from(["gate".into()]) })
        }
        _ => effects,
    }
}

#[test]
fn a_fault_that_may_pass_is_tried_three_more_times_and_any_other_pauses_at_once() {
    for (may_pass, retries) in [(true, 3), (false, 0)] {
        let (mut engine, _) = engine_with(&[A], 1);
        for _ in 0..retries {
            assert!(matches!(engine.step(Input::Failed(fault(may_pass))).last(), Some(Effect::LoadBase)));
        }
        let effects = engine.step(Input::Failed(fault(may_pass)));
        assert!(matches!(effects[..], [.., Effect::Pause(PauseCause::Fault(_)), Effect::Finish]), "{effects:?}");
    }
}

#[test]
fn a_pass_in_another_area_does_not_rule_the_machine_out() {
    for (area_of_pass, purpose, suspects) in [("api", Purpose::Retry, vec![]), ("web", Purpose::Control, vec![A])] {
        let (mut engine, effects) = engine_with(&[A, B], 1);
        let effects = gate(&mut engine, &effects, "api", false);
        let next = wanted_run(&gate(&mut engine, &effects, area_of_pass, true));
        assert_eq!((next.purpose, next.suspects), (purpose, suspects));
    }
}

#[test]
fn a_tool_that_one_car_needs_pauses_the_queue_only_after_the_others_have_landed() {
    let (mut engine, _) = engine_with(&[A, B], 64);
    let out_of_order =
        |cars: &[EntryId]| Input::NotAssembled { cars: cars.to_vec(), car: A, obstacle: Obstacle::Fault(fault(false)) };
    let effects = tell(&mut engine, out_of_order(&[A, B]));
    assert_eq!(wanted_run(&effects).cars, [B]);
    assert_eq!(wanted_run(&gate(&mut engine, &effects, "", true)).cars, [A]);
    let effects = tell(&mut engine, out_of_order(&[A]));
    assert!(matches!(effects[..], [.., Effect::Pause(PauseCause::Fault(_)), Effect::Finish]), "{effects:?}");
}

#[test]
fn a_slow_regeneration_is_overtaken_once_and_a_cancel_stops_it() {
    let (mut engine, _) = engine_with(&[A, B], 64);
    let needs_it = || Input::NotAssembled { cars: vec![A, B], car: A, obstacle: Obstacle::NeedsRegeneration };
    let effects = tell(&mut engine, needs_it());
    assert!(matches!(effects[..], [Effect::StartRegeneration(A), .., Effect::Wait]), "{effects:?}");
    assert_eq!(wanted_run(&tell(&mut engine, Input::RegenerationSlow(A))).cars, [B]);

    assert_eq!(wanted_run(&tell(&mut engine, Input::RegenerationEnded(A))).cars, [A, B]);
    tell(&mut engine, needs_it());
    assert!(matches!(tell(&mut engine, Input::RegenerationSlow(A)).last(), Some(Effect::Wait)));

    let effects = engine.step(look(Some(&[B])));
    assert!(matches!(effects[0], Effect::StopRegeneration(A)), "{effects:?}");
    assert_eq!(wanted_run(&effects).cars, [B]);
}
