mod edits;

use super::*;

const SETTINGS: Settings = Settings { after: Duration::from_secs(300), attempts: 2 };

fn at(seconds: i64) -> Timestamp {
    Timestamp(seconds * 1000)
}

fn case(entry: i64, rejected_at: i64, runs: &[(FixResult, i64)]) -> Case {
    let run = |&(result, started_at): &(FixResult, i64)| FixRun {
        id: 0,
        entry: EntryId(entry),
        result,
        is_attempt: result != FixResult::NotRun,
        detail: None,
        started_at: at(started_at),
        ended_at: None,
    };
    let runs = runs.iter().map(run).collect();
    Case {
        entry: EntryId(entry),
        rejected_at: at(rejected_at),
        is_repair: false,
        runs,
        is_given_up: false,
        is_behind_a_repair: false,
    }
}

fn outage(failures: u32, last_at: i64) -> Outage {
    Outage { failures, last_at: at(last_at), detail: String::new() }
}

fn step(cases: &[Case], outage: &Outage, now: i64) -> Step {
    next_step(cases, SETTINGS, outage, at(now))
}

#[test]
fn the_author_has_the_first_chance_once_for_a_chain() {
    let calm = Outage::default();
    assert_eq!(step(&[case(1, 100, &[])], &calm, 399), Step::WaitUntil(at(400)));
    assert_eq!(step(&[case(2, 101, &[]), case(1, 100, &[])], &calm, 500), Step::Start(EntryId(1)));
    let repair = Case { is_repair: true, ..case(3, 600, &[(FixResult::Repaired, 400)]) };
    assert_eq!(step(&[repair], &calm, 600), Step::Start(EntryId(3)));
}

#[test]
fn attempts_count_over_the_chain_and_giving_up_is_recorded_once() {
    let calm = Outage::default();
    let spent = case(1, 0, &[(FixResult::Failed, 300), (FixResult::NotRun, 310), (FixResult::Repaired, 700)]);
    assert_eq!(step(std::slice::from_ref(&spent), &calm, 800), Step::GiveUp(EntryId(1)));
    let recorded = Case { is_given_up: true, ..spent };
    assert_eq!(recorded.state(Settings { attempts: 9, ..SETTINGS }, &calm, at(800)), FixState::GaveUp);
    assert_eq!(step(&[recorded], &calm, 800), Step::Rest);

    let last_attempt = case(1, 0, &[(FixResult::Failed, 300), (FixResult::Running, 310)]);
    assert_eq!(last_attempt.state(SETTINGS, &calm, at(320)), FixState::AtWork);
}

#[test]
fn a_failure_to_run_delays_everyone_and_sends_its_entry_to_the_back() {
    let cases = [case(1, 0, &[(FixResult::NotRun, 300)]), case(2, 50, &[])];
    assert_eq!(step(&cases, &outage(1, 301), 400), Step::WaitUntil(at(601)));
    assert_eq!(step(&cases, &outage(1, 301), 601), Step::Start(EntryId(2)));
}

#[test]
fn three_failures_to_run_stop_all_but_a_much_later_rejection() {
    let stopped = outage(3, 1000);
    assert_eq!(case(1, 4599, &[]).state(SETTINGS, &stopped, at(9000)), FixState::Stopped);
    assert_eq!(step(&[case(1, 0, &[])], &stopped, 9000), Step::Rest);
    assert_eq!(step(&[case(1, 0, &[]), case(2, 4600, &[])], &stopped, 9000), Step::Start(EntryId(2)));
}

#[test]
fn an_entry_is_blamed_for_not_running_only_if_the_fixer_ran_on_another_in_between() {
    let again = case(1, 0, &[(FixResult::NotRun, 300), (FixResult::Running, 900)]);
    assert!(again.is_to_blame_for_not_running(Some(at(600))));
    assert!(!again.is_to_blame_for_not_running(Some(at(200))));
    assert!(!again.is_to_blame_for_not_running(None));
    assert!(!case(1, 0, &[(FixResult::Running, 900)]).is_to_blame_for_not_running(Some(at(600))));
}

#[test]
fn an_old_rejection_is_left_alone_and_so_is_all_with_no_attempts() {
    let calm = Outage::default();
    assert_eq!(case(1, 0, &[]).state(SETTINGS, &calm, at(4 * 24 * 3600)), FixState::Idle);
    assert_eq!(case(1, 0, &[]).state(Settings { attempts: 0, ..SETTINGS }, &calm, at(400)), FixState::Idle);
}

#[test]
fn a_conflict_waits_for_the_repair_that_it_would_conflict_with_next() {
    let behind = Case { is_behind_a_repair: true, ..case(1, 0, &[]) };
    assert_eq!(step(std::slice::from_ref(&behind), &Outage::default(), 400), Step::Rest);
    assert_eq!(step(&[behind, case(2, 0, &[])], &Outage::default(), 400), Step::Start(EntryId(2)));
}
